package feishu

import (
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/feishu/internal/cardmd"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// card is as much of schema 2.0 as the bot uses.
type card struct {
	Schema string     `json:"schema"`
	Config cardConfig `json:"config"`
	Body   struct {
		Elements []element `json:"elements"`
	} `json:"body"`
}

type cardConfig struct {
	Shared    bool `json:"update_multi"`
	Streaming bool `json:"streaming_mode"`
	// Summary is shown in the list of chats and in notifications.
	Summary element `json:"summary,omitzero"`
}

type element struct {
	Tag       string     `json:"tag,omitempty"`
	ID        string     `json:"element_id,omitempty"`
	Content   string     `json:"content,omitempty"`
	Text      *element   `json:"text,omitempty"`
	Type      string     `json:"type,omitempty"`
	Width     string     `json:"width,omitempty"`
	FlexMode  string     `json:"flex_mode,omitempty"`
	Columns   []element  `json:"columns,omitempty"`
	Elements  []element  `json:"elements,omitempty"`
	Callbacks []callback `json:"behaviors,omitempty"`
}

type callback struct {
	Type  string      `json:"type"`
	Value buttonValue `json:"value"`
}

// buttonValue is an object, since Feishu takes nothing else.
type buttonValue struct {
	Data string `json:"data"`
}

// cardsFor returns m as the cards to try in turn: with its markup, and then with
// plain text. id names the element that holds the text.
func cardsFor(m channels.Outgoing, id string) []card {
	plain := cardOf(element{Tag: "div", ID: id, Text: plainText(m.Part.Plain)}, m)
	if m.Part.Markup == "" {
		return []card{plain}
	}
	return []card{cardOf(element{Tag: "markdown", ID: id, Content: m.Part.Markup}, m), plain}
}

func cardOf(text element, m channels.Outgoing) card {
	c := card{Schema: "2.0", Config: cardConfig{Shared: true}}
	c.Config.Summary.Content = strings.ReplaceAll(clip.Line(m.Part.Plain, 60), "<", "‹")
	c.Body.Elements = []element{text}
	for _, row := range m.Buttons {
		set := element{Tag: "column_set", FlexMode: "flow"}
		for _, b := range row {
			button := element{Tag: "button", Type: "default", Text: plainText(b.Label), Callbacks: []callback{{"callback", buttonValue{b.Data}}}}
			set.Columns = append(set.Columns, element{Tag: "column", Width: "auto", Elements: []element{button}})
		}
		if set.Columns != nil {
			c.Body.Elements = append(c.Body.Elements, set)
		}
	}
	return c
}

func plainText(text string) *element { return &element{Tag: "plain_text", Content: text} }

// postOf returns a message that is no card. It is a post of unstyled runs, because
// a text message would act on tags and links. A run acts on a mention's tag too, so
// each is broken across two.
func postOf(text string) string {
	var runs []postElement
	done := 0
	for _, tag := range cardmd.PingTag.FindAllStringIndex(text, -1) {
		runs, done = append(runs, postElement{Tag: "text", Text: text[done : tag[0]+1]}), tag[0]+1
	}
	runs = append(runs, postElement{Tag: "text", Text: text[done:]})
	return encode(map[string]post{"zh_cn": {Content: [][]postElement{runs}}})
}
