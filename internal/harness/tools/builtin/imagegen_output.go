package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// imageOutput names and saves the pictures of one call.
type imageOutput struct {
	env tool.Env
	// stem is the path as the model wrote it, less its extension.
	stem, extension, format string
	// named means that the model chose the name, and numbered that there are several.
	named, numbered, overwrite bool
}

func newImageOutput(env tool.Env, a imageArgs) imageOutput {
	path := cmp.Or(a.OutputPath, under(cmp.Or(a.OutputDir, "generated_images"), "image"))
	extension := filepath.Ext(path)
	implied := map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}[strings.ToLower(extension)]
	g := imageOutput{
		env: env, stem: strings.TrimSuffix(path, extension), extension: extension, format: cmp.Or(a.OutputFormat, implied, "png"),
		named: a.OutputPath != "", numbered: valueOr(a.N, 1) > 1, overwrite: a.Overwrite,
	}
	if g.format != implied {
		g.extension = "." + g.format
	}
	return g
}

func (g imageOutput) name(number int) string {
	if number == 1 && !g.numbered {
		return g.stem + g.extension
	}
	return fmt.Sprintf("%s-%d%s", g.stem, number, g.extension)
}

// check finds, before anything is paid for, what would keep n pictures from their names.
func (g imageOutput) check(n int) error {
	for number := 1; number <= n; number++ {
		path, err := g.env.Resolve(g.name(number))
		if err != nil {
			return err
		}
		switch err := requireRegular(os.Stat(path)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return failure("write", g.name(number), err)
		case g.named && !g.overwrite:
			return fmt.Errorf("%s exists; choose another output_path, or set overwrite", g.name(number))
		}
	}
	return nil
}

// keep saves and sends pictures, and reports each on a line. One whose name is
// taken gets the next number.
func (g imageOutput) keep(pictures [][]byte) (string, error) {
	var report strings.Builder
	for number := 1; len(pictures) > 0; number++ {
		name := g.name(number)
		path, err := g.env.Resolve(name)
		if err != nil {
			return report.String(), err
		}
		if err = g.write(path, pictures[0]); errors.Is(err, fs.ErrExist) && paths.Exists(path) {
			continue
		}
		if err != nil {
			return report.String(), failure("write", name, err)
		}
		pictures = pictures[1:]
		fmt.Fprintf(&report, "Saved %s%s.\n", name, g.send(path))
	}
	return report.String(), nil
}

func (g imageOutput) write(path string, picture []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if g.overwrite {
		return atomicfile.Save(path, picture, 0o666)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(picture)
	return errors.Join(err, file.Close())
}

func (g imageOutput) send(path string) (note string) {
	if g.env.Send == nil {
		return ""
	}
	if err := g.env.Send(path); err != nil {
		return ", but could not send it: " + err.Error()
	}
	return " and sent it to the user"
}
