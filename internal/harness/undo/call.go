package undo

import (
	"encoding/json"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// CallLine is a call as /trace lists it: the tool and the values of its arguments, in one line of plain text.
func CallLine(call model.Call) string {
	const width = 120
	var values []string
	decoder := json.NewDecoder(strings.NewReader(call.Args))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid([]byte(call.Args)) {
		return call.Name + " " + clip.Line(call.Args, width)
	}
	for decoder.More() {
		key, _ := decoder.Token() // The JSON is valid.
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		var text string
		if json.Unmarshal(raw, &text) != nil {
			// A number, a switch or a list means nothing without its name.
			name, _ := key.(string)
			text = name + ": " + string(raw)
		}
		if text != "" {
			values = append(values, text)
		}
	}
	return strings.TrimSpace(call.Name + " " + clip.Line(strings.Join(values, " · "), width))
}
