package builtin

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/office"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed read_file.md
var readDoc string

type readArgs struct {
	Path     string `json:"path"`
	Offset   int    `json:"offset,omitempty" jsonschema:"lines to skip"`
	Limit    *int   `json:"limit,omitempty" jsonschema:"lines, up to 2000; default 200"`
	Encoding string `json:"encoding,omitempty"`
}

const commonEncodings = "gbk or gb18030 (Chinese), big5, shift_jis, euc-kr, windows-1251 (Cyrillic) or windows-1252 (Western)"

// encoding returns nil if the call names none.
func (a readArgs) encoding() (encoding.Encoding, error) {
	if a.Encoding == "" {
		return nil, nil
	}
	named, err := htmlindex.Get(textfile.Keyword(a.Encoding))
	if err != nil || named == encoding.Replacement {
		return nil, fmt.Errorf(`invalid arguments: "encoding" must be a name that browsers know, such as utf-16le, %s`, commonEncodings)
	}
	return named, nil
}

func prepareRead(ctx context.Context, env tool.Env, a readArgs) (tool.Action, error) {
	if a.Path == "" {
		return tool.Action{}, emptyField("path")
	}
	if a.Offset < 0 {
		return tool.Action{}, errors.New(`invalid arguments: "offset" must not be negative`)
	}
	if err := checkRange("limit", valueOr(a.Limit, 1), maxReadLines); err != nil {
		return tool.Action{}, err
	}
	charset, err := a.encoding()
	if err != nil {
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
			text, err := readAny(ctx, env, path, charset, textPage(a), documentPage(a))
			if errors.Is(err, fs.ErrNotExist) {
				return "", fmt.Errorf("%w%s", failure("read", a.Path, err), nearestNames(env, path))
			} else if err != nil {
				return "", failure("read", a.Path, err)
			}
			return text, nil
		},
	}, nil
}

// readAny goes by a file's content. Only mail goes by its name, since any text may start with such headers.
func readAny(ctx context.Context, env tool.Env, path string, charset encoding.Encoding, ofText, ofDocument *page) (string, error) {
	file, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Some files under /proc are regular and still block.
	defer context.AfterFunc(ctx, func() { file.Close() })()
	isMail := strings.EqualFold(filepath.Ext(path), ".eml")
	if isMail && env.Outside != nil {
		env.Outside()
	}
	source := bufio.NewReader(file)
	start, _ := source.Peek(512) // A failure shows again in the first read.
	mediaType := http.DetectContentType(start)
	isPDF, isOffice := mediaType == "application/pdf", office.MayBe(start)
	switch {
	case charset != nil && (isPDF || isOffice || picture.Supported(mediaType)):
		return "", errors.New(`it is not a text file, so leave out "encoding"`)
	case picture.Supported(mediaType) && ofText.visit != nil:
		return "", nil
	case picture.Supported(mediaType):
		return showPicture(ctx, env, file)
	case isPDF:
		return readPDF(ctx, env, source, ofDocument)
	case isOffice:
		return readOffice(ctx, file, ofDocument)
	case isMail && charset == nil:
		return readMail(file, source, ofDocument)
	}
	return readText(ctx, source, charset, ofText)
}

// Lines gives visit the first lines of a file, up to about limit bytes, as read_file shows them.
// A picture has none. Of env, it uses Dir, Environ and Outside.
func Lines(ctx context.Context, env tool.Env, path string, limit int, visit func(line string)) error {
	p := &page{maxLines: limit, maxBytes: limit, visit: visit}
	_, err := readAny(ctx, env, path, nil, p, p)
	return err
}
