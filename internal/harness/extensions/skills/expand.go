package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shellfill"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
)

// Use is one use of a skill.
type Use struct {
	Args, Dir, Session string
	// Typed means that the user gave the arguments, and not the model.
	Typed bool
	// Resolve must let the skill's file through.
	Resolve func(path string) (string, error)
}

const (
	pluginRoot = "CLAUDE_PLUGIN_ROOT"
	skillDir   = "CLAUDE_SKILL_DIR"
	// baseDir is how OpenClaw writes a skill's folder.
	baseDir = "{baseDir}"
)

var (
	inlineShell = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)^[ \t]*```!\n((?s:.*?))\n[ \t]*```|(^|[\\s(])!`([^`\n]+)`")
	})
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\*\$(ARGUMENTS\[\d\]|\{\w+\}|ARGUMENTS\b|\d\w?)|\{baseDir\}`)
	})
	indexed     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$ARGUMENTS\[(\d)\]`) })
	firstFolder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A"?/([\w.-]*\w)`) })
	// insideDoubleQuotes matches a text whose last line has an open quote.
	insideDoubleQuotes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\A|\n)[^"\n]*("[^"\n]*"[^"\n]*)*"[^"\n]*\z`) })
	argument           = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|“([^”]*)”|'([^']*)'|(\S+)`) })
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
		d.Body = d.Summary()
	}
	if s.corrections != "" {
		d.Body += "\n\n[The user's own corrections, which hold where they differ from the above:]\n" + s.corrections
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
	code := findCode(body)
	lines := findShellLines(body, code)
	f := newFiller(s, u, body, code, lines)
	var out strings.Builder
	at := 0
	for _, l := range lines {
		line, err := shellfill.Fill(l.command, f.word)
		if err != nil {
			return "", nil, fmt.Errorf("%s: a shell line is not valid: %w", s.Name, err)
		}
		fmt.Fprintf(&out, "%s[the output of `%s`]", f.prose(at, l.from), line)
		shell, at = append(shell, line), l.to
	}
	out.WriteString(f.prose(at, len(body)))
	if f.rootLeft {
		out.WriteString("\n\n[This plugin's own ${" + pluginRoot + "} is " + s.Plugin + ".]")
	}
	return out.String() + f.rest(u.Args), shell, nil
}

// shellLine is a command that stands between two offsets of a body.
type shellLine struct {
	from, to int
	command  string
}

// findShellLines leaves out those that are only quoted, in other code.
func findShellLines(body string, code regions) (lines []shellLine) {
	for _, match := range inlineShell().FindAllStringSubmatchIndex(body, -1) {
		start, from, to := match[0], match[2], match[3]
		if from < 0 {
			start, from, to = match[5], match[6], match[7]
		}
		if setting := code.at(start); setting == prose || setting == output {
			command := strings.NewReplacer("$"+baseDir, "$"+baseDir, baseDir, "${"+skillDir+"}").Replace(body[from:to])
			lines = append(lines, shellLine{start, match[1], indexed().ReplaceAllString(command, "$${ARGUMENTS_$1}")})
		}
	}
	return lines
}

type filler struct {
	body string
	code regions
	numbering
	values map[string]string
	words  []string
	// used has the names of the values that have been put in.
	used map[string]bool
	// rootLeft means that the variable for the plugin's folder was left somewhere.
	rootLeft bool
}

// variables returns the values that do not depend on the arguments.
func (s Skill) variables(u Use) map[string]string {
	values := map[string]string{"CLAUDE_SESSION_ID": u.Session, "HERMES_SESSION_ID": u.Session, "CLAUDE_PROJECT_DIR": u.Dir}
	if s.Path != "" {
		values[skillDir], values["HERMES_SKILL_DIR"] = filepath.Dir(s.Path), filepath.Dir(s.Path)
	}
	if s.Plugin != "" {
		values[pluginRoot] = s.Plugin
	}
	return values
}

// Tools returns the skill's allowed-tools, with its folders filled in.
func (s Skill) Tools(u Use) (tools []string) {
	var pairs []string
	for name, value := range s.variables(u) {
		pairs = append(pairs, "${"+name+"}", value)
	}
	for _, entry := range s.tools {
		tools = append(tools, strings.NewReplacer(pairs...).Replace(entry))
	}
	return tools
}

func newFiller(s Skill, u Use, body string, code regions, lines []shellLine) *filler {
	var inShell []string
	withoutShell := []byte(body)
	for _, l := range lines {
		copy(withoutShell[l.from:], strings.Repeat(" ", l.to-l.from))
		_, _ = shellfill.Fill(l.command, func(name string, _ bool) (string, bool) { // Expand reports a line that is not valid.
			if len(name) == 1 && unicode.IsDigit(rune(name[0])) {
				inShell = append(inShell, name)
			}
			return "", false
		})
	}
	f := &filler{body: body, code: code, numbering: s.findNumbered(string(withoutShell), code, u.Typed, inShell), values: s.variables(u), used: map[string]bool{}}
	f.values["ARGUMENTS"] = u.Args
	for i, match := range argument().FindAllStringSubmatch(u.Args, -1) {
		word := strings.Join(match[1:], "")
		f.words, f.values[strconv.Itoa(f.first+i)], f.values["ARGUMENTS_"+strconv.Itoa(i)] = append(f.words, word), word, word
	}
	return f
}

func (f *filler) value(name string) (string, bool) {
	value, ok := f.values[name]
	f.used[name] = ok
	return value, ok
}

// prose fills in the part of the body between two offsets.
func (f *filler) prose(from, to int) string {
	var out strings.Builder
	at := from
	for _, match := range placeholder().FindAllStringIndex(f.body[from:to], -1) {
		start, end := from+match[0], from+match[1]
		out.WriteString(f.body[at:start] + f.fill(start, f.body[start:end]))
		at = end
	}
	return out.String() + f.body[at:to]
}

// fill returns what takes the place of a placeholder, with any backslashes before it, at an offset.
func (f *filler) fill(offset int, written string) string {
	bare := strings.TrimLeft(written, `\`)
	slashes, name := written[:len(written)-len(bare)], strings.ReplaceAll(strings.Trim(bare, "${}]"), "[", "_")
	switch setting := f.code.at(offset); {
	case setting == example:
		return written
	case written == baseDir:
		name = skillDir
	case slashes == `\` && bare[1] != '{':
		// Within a script's double quotes, the backslash is the script's own.
		if setting != prose && insideDoubleQuotes().MatchString(f.body[max(0, offset-200):offset]) {
			return written
		}
		return bare
	case name == pluginRoot && !f.leadsIntoPlugin(offset+len(written)):
		f.rootLeft = f.values[pluginRoot] != ""
		return written
	case unicode.IsDigit(rune(name[0])) && !f.sure[offset+len(slashes)]:
		return written
	}
	if value, ok := f.value(name); ok {
		return slashes + value
	}
	return written
}

// leadsIntoPlugin reports whether the text at an offset names something in the plugin's folder. A
// skill that teaches how to write plugins uses the same variable for folders that are not its own.
func (f *filler) leadsIntoPlugin(offset int) bool {
	match := firstFolder().FindStringSubmatch(f.body[offset:])
	if match == nil {
		return false
	}
	_, err := os.Lstat(filepath.Join(f.values[pluginRoot], match[1]))
	return err == nil
}

// rest gives the model the arguments that the text has not taken, and says what the numbers left in it may mean.
func (f *filler) rest(args string) string {
	var meanings []string
	for _, digit := range f.unsure {
		if value, ok := f.values[digit]; ok {
			meanings = append(meanings, fmt.Sprintf("$%s is %q", digit, value))
		}
	}
	if len(meanings) > 0 {
		return "\n\nArguments: " + args + "\n[Where the text means an argument, and not a price or a script's own variable: " + strings.Join(meanings, ", ") + ".]"
	}
	for i := range f.words {
		if !f.used["ARGUMENTS"] && !f.used[strconv.Itoa(f.first+i)] && !f.used["ARGUMENTS_"+strconv.Itoa(i)] {
			return "\n\nArguments: " + args
		}
	}
	return ""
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
