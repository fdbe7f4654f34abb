package browser

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxText bounds what one step types.
const maxText = 20_000

type arguments struct {
	Action  string  `json:"action"`
	URL     string  `json:"url,omitempty"`
	Ref     string  `json:"ref,omitempty" jsonschema:"a control's reference"`
	Text    *string `json:"text,omitempty"`
	Secret  string  `json:"secret,omitempty" jsonschema:"a stored secret's name"`
	Path    string  `json:"path,omitempty"`
	Part    int     `json:"part,omitempty"`
	Tab     int     `json:"tab,omitempty"`
	NewTab  bool    `json:"new_tab,omitempty"`
	Send    bool    `json:"send,omitempty"`
	Confirm bool    `json:"confirm,omitempty" jsonschema:"set it if the step will pay or send or delete"`
}

// fieldsOf lists the fields that each action takes. A "!" marks those that it needs.
var fieldsOf = map[string]string{
	"open": "url! new_tab", "read": "text part", "back": "", "wait": "text", "screenshot": "ref send", "switch_tab": "tab!", "close_tab": "tab",
	"click": "ref! confirm", "hover": "ref!", "type": "ref! text secret confirm", "select": "ref! text! confirm", "press": "text! ref confirm",
	"upload": "ref! path! confirm", "accept": "text confirm", "dismiss": "", "hand_over": "text!",
}

func (a arguments) text() string {
	if a.Text == nil {
		return ""
	}
	return *a.Text
}

func (a arguments) check() error {
	listed, known := fieldsOf[a.Action]
	if !known {
		return fmt.Errorf(`"action" must be one of %s, not %.40q`, strings.Join(slices.Sorted(maps.Keys(fieldsOf)), ", "), a.Action)
	}
	given := map[string]bool{
		"url": a.URL != "", "ref": a.Ref != "", "text": a.text() != "", "secret": a.Secret != "", "path": a.Path != "", "part": a.Part != 0,
		"tab": a.Tab != 0, "new_tab": a.NewTab, "send": a.Send, "confirm": a.Confirm,
	}
	fields := strings.Fields(listed)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch needed := slices.Contains(fields, name+"!"); {
		case needed && !given[name]:
			return fmt.Errorf("%s needs %q", a.Action, name)
		case given[name] && !needed && !slices.Contains(fields, name):
			return fmt.Errorf("%s takes no %q", a.Action, name)
		}
	}
	switch key := a.text(); {
	case a.Part < 0 || a.Tab < 0:
		return fmt.Errorf("%q and %q count from 1", "part", "tab")
	case len(key) > maxText:
		return fmt.Errorf(`"text" may have %d bytes`, maxText)
	case a.Action == "type" && (a.Text == nil && a.Secret == "" || given["text"] && given["secret"]):
		return fmt.Errorf("type needs either %q or %q", "text", "secret")
	case a.Action != "press":
	case keyCodes[key] == 0 || key == "Delete" || key == "Backspace":
		// Many sites delete what is selected at those two.
		return fmt.Errorf("press takes Enter, Space, Escape, Tab, Home, End, PageUp, PageDown or an arrow such as ArrowDown, not %.20q", key)
	case (key == "Enter" || key == "Space") && a.Ref == "":
		return fmt.Errorf("pressing %s needs %q", key, "ref")
	}
	return nil
}
