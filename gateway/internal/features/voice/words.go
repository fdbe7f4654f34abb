package voice

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/speech"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

// speakable returns the words of Markdown, less its secrets, code and tables. Secrets are removed
// twice, since markup can be part of one, and can also hide one.
func (s *Service) speakable(markdown string) string {
	var lines []string
	var add func([]chatmd.Node)
	add = func(nodes []chatmd.Node) {
		for _, n := range nodes {
			isBlock := func(child chatmd.Node) bool { return slices.Contains([]string{"p", "li", "pre", "table"}, child.Tag) }
			switch {
			case n.Tag == "pre" || n.Tag == "table":
			case n.Tag != "li" && slices.ContainsFunc(n.Children, isBlock):
				add(n.Children)
			default:
				n.Children = slices.DeleteFunc(n.Children, func(child chatmd.Node) bool { return child.Tag == "pre" })
				if line := strings.TrimSpace(chatmd.Words([]chatmd.Node{n})); line != "" {
					lines = append(lines, line)
				}
			}
		}
	}
	add(chatmd.Tree(s.secrets.Remove(markdown)))
	return s.secrets.Remove(strings.Join(lines, "\n"))
}

// opening returns as many whole sentences as one voice note takes.
func opening(text string) string {
	letters := []rune(text)
	if len(letters) <= speech.MaxCharacters {
		return text
	}
	for end := speech.MaxCharacters; end > speech.MaxCharacters/2; end-- {
		if last := letters[end-1]; strings.ContainsRune("\n。！？", last) || strings.ContainsRune(".!?", last) && letters[end] == ' ' {
			return string(letters[:end])
		}
	}
	return string(letters[:speech.MaxCharacters])
}
