package feishutest

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	codeBadCard = 230099
	maxTables   = 3
	maxElements = 200
)

// card is the part of schema 2.0 that the stand-in can show.
type card struct {
	Schema string     `json:"schema"`
	Config cardConfig `json:"config"`
	Body   struct {
		Elements []element `json:"elements"`
	} `json:"body"`

	look             chattest.Message
	tables, elements int
}

type cardConfig struct {
	Shared    *bool `json:"update_multi,omitempty"`
	Streaming bool  `json:"streaming_mode"`
	Summary   struct {
		Content string `json:"content"`
	} `json:"summary"`
}

type element struct {
	Tag       string    `json:"tag"`
	ID        string    `json:"element_id,omitempty"`
	Content   string    `json:"content,omitempty"`
	Text      *element  `json:"text,omitempty"`
	Type      string    `json:"type,omitempty"`
	Width     string    `json:"width,omitempty"`
	FlexMode  string    `json:"flex_mode,omitempty"`
	Columns   []element `json:"columns,omitempty"`
	Elements  []element `json:"elements,omitempty"`
	Callbacks []struct {
		Type  string            `json:"type"`
		Value map[string]string `json:"value"`
	} `json:"behaviors,omitempty"`
}

var (
	// pingTag counts wherever Markdown holds it, since Feishu promises nothing about code.
	pingTag   = regexp.MustCompile(`(?i)<at\b`)
	elementID = regexp.MustCompile(`^(?:[A-Za-z]\w{0,19})?$`)
	htmlTag   = regexp.MustCompile(`<[^>]*>`)

	commonMark = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough))
	layOut     = strings.NewReplacer("</p>\n", "\n\n", "</pre>\n", "\n", "<blockquote>\n", "", "</blockquote>\n", "", "\u00a0", " ")
)

func parseCard(content string) (*card, *refusal) {
	c := &card{}
	err := loopback.DecodeStrictly(content, c)
	switch {
	case err != nil:
	case c.Schema != "2.0" || c.Config.Shared != nil && !*c.Config.Shared:
		err = errors.New("only a shared card of schema 2.0 is supported")
	default:
		err = c.draw(c.Body.Elements, "")
	}
	switch {
	case err != nil:
		return nil, refuse(codeBadCard, "Failed to create card content, ext=ErrCode: 200621; ErrMsg: %v", err)
	case c.tables > maxTables || c.elements > maxElements:
		return nil, refuse(codeBadCard, "Failed to create card content, ext=ErrCode: 11310; ErrMsg: card table or element number over limit")
	}
	c.look.Text = strings.TrimRight(c.look.Text, "\n")
	c.look.Notifies = c.look.Notifies || pingTag.MatchString(c.Config.Summary.Content)
	return c, nil
}

func (c *card) draw(elements []element, within string) (err error) {
	for _, e := range elements {
		c.elements++
		labelled := e.Text != nil && e.Text.Tag == "plain_text"
		switch {
		case !elementID.MatchString(e.ID):
			err = fmt.Errorf("invalid element_id %q", e.ID)
		case (e.Tag == "column") != (within == "column_set"):
			err = fmt.Errorf("%q cannot be within %q", e.Tag, within)
		case e.Tag == "column_set":
			err = c.draw(e.Columns, e.Tag)
		case e.Tag == "column":
			err = c.draw(e.Elements, e.Tag)
		case e.Tag == "markdown":
			err = c.drawMarkdown(e.Content)
		case e.Tag == "div" && labelled:
			c.look.Text += e.Text.Content + "\n"
		case e.Tag == "button" && labelled && len(e.Callbacks) == 1 && e.Callbacks[0].Type == "callback":
			c.look.Buttons, c.look.Data = append(c.look.Buttons, e.Text.Content), append(c.look.Data, e.Callbacks[0].Value["data"])
		default:
			err = fmt.Errorf("unsupported or incomplete element %q", e.Tag)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// drawMarkdown drops tags, so text that was not escaped goes missing.
func (c *card) drawMarkdown(source string) error {
	var rendered strings.Builder
	if err := commonMark.Convert([]byte(source), &rendered); err != nil {
		return err
	}
	page := rendered.String()
	if strings.Contains(page, "<img") {
		return errors.New("the card holds a picture that was not uploaded")
	}
	c.tables += strings.Count(page, "<table>")
	c.look.Notifies = c.look.Notifies || pingTag.MatchString(source)
	c.look.Text += html.UnescapeString(htmlTag.ReplaceAllString(layOut.Replace(page), ""))
	return nil
}
