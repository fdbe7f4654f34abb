package source

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is Markdown with optional front matter. Keys are asked for in lower
// case with no separators, so "maxturns" finds maxTurns, max_turns and max-turns.
type Document struct {
	Body   string
	fields map[string]yaml.Node
}

var (
	opening = regexp.MustCompile(`\A\s*---[ \t]*\n`)
	closing = regexp.MustCompile(`(?m)^(---|\.\.\.)[ \t]*$`)
	// Claude Code takes these as they stand, so they are often not YAML.
	proseLine    = regexp.MustCompile(`(?m)^(name|description|argument[-_]hint|when[-_]to[-_]use):[ \t]+(\S.*)$`)
	noSeparators = strings.NewReplacer("-", "", "_", "")
)

// Parse splits off the front matter.
func Parse(text string) (Document, error) {
	start := opening.FindString(text)
	if start == "" {
		return Document{Body: strings.TrimSpace(text)}, nil
	}
	end := closing.FindStringIndex(text[len(start):])
	if end == nil {
		return Document{}, errors.New("the front matter has no closing line of ---")
	}
	// Blank lines in place of the opening keep the parser's line numbers true.
	head := strings.Repeat("\n", strings.Count(start, "\n")) + text[len(start):][:end[0]]
	head = strings.ReplaceAll(head, "\u00a0", " ") // As copied from a web page.
	var written map[string]yaml.Node
	if yaml.Unmarshal([]byte(head), &written) != nil {
		if err := yaml.Unmarshal([]byte(proseLine.ReplaceAllStringFunc(head, quoteProse)), &written); err != nil {
			return Document{}, fmt.Errorf("the front matter is not lines of `key: value` (%s)", strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	d := Document{Body: strings.TrimSpace(text[len(start)+end[1]:]), fields: map[string]yaml.Node{}}
	for key, node := range written {
		if node.Alias != nil {
			node = *node.Alias
		}
		if node.Tag != "!!null" {
			d.fields[noSeparators.Replace(strings.ToLower(key))] = node
		}
	}
	return d, nil
}

func quoteProse(line string) string {
	if yaml.Unmarshal([]byte(line), new(yaml.Node)) == nil {
		return line
	}
	match := proseLine.FindStringSubmatch(line)
	return match[1] + ": " + strconv.Quote(match[2])
}

// Document reads a file. It reports false if that is missing or skipped.
func (r *Reader) Document(path string) (Document, bool) {
	text, ok := r.Text(path)
	if !ok {
		return Document{}, false
	}
	d, err := Parse(text)
	if err != nil {
		r.Skip(path, "%v", err)
	}
	return d, err == nil
}

// Has reports whether a key has a value.
func (d Document) Has(key string) bool {
	_, ok := d.fields[key]
	return ok
}

// Text returns a value as it was written: a hint such as [file] is a list to YAML.
func (d Document) Text(key string) string {
	if d.fields[key].Kind == yaml.SequenceNode {
		return "[" + strings.Join(d.List(key), ", ") + "]"
	}
	return strings.TrimSpace(d.fields[key].Value)
}

var listEntry = regexp.MustCompile(`[^\s,(]+(\s*\(([^()]|\([^()]*\))*\)?)?`)

// List takes a YAML list, or words with commas or spaces between them. What
// stands in brackets belongs to the word before.
func (d Document) List(key string) (entries []string) {
	node := d.fields[key]
	if node.Kind != yaml.SequenceNode {
		return listEntry.FindAllString(node.Value, -1)
	}
	for _, entry := range node.Content {
		entries = append(entries, strings.TrimSpace(entry.Value))
	}
	return entries
}

// Flag returns a truth value, or otherwise if the key is absent.
func (d Document) Flag(key string, otherwise bool) (bool, error) {
	switch strings.ToLower(d.Text(key)) {
	case "":
		return otherwise, nil
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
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
