package discord

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// lineMark starts a heading, a quote, small print or a list, which Discord renumbers.
	lineMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[#>-]|[0-9]+\.)`) })
	// massMention is inert under allowed_mentions, but would still look like one.
	massMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@(?:everyone|here|silent)`) })
)

// escape makes Discord show words as they are. They hold no line break, and may
// stand at the start of a line.
func escape(words string) string {
	var b strings.Builder
	mark := len(lineMark().FindString(words)) - 1
	for i, r := range words {
		switch {
		case i == mark, strings.ContainsRune("\\*_~|`[]<", r),
			r == ':' && i+1 < len(words) && words[i+1] != ' ', // a URL, or the name of an emoji
			r == '@' && massMention().MatchString(words[i:]):
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// breakTicks leaves no run of backticks longer than most. Discord has neither an
// escape within code nor longer fences, so this is the one change made to code.
func breakTicks(code string, most int) string {
	var b strings.Builder
	run := 0
	for _, r := range code {
		if run++; r != '`' {
			run = 0
		} else if run > most {
			b.WriteString(zeroWidth)
			run = 1
		}
		b.WriteRune(r)
	}
	return b.String()
}

func inlineCode(code string) string {
	if !strings.Contains(code, "`") {
		return "`" + code + "`"
	}
	// Discord removes a space at either end only if a backtick is next to it.
	bare := strings.Trim(code, " ")
	if strings.HasPrefix(bare, "`") {
		code = " " + code
	}
	if strings.HasSuffix(bare, "`") {
		code += " "
	}
	return "``" + breakTicks(code, 1) + "``"
}

func codeBlock(code, language string) string {
	if strings.TrimSpace(code) == "" {
		return "" // the fences would pair up with those of the next block
	}
	if strings.EqualFold(language, "ansi") {
		language = "" // its colour codes can hide text
	}
	return "```" + language + "\n" + breakTicks(code, 2) + "\n```"
}
