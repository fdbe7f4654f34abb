package builtin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/lang"
)

//go:embed read_file.md
var readDoc string

const (
	maxLineBytes = 8000
	maxReadBytes = 1 << 20
)

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"lines to skip; default 0"`
	Limit  *int   `json:"limit,omitempty" jsonschema:"lines to return, 1 to 2000; default 200"`
}

func prepareRead(ctx context.Context, env tool.Env, a readArgs) (tool.Action, error) {
	if a.Path == "" {
		return tool.Action{}, emptyField("path")
	}
	if a.Offset < 0 {
		return tool.Action{}, errors.New(`invalid arguments: "offset" must not be negative`)
	}
	limit := valueOr(a.Limit, 200)
	if err := checkRange("limit", limit, 2000); err != nil {
		return tool.Action{}, err
	}
	if _, err := env.Resolve(a.Path); err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Reading %s", clip.Line(filepath.Base(a.Path), summaryLength)), ReadOnly: true,
		Run: func(ctx context.Context) (string, error) {
			// An earlier call may have changed a link since Prepare.
			path, err := env.Resolve(a.Path)
			if err != nil {
				return "", err
			}
			text, err := readNumbered(ctx, path, a.Offset, limit)
			if err != nil {
				return "", failure("read", a.Path, err)
			}
			return text, nil
		},
	}, nil
}

func readNumbered(ctx context.Context, path string, offset, limit int) (string, error) {
	var out strings.Builder
	lines := 0
	err := newLineReader(64<<10).each(ctx, path, func(number int, line []byte, _ bool) bool {
		if lines = number; number <= offset {
			return true
		}
		if number-offset > limit || out.Len() > maxReadBytes {
			fmt.Fprintf(&out, "[More lines follow: continue with offset %d.]\n", number-1)
			return false
		}
		fmt.Fprintf(&out, "%6d\t%s\n", number, shortLine(line, maxLineBytes))
		return true
	})
	switch {
	case err != nil:
		return "", err
	case lines == 0:
		return "(The file is empty.)", nil
	case lines <= offset:
		return fmt.Sprintf("(Nothing at offset %d: the file ends at line %d.)", offset, lines), nil
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

func shortLine(line []byte, n int) string {
	if len(line) <= n {
		return clip.Valid(string(line))
	}
	return clip.Valid(clip.Head(string(line[:n+1]), n)) + "… [line cut]"
}
