// Package frontmatter reads the `key: value` lines at the top of a Markdown file,
// as people and other programs write them.
package frontmatter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// Document is Markdown with optional front matter. Keys are asked for in lower
// case with no separators, so "maxturns" finds maxTurns, max_turns and max-turns.
type Document struct {
	Body   string
	fields map[string]yaml.Node
}

// maxBytes bounds the front matter.
const maxBytes = 64 << 10

var (
	// badOpening is an opening line that a word processor has changed, or that stands in a code fence.
	badOpening = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("\\A\\s*(```\\w*\\s*---|-*[—–－][-—–－]*)[ \\t]*\\n[A-Za-z_-]+[:：]")
	})
	// looseColon is one after a key that is full-width, or lacks its space.
	looseColon = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([A-Za-z][\w-]*)[ \t]*(?:：|:([^\s/]))`) })
	opening    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A\s*---[ \t]*\n`) })
	closing    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(---|\.\.\.)[ \t]*$`) })
	// proseField is a field that Claude Code takes as text whatever it holds, such as
	// ": " or "[a] [b]", with its indented lines. A block, or a value that is all in
	// quotes, is left to YAML.
	proseField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^((?:name|description|argument[-_]hint|when[-_]to[-_]use):[ \t]+)` +
			`((?:[^\s"'|>#]|"[^"\\\n]*"[ \t]*[^\s#]|'[^'\n]*'[ \t]*[^\s#']).*(?:\n+[ \t]+[^\s#].*)*)`)
	})
	descriptionKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(description|when[-_]to[-_]use):`) })
	// otherKey leaves out a heading such as "Examples:".
	otherKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z][\w-]*[ \t]*[:：][ \t]*[^\s<]|[a-z][\w-]*[ \t]*[:：])`)
	})
	closingComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ \t]+#[ \t].*$`) })
	// ordinarySpaces replaces the spaces that come from web pages and input methods.
	ordinarySpaces = strings.NewReplacer("\u00a0", " ", "\u3000", " ")
	noSeparators   = strings.NewReplacer("-", "", "_", "")
)

// Parse splits off the front matter.
func Parse(text string) (Document, error) {
	if inner := textfile.Unfence(text); opening().MatchString(inner) {
		text = inner
	}
	start := opening().FindString(text)
	if start == "" && badOpening().MatchString(text) {
		return Document{}, errors.New("the front matter must start the file, with a line of three plain hyphens and no ``` before it")
	}
	if start == "" {
		return Document{Body: strings.TrimSpace(text)}, nil
	}
	end := closing().FindStringIndex(text[len(start):])
	if end == nil {
		return Document{}, errors.New("the front matter has no closing line of ---")
	}
	if end[0] > maxBytes {
		return Document{}, fmt.Errorf("the front matter is over %d KB", maxBytes>>10)
	}
	// Blank lines in place of the opening keep the parser's line numbers true.
	fields, err := parseFields(strings.Repeat("\n", strings.Count(start, "\n")) + text[len(start):][:end[0]])
	if err != nil {
		return Document{}, err
	}
	return Document{Body: strings.TrimSpace(text[len(start)+end[1]:]), fields: fields}, nil
}

func parseFields(head string) (map[string]yaml.Node, error) {
	head = looseColon().ReplaceAllString(indentExamples(ordinarySpaces.Replace(head)), "$1: $2")
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(proseField().ReplaceAllStringFunc(head, quoteProse)), &parsed); err != nil {
		return nil, fmt.Errorf("the front matter is not lines of `key: value` (%s)", strings.Join(strings.Fields(err.Error()), " "))
	}
	fields := map[string]yaml.Node{}
	if len(parsed.Content) == 0 || parsed.Content[0].Tag == "!!null" {
		return fields, nil
	}
	if parsed.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the front matter is not lines of `key: value`")
	}
	for pair := range slices.Chunk(parsed.Content[0].Content, 2) {
		key, node := noSeparators.Replace(textfile.Keyword(pair[0].Value)), cmp.Or(pair[1].Alias, pair[1])
		if node.Tag == "!!null" {
			continue
		}
		if before, twice := fields[key]; twice && (before.Value != node.Value || len(before.Content)+len(node.Content) > 0) {
			return nil, fmt.Errorf("line %d: %.40q appears twice in the front matter; remove one", pair[0].Line, pair[0].Value)
		}
		fields[key] = *node
	}
	return fields, nil
}

// indentExamples makes the <example> blocks of a description part of it to YAML, with the remarks
// between them. Published agents have them at the margin, where their "user:" lines would be keys.
func indentExamples(head string) string {
	if !strings.Contains(head, "</example>") {
		return head
	}
	lines := strings.Split(head, "\n")
	// The lines from pending on are indented once an example closes.
	pending, inExample := -1, false
	for i, line := range lines {
		switch {
		case inExample:
		case descriptionKey().MatchString(line):
			pending = i + 1
		case otherKey().MatchString(line):
			pending = -1
		}
		opens, closes := strings.LastIndex(line, "<example"), strings.LastIndex(line, "</example>")
		if pending < 0 || opens == closes {
			continue
		}
		if inExample = opens > closes; closes >= 0 {
			for ; pending <= i; pending++ {
				if text := lines[pending]; text != "" && text[0] != ' ' {
					lines[pending] = "  " + strings.TrimLeft(text, "#")
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

// quoteProse writes a [proseField] as YAML text, less a closing comment. A null stays one.
func quoteProse(field string) string {
	match := proseField().FindStringSubmatch(field)
	text := strings.TrimSpace(closingComment().ReplaceAllString(match[2], ""))
	if text == "~" || strings.EqualFold(text, "null") {
		return field
	}
	return match[1] + "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// Has reports whether a key has a value.
func (d Document) Has(key string) bool {
	_, ok := d.fields[key]
	return ok
}

// Text returns a value as it was written: a hint such as [file] is a list to YAML.
func (d Document) Text(key string) string {
	node := d.fields[key]
	switch {
	case node.Kind == yaml.SequenceNode:
		var entries []string
		for _, entry := range node.Content {
			entries = append(entries, strings.TrimSpace(entry.Value))
		}
		return "[" + strings.Join(entries, ", ") + "]"
	case node.Style&^yaml.SingleQuotedStyle == 0:
		return textfile.Unquote(node.Value)
	}
	return strings.TrimSpace(node.Value)
}

// Keyword returns a value that is one of a few words, in lower case.
func (d Document) Keyword(key string) string { return textfile.Keyword(d.Text(key)) }

// Number returns a value that is a number, or 0 if the key is absent.
func (d Document) Number(key string) (float64, error) {
	n, err := strconv.ParseFloat(cmp.Or(d.Keyword(key), "0"), 64)
	if err != nil || !(math.Abs(n) <= math.MaxInt32) {
		return 0, fmt.Errorf("line %d: the value must be a number", d.fields[key].Line)
	}
	return n, nil
}

var listEntry = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s,(]+(\s*\(([^()]|\([^()]*\))*\)?)?`) })

// List takes a YAML list, or words with commas or spaces between them. What
// stands in brackets belongs to the word before.
func (d Document) List(key string) (entries []string) {
	node := d.fields[key]
	if node.Kind != yaml.SequenceNode {
		return listEntry().FindAllString(plainPunctuation.Replace(node.Value), -1)
	}
	for _, entry := range node.Content {
		if plain := plainPunctuation.Replace(entry.Value); plain != entry.Value {
			entries = append(entries, listEntry().FindAllString(plain, -1)...)
		} else {
			entries = append(entries, strings.TrimSpace(plain))
		}
	}
	return entries
}

var plainPunctuation = strings.NewReplacer("，", ",", "、", ",", "；", ",", "（", "(", "）", ")", "：", ":", "“", "", "”", "", "‘", "", "’", "")

// Flag returns a truth value, or otherwise if the key is absent.
func (d Document) Flag(key string, otherwise bool) (bool, error) {
	if d.Text(key) == "" {
		return otherwise, nil
	}
	if truth, ok := textfile.Truth(d.Text(key)); ok {
		return truth, nil
	}
	return false, fmt.Errorf("line %d: the value must be true or false", d.fields[key].Line)
}

// Summary is the description, or else the first line of the body that is not a heading.
func (d Document) Summary() string {
	if text := strings.TrimSpace(d.Text("description") + " " + d.Text("whentouse")); text != "" {
		return text
	}
	for line := range strings.Lines(d.Body) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line
		}
	}
	return strings.TrimLeft(d.Body, "# ")
}
