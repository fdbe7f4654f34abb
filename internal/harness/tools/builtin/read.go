package builtin

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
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
			text, err := readAny(ctx, env, path, a.Offset, limit)
			if err != nil {
				return "", failure("read", a.Path, err)
			}
			return text, nil
		},
	}, nil
}

// readAny goes by a file's content, and not by its name.
func readAny(ctx context.Context, env tool.Env, path string, offset, limit int) (string, error) {
	file, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Some files under /proc are regular and still block.
	defer context.AfterFunc(ctx, func() { file.Close() })()
	source := bufio.NewReader(file)
	start, _ := source.Peek(512) // A failure shows again in the first read.
	switch mediaType := http.DetectContentType(start); {
	case picture.Supported(mediaType):
		return showPicture(ctx, env, file)
	case mediaType == "application/pdf":
		return readPDF(ctx, env, path, offset, limit)
	}
	return readNumbered(ctx, source, offset, limit)
}

func readNumbered(ctx context.Context, source io.Reader, offset, limit int) (string, error) {
	var out strings.Builder
	lines, foreign := 0, false
	err := newLineReader(64<<10).eachIn(ctx, source, func(number int, line []byte, whole bool) bool {
		if lines = number; number <= offset {
			return true
		}
		if number-offset > limit || out.Len() > maxReadBytes {
			fmt.Fprintf(&out, "[More lines follow: continue with offset %d.]\n", number-1)
			return false
		}
		foreign = foreign || whole && !utf8.Valid(line)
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
	case foreign:
		out.WriteString("[Some letters are lost above: the file is not UTF-8, but perhaps GBK or Latin-1. iconv can convert it.]")
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

func shortLine(line []byte, n int) string {
	if len(line) <= n {
		return clip.Valid(string(line))
	}
	return clip.Valid(clip.Head(string(line[:n+1]), n)) + "… [line cut]"
}
