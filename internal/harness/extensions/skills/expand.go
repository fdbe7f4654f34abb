package skills

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shellfill"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
)

// Use is one use of a skill.
type Use struct {
	Args, Dir, Session string
	// Resolve must let the skill's file through.
	Resolve func(path string) (string, error)
}

var (
	inlineShell = regexp.MustCompile("(?m)^[ \t]*```!\n((?s:.*?))\n[ \t]*```|(^|[\\s(])!`([^`\n]+)`")
	placeholder = regexp.MustCompile(`\$ARGUMENTS\[\d\]|\$\{\w+\}|\$(ARGUMENTS|\d)\b`)
	indexed     = regexp.MustCompile(`\$ARGUMENTS\[(\d)\]`)
	argument    = regexp.MustCompile(`"([^"]*)"|“([^”]*)”|'([^']*)'|(\S+)`)
)

// Body returns a skill's instructions as they are written now.
func (s Skill) Body(resolve func(string) (string, error)) (string, error) {
	text := s.text
	if s.Path != "" {
		path, err := resolve(s.Path)
		if err != nil {
			return "", err
		}
		if text, err = source.ReadText(path); err != nil {
			return "", fmt.Errorf("%s: %w", s.Path, err)
		}
	}
	d, err := frontmatter.Parse(text)
	if d.Body == "" {
		return d.Summary(), err
	}
	return d.Body, err
}

// Expand fills in a skill's instructions, and returns the shell lines within them
// apart. Arguments are put in once and as text, so they can add no line.
func (s Skill) Expand(u Use) (text string, shell []string, err error) {
	body, err := s.Body(u.Resolve)
	if err != nil {
		return "", nil, err
	}
	f := newFiller(s, u, body)
	var out strings.Builder
	at := 0
	for _, match := range inlineShell.FindAllStringSubmatchIndex(body, -1) {
		proseEnd, from, to := match[0], match[2], match[3]
		if from < 0 {
			proseEnd, from, to = match[5], match[6], match[7]
		}
		line, err := shellfill.Fill(indexed.ReplaceAllString(body[from:to], "$${ARGUMENTS_$1}"), f.word)
		if err != nil {
			return "", nil, fmt.Errorf("%s: a shell line is not valid: %w", s.Name, err)
		}
		fmt.Fprintf(&out, "%s[the output of `%s`]", f.prose(body[at:proseEnd]), line)
		shell, at = append(shell, line), match[1]
	}
	out.WriteString(f.prose(body[at:]))
	if u.Args != "" && !f.usedArguments {
		out.WriteString("\n\nArguments: " + u.Args)
	}
	return out.String(), shell, nil
}

type filler struct {
	values        map[string]string
	words         []string
	usedArguments bool
}

func newFiller(s Skill, u Use, body string) *filler {
	f := &filler{values: map[string]string{"ARGUMENTS": u.Args, "CLAUDE_SESSION_ID": u.Session, "CLAUDE_PROJECT_DIR": u.Dir}}
	if s.Path != "" {
		f.values["CLAUDE_SKILL_DIR"] = filepath.Dir(s.Path)
	}
	if s.Plugin != "" {
		f.values["CLAUDE_PLUGIN_ROOT"] = s.Plugin
	}
	// Claude Code once counted from $1, and now counts from $0.
	first := 1
	if strings.Contains(body, "$0") {
		first = 0
	}
	for i, match := range argument.FindAllStringSubmatch(u.Args, -1) {
		word := strings.Join(match[1:], "")
		f.words, f.values[strconv.Itoa(first+i)], f.values["ARGUMENTS_"+strconv.Itoa(i)] = append(f.words, word), word, word
	}
	return f
}

func (f *filler) value(name string) (string, bool) {
	value, ok := f.values[name]
	f.usedArguments = f.usedArguments || ok && !strings.HasPrefix(name, "CLAUDE_")
	return value, ok
}

func (f *filler) prose(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		if value, ok := f.value(strings.ReplaceAll(strings.Trim(written, "${}]"), "[", "_")); ok {
			return value
		}
		return written
	})
}

// word keeps the arguments apart where they stand outside quotes.
func (f *filler) word(name string, quoted bool) (string, bool) {
	value, ok := f.value(name)
	if name != "ARGUMENTS" || quoted {
		return shellfill.Literal(value, quoted), ok
	}
	var words []string
	for _, word := range f.words {
		words = append(words, shellfill.Literal(word, false))
	}
	return strings.Join(words, " "), true
}
