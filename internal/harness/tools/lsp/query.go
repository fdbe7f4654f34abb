package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Operation is a kind of question.
type Operation string

// The operations, under the names that the model uses.
const (
	DocumentSymbol  Operation = "document_symbol"
	WorkspaceSymbol Operation = "workspace_symbol"
	Definition      Operation = "go_to_definition"
	References      Operation = "find_references"
	Hover           Operation = "hover"
)

// Operations lists the operations' names.
func Operations() []string {
	return []string{string(DocumentSymbol), string(WorkspaceSymbol), string(Definition), string(References), string(Hover)}
}

// Query is one question.
type Query struct {
	Operation Operation
	// File is absolute, and Text is its content. WorkspaceSymbol needs neither.
	File, Text string
	// Symbol, Line or both name a place. Line and Character count from 1.
	Symbol          string
	Line, Character int
	// Dir is the working folder, and Environ is for a server that must be started.
	Dir     string
	Environ []string
	// Confined, if set, runs that server.
	Confined *tool.Confined
	// Open reports whether the asker may see a path.
	Open func(path string) bool
}

// Answer has Text for Hover, and Places for the rest.
type Answer struct {
	Text   string
	Places []Place
}

// Place is a point in a file.
type Place struct {
	Path string
	// Line counts from 1.
	Line int
	// Label describes a symbol.
	Label string

	name string
	// units is the column in UTF-16, as the protocol counts.
	units int
}

// CharacterIn returns the place's column, from 1, given the text of its line.
func (p Place) CharacterIn(line string) int {
	if wide := utf16.Encode([]rune(line)); p.units >= 0 && p.units <= len(wide) {
		return 1 + len(utf16.Decode(wide[:p.units]))
	}
	return 1 + p.units
}

func (s *server) answer(ctx context.Context, q Query) (Answer, error) {
	switch q.Operation {
	case WorkspaceSymbol:
		return s.places(ctx, "workspace/symbol", q.File, map[string]string{"query": q.Symbol})
	case DocumentSymbol:
		return s.outline(ctx, q.File)
	}
	at, err := s.locate(ctx, q)
	if err != nil {
		return Answer{}, err
	}
	params := struct {
		documentParams
		Position position        `json:"position"`
		Context  json.RawMessage `json:"context,omitempty"`
	}{documentParams: documentParams{document{toURI(q.File)}}, Position: at}
	if q.Operation == References {
		params.Context = json.RawMessage(`{"includeDeclaration":true}`)
		return s.places(ctx, "textDocument/references", q.File, params)
	}
	definition, err := s.places(ctx, "textDocument/definition", q.File, params)
	if q.Operation == Definition {
		return definition, err
	}
	// A hover quotes the definition. A server that cannot find that may still hover.
	for _, place := range definition.Places {
		if place.Path != "" && !q.Open(place.Path) {
			return Answer{}, nil
		}
	}
	var hover struct{ Contents oneOrMany[markup] }
	err = s.conn.Call(ctx, "textDocument/hover", params, &hover)
	var parts []string
	for _, part := range hover.Contents {
		parts = append(parts, string(part))
	}
	return Answer{Text: strings.TrimSpace(strings.Join(parts, "\n\n"))}, err
}

func (s *server) outline(ctx context.Context, file string) (Answer, error) {
	return s.places(ctx, "textDocument/documentSymbol", file, documentParams{document{toURI(file)}})
}

func (s *server) places(ctx context.Context, method, file string, params any) (Answer, error) {
	var found oneOrMany[item]
	err := s.conn.Call(ctx, method, params, &found)
	return Answer{Places: flatten(found, file, "")}, err
}

// locate finds the place that q names. A symbol alone means its declaration in
// the file or, with none, its first use.
func (s *server) locate(ctx context.Context, q Query) (position, error) {
	lines := strings.Split(q.Text, "\n")
	if q.Line > len(lines) {
		return position{}, fmt.Errorf("there is no line %d: the file has %d", q.Line, len(lines))
	}
	if q.Line > 0 && (q.Character > 0 || q.Symbol == "") {
		line := []rune(lines[q.Line-1])
		if q.Character == 0 {
			q.Character = 1 + len(line) - len([]rune(strings.TrimLeftFunc(string(line), unicode.IsSpace)))
		}
		return position{q.Line - 1, len(utf16.Encode(line[:min(q.Character-1, len(line))]))}, nil
	}
	from, to := q.Line-1, q.Line
	if q.Line == 0 {
		from, to = 0, len(lines)
		outline, _ := s.outline(ctx, q.File) // Without one, the text is searched.
		for _, place := range outline.Places {
			name := strings.NewReplacer("(", "", ")", "", "*", "").Replace(place.name)
			if (name == q.Symbol || strings.HasSuffix(name, "."+q.Symbol)) && place.Line >= 1 && place.Line <= to {
				from, q.Symbol = place.Line-1, lastName(q.Symbol)
				break
			}
		}
	}
	word, err := regexp.Compile(`(?:^|[^\pL\pN_])(` + regexp.QuoteMeta(q.Symbol) + `)(?:$|[^\pL\pN_])`)
	if err != nil {
		return position{}, err
	}
	for i := from; i < to; i++ {
		if match := word.FindStringSubmatchIndex(lines[i]); match != nil {
			before := lines[i][:match[3]-len(lastName(q.Symbol))]
			return position{i, len(utf16.Encode([]rune(before)))}, nil
		}
	}
	if q.Line > 0 {
		return position{}, fmt.Errorf("%q is not on line %d", q.Symbol, q.Line)
	}
	return position{}, fmt.Errorf("%q is not in this file; workspace_symbol finds it anywhere", q.Symbol)
}

// lastName returns "Println" for "fmt.Println".
func lastName(symbol string) string { return symbol[strings.LastIndexAny(symbol, ".:")+1:] }
