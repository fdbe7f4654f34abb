package telegramtest

import (
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// readVersion checks the text and buttons of a send or an edit.
func readVersion(c *Call) (Version, *Error) {
	var keyboard struct {
		Rows [][]Button `json:"inline_keyboard"`
	}
	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	var entities []wireEntity
	for key, into := range map[string]any{"reply_markup": &keyboard, "link_preview_options": &preview, "entities": &entities} {
		if failure := c.decode(key, into); failure != nil {
			return Version{}, failure
		}
	}
	if c.Params["reply_markup"] != "" && keyboard.Rows == nil {
		return Version{}, badRequest(`field "inline_keyboard" must be of type Array`)
	}
	for _, b := range slices.Concat(keyboard.Rows...) {
		if b.Label == "" || b.Data == "" || len(b.Data) > 64 {
			return Version{}, badRequest("BUTTON_DATA_INVALID")
		}
	}
	v := Version{At: time.Now(), Text: c.Params["text"], Buttons: keyboard.Rows, LinkPreview: !preview.Disabled}
	if v.Rich = c.Params["rich_message"]; v.Rich != "" || c.Method == "sendRichMessage" {
		failure := v.parseRich()
		return v, failure
	}
	failure := v.parse(c.Params["parse_mode"], entities)
	return v, failure
}

// parse turns the text as sent into the text as seen.
func (v *Version) parse(mode string, entities []wireEntity) *Error {
	switch {
	case !utf8.ValidString(v.Text):
		return badRequest("text must be encoded in UTF-8")
	case len(v.Text) > 32<<10:
		return badRequest("text is too long")
	case strings.EqualFold(mode, "HTML"):
		var err error
		v.HTML = v.Text
		if v.Text, entities, err = parseHTML(v.HTML); err != nil {
			return badRequest("can't parse entities: " + err.Error())
		}
	case mode != "":
		return badRequest("unsupported parse_mode")
	}
	length := units(v.Text)
	switch {
	case strings.TrimSpace(v.Text) == "":
		return badRequest("message text is empty")
	case length > 4096:
		return badRequest("message is too long")
	case slices.ContainsFunc(entities, func(e wireEntity) bool { return e.Offset < 0 || e.Offset+e.Length > length }):
		return badRequest("can't parse entities: an entity ends after the end of the text")
	}
	// Telegram ignores the formatting after the first hundred entities.
	v.Mentions = mentions(v.Text, entities[:min(100, len(entities))])
	return nil
}

func mentions(text string, formatting []wireEntity) []string {
	var names []string
	encoded := utf16.Encode([]rune(text))
	for _, m := range detect(text) {
		shields := func(e wireEntity) bool {
			return slices.Contains([]string{"code", "pre", "a"}, e.Type) && e.Offset < m.Offset+m.Length && m.Offset < e.Offset+e.Length
		}
		if m.Type == "mention" && !slices.ContainsFunc(formatting, shields) {
			names = append(names, string(utf16.Decode(encoded[m.Offset+1:m.Offset+m.Length])))
		}
	}
	return names
}
