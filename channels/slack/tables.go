package slack

import (
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// maxBlocks is what a message may hold, its rows of buttons included.
const maxBlocks = 50

// renderWithTables returns a list of blocks: a markdown block for each table, and rich text between them.
// It returns "" if that is too much for a message.
func renderWithTables(d markdown.Document) string {
	var blocks []json.RawMessage
	for run := range d.Runs(func(a, b markdown.Span) bool { return a.Table() == b.Table() }) {
		if table := run[0].Table(); table != nil {
			block, _ := json.Marshal(slack.NewMarkdownBlock("", writeTable(table))) // strings always encode
			blocks = append(blocks, block)
		} else if words := run.Trimmed(); len(words) > 0 {
			blocks = append(blocks, []byte(render(words)))
		}
	}
	encoded, err := json.Marshal(blocks)
	if err != nil || len(blocks) > maxBlocks || len(encoded) > maxMarkup {
		return ""
	}
	return string(encoded)
}

var rules = map[string]string{"left": "---|", "center": ":-:|", "right": "--:|"}

func writeTable(t *markdown.Table) string {
	var b strings.Builder
	for i, row := range t.Rows {
		b.WriteString("|")
		for _, cell := range row {
			b.WriteString(" " + writeCell(cell) + " |")
		}
		if i == 0 {
			b.WriteString("\n|")
			for _, align := range t.Align {
				b.WriteString(rules[align])
			}
		}
		b.WriteString("\n")
	}
	return b.String()
}

var (
	// escapeMarkdown also puts a zero-width space after "<", where Slack would otherwise see a mention.
	escapeMarkdown = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "!", `\!`, "&", `\&`,
		"|", `\|`, "\n", " ", "<", "<\u200b", "@here", "@\u200bhere", "@channel", "@\u200bchannel", "@everyone", "@\u200beveryone")
	escapeTarget = strings.NewReplacer("(", "%28", ")", "%29", "|", "%7C", "<", "%3C", ">", "%3E", " ", "%20", `\`, "%5C")
)

func writeCell(cell markdown.Document) string {
	var b strings.Builder
	for _, s := range cell.Linked() {
		text := escapeMarkdown.Replace(s.Text)
		// Code takes no escapes, and the marks for bold can fail in the middle of a text.
		switch whole := len(cell) == 1 && s.Text == strings.TrimSpace(s.Text); {
		case s.Link != "":
			text = "[" + text + "](" + escapeTarget.Replace(s.Link) + ")"
		case s.Style.Has(markdown.Code) && !strings.ContainsAny(s.Text, "`|<@\\\n"):
			text = "`" + s.Text + "`"
		case s.Style.Has(markdown.Strike):
			text = "~~" + text + "~~"
		case s.Style.Has(markdown.Bold) && whole:
			text = "**" + text + "**"
		}
		b.WriteString(text)
	}
	return b.String()
}
