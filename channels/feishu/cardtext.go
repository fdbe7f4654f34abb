package feishu

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// readCard reads any app's card. Feishu has three forms of them, each with elements that nest freely.
func readCard(content string) body {
	var card any
	_ = json.Unmarshal([]byte(content), &card)
	if text := cardText(card); text != "" {
		return body{text: text}
	}
	return body{attachments: []channels.Attachment{{Kind: "card", Unreadable: true}}}
}

// cardParts names the fields that hold words or more elements, in the order of reading.
var cardParts = []string{"header", "title", "subtitle", "text", "content", "href", "body", "fields", "columns", "elements", "extra"}

// cardText returns the words in a card or a part of one, less its buttons.
func cardText(node any) string {
	var lines []string
	switch node := node.(type) {
	case string:
		return node
	case []any:
		for _, element := range node {
			lines = append(lines, cardText(element))
		}
	case map[string]any:
		switch node["tag"] {
		case "button":
			return ""
		case "markdown":
			return markdown.Parse(cardText(node["content"])).Plain()
		case "table":
			return tableText(node)
		}
		for _, field := range cardParts {
			lines = append(lines, cardText(node[field]))
		}
		if versions, _ := node["i18n_elements"].(map[string]any); len(versions) > 0 && node["elements"] == nil {
			lines = append(lines, cardText(versions[slices.Min(slices.Collect(maps.Keys(versions)))]))
		}
	case float64:
		return encode(node)
	}
	return joinLines(lines...)
}

func tableText(table map[string]any) string {
	var t struct {
		Columns []struct {
			Name  string `json:"name"`
			Title string `json:"display_name"`
		}
		Rows []map[string]any
	}
	_ = json.Unmarshal([]byte(encode(table)), &t)
	lines := make([][]string, 1+len(t.Rows))
	for _, column := range t.Columns {
		lines[0] = append(lines[0], column.Title)
		for i, row := range t.Rows {
			lines[i+1] = append(lines[i+1], cardText(row[column.Name]))
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		fmt.Fprintln(&text, strings.Join(cells, " | "))
	}
	return strings.TrimSpace(text.String())
}
