package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/notebook"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed notebook_edit.md
var notebookDoc string

type notebookArgs struct {
	Path            string `json:"path"`
	CellIndex       int    `json:"cell_index" jsonschema:"from 0"`
	NewSource       string `json:"new_source"`
	CellType        string `json:"cell_type,omitempty" jsonschema:"code or markdown; default the cell's own, or code"`
	Mode            string `json:"mode,omitempty" jsonschema:"replace (default) or append"`
	CreateIfMissing *bool  `json:"create_if_missing,omitempty" jsonschema:"default true"`
}

func prepareNotebook(ctx context.Context, env tool.Env, a notebookArgs) (tool.Action, error) {
	if err := cmp.Or(checkChoice("cell_type", a.CellType, "code", "markdown"), checkChoice("mode", a.Mode, "replace", "append")); err != nil {
		return tool.Action{}, err
	}
	file, err := takeSnapshot(env, a.Path)
	if err != nil {
		return tool.Action{}, err
	}
	if !file.exists && !valueOr(a.CreateIfMissing, true) {
		return tool.Action{}, fmt.Errorf("cannot edit %s: there is no such file, and create_if_missing is false", a.Path)
	}
	if !utf8.ValidString(file.text) {
		return tool.Action{}, failure("edit", a.Path, errors.New("it is not in UTF-8, as a notebook must be; convert it first, as with iconv"))
	}
	body := strings.TrimPrefix(file.text, byteOrderMark)
	text, err := notebook.Apply(body, notebook.Edit{Index: a.CellIndex, Source: a.NewSource, Type: a.CellType, Append: a.Mode == "append"})
	if err != nil {
		return tool.Action{}, failure("edit", a.Path, err)
	}
	mark := file.text[:len(file.text)-len(body)]
	return file.change(env, lang.From(ctx).T("Editing %s", file.name()), mark+text,
		fmt.Sprintf("Edited cell %d of %s. Nothing was run, so outputs may be out of date.", a.CellIndex, a.Path))
}
