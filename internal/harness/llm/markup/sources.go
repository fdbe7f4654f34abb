package markup

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// sources are the texts of a request that the model did not write. A page, a mail or a file among them
// may hold the markup of a call, and a model that only reads it out has not chosen to make that call.
type sources struct {
	texts []string
	// letters is made only for a reply that has markup.
	letters func() string
}

func sourcesOf(req model.Request) sources {
	texts := []string{req.System}
	for _, m := range req.Messages {
		if m.Role != model.Assistant {
			texts = append(texts, m.Text)
		}
	}
	return sources{texts, sync.OnceValue(func() string { return lettersOf(strings.Join(texts, "\n")) })}
}

func (s sources) mention(mark string) bool {
	return slices.ContainsFunc(s.texts, func(text string) bool { return strings.Contains(text, mark) })
}

// hold reports whether a call, as it is written, stands in one of them.
func (s sources) hold(written string) bool { return strings.Contains(s.letters(), lettersOf(written)) }

// lettersOf leaves out all that reading a text out may change: spaces, punctuation, escapes and the numbers of lines.
func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, escape().ReplaceAllString(text, ""))
}

var escape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\+(?:u[[:xdigit:]]{4}|[nrt])|&\w+;`) })
