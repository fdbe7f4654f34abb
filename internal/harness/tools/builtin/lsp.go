package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/lsp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed lsp.md
var lspDoc string

const maxPlaces = 200

type lspTool struct{ servers *lsp.Pool }

type lspArgs struct {
	Operation string `json:"operation" jsonschema:"document_symbol, workspace_symbol, go_to_definition, find_references or hover"`
	FilePath  string `json:"file_path,omitempty" jsonschema:"optional only for workspace_symbol"`
	Symbol    string `json:"symbol,omitempty"`
	Line      int    `json:"line,omitempty" jsonschema:"from 1"`
	Character int    `json:"character,omitempty" jsonschema:"from 1"`
	Query     string `json:"query,omitempty" jsonschema:"for workspace_symbol"`
}

func (a lspArgs) check() error {
	switch operation := lsp.Operation(a.Operation); {
	case operation == "":
		return emptyField("operation")
	case a.Line < 0 || a.Character < 0:
		return errors.New(`invalid arguments: "line" and "character" count from 1`)
	case operation == lsp.WorkspaceSymbol && a.Query+a.Symbol == "":
		return emptyField("query")
	case operation != lsp.WorkspaceSymbol && a.Query != "":
		return errors.New(`invalid arguments: "query" is only for workspace_symbol`)
	case operation != lsp.WorkspaceSymbol && a.FilePath == "":
		return emptyField("file_path")
	case operation != lsp.WorkspaceSymbol && operation != lsp.DocumentSymbol && a.Symbol == "" && a.Line == 0:
		return fmt.Errorf(`invalid arguments: %s needs "symbol" or "line"`, operation)
	}
	return nil
}

func (t lspTool) prepare(ctx context.Context, env tool.Env, a lspArgs) (tool.Action, error) {
	if err := cmp.Or(checkChoice("operation", a.Operation, lsp.Operations()...), a.check()); err != nil {
		return tool.Action{}, err
	}
	if _, err := env.Resolve(cmp.Or(a.FilePath, ".")); err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary:  lang.From(ctx).T("Looking up %s in the code", clip.Line(cmp.Or(a.Symbol, a.Query, filepath.Base(a.FilePath)), summaryLength)),
		ReadOnly: true, Host: true,
		Run: func(ctx context.Context) (string, error) { return t.run(ctx, env, a) },
	}, nil
}

func (t lspTool) run(ctx context.Context, env tool.Env, a lspArgs) (string, error) {
	workDir, err := env.Resolve(".")
	if err != nil {
		return "", err
	}
	q := lsp.Query{
		Operation: lsp.Operation(a.Operation), Symbol: a.Symbol, Line: a.Line, Character: a.Character, Dir: workDir, Environ: env.Environ, Confined: env.Confined,
		Open: func(path string) bool { _, err := env.Resolve(path); return err == nil },
	}
	if q.Operation == lsp.WorkspaceSymbol {
		q.Symbol = cmp.Or(a.Query, a.Symbol)
	}
	if a.FilePath != "" {
		if q.File, err = env.Resolve(a.FilePath); err != nil {
			return "", err
		}
		if q.Text, err = readSource(env, a.FilePath); err != nil {
			return "", err
		}
	}
	answer, err := t.servers.Ask(ctx, q)
	if err != nil {
		return "", err
	}
	return cmp.Or(answer.Text, listPlaces(env, workDir, answer.Places), "(nothing found)"), nil
}

func readSource(env tool.Env, path string) (string, error) {
	data, err := readWhole(env, path, maxChangeBytes)
	if wide := textfile.UTF16(data); wide != nil {
		data, err = wide.NewDecoder().Bytes(data)
	}
	return withLF(strings.TrimPrefix(string(data), byteOrderMark)), err
}

// listPlaces writes each place as path:line:character, with its label or its line of code.
func listPlaces(env tool.Env, workDir string, places []lsp.Place) string {
	var out, lines []string
	loaded := ""
	for _, place := range places[:min(len(places), maxPlaces)] {
		if place.Path != loaded {
			source, _ := readSource(env, place.Path) // The place is of use without its line.
			loaded, lines = place.Path, strings.Split(source, "\n")
		}
		code := ""
		if place.Line >= 1 && place.Line <= len(lines) {
			code = lines[place.Line-1]
		}
		shown := place.Path
		if relative, err := filepath.Rel(workDir, shown); err == nil && filepath.IsLocal(relative) {
			shown = under(".", relative)
		}
		out = append(out, fmt.Sprintf("%s:%d:%d: %s", shown, place.Line, place.CharacterIn(code),
			shortLine([]byte(cmp.Or(place.Label, strings.TrimSpace(code))), maxShownMatch)))
	}
	if len(places) > maxPlaces {
		out = append(out, fmt.Sprintf("[%d more are left out.]", len(places)-maxPlaces))
	}
	return strings.Join(out, "\n")
}
