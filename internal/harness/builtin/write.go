package builtin

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/lang"
)

//go:embed write_file.md
var writeDoc string

type writeArgs struct {
	Path              string `json:"path"`
	Content           string `json:"content"`
	CreateDirectories *bool  `json:"create_directories,omitempty" jsonschema:"default true"`
}

func prepareWrite(ctx context.Context, env tool.Env, a writeArgs) (tool.Action, error) {
	file, err := takeSnapshot(env, a.Path)
	if err != nil {
		return tool.Action{}, err
	}
	if !valueOr(a.CreateDirectories, true) {
		if _, err := os.Stat(filepath.Dir(file.path)); err != nil {
			return tool.Action{}, fmt.Errorf("cannot write %s: its folder does not exist, and create_directories is false", a.Path)
		}
	}
	return file.change(env, lang.From(ctx).T("Writing %s", file.name()), a.Content, fmt.Sprintf("Wrote %d bytes to %s.", len(a.Content), a.Path))
}
