package builtin_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

const png = "\x89PNG\r\n\x1a\n\x00pixels"

func TestUTF16IsReadAndKept(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return encoded
		}
		filler := strings.Repeat("filler\r\n", 10_000)
		p := newPlace(t, map[string]string{"a": wide("één\r\n" + filler + "🌊 two\r\n"), "odd": wide("one") + "x"})
		p.want("read_file", args{"path": "a", "offset": 10_001}, " 10002\t🌊 two")
		p.want("grep", args{"pattern": "^één$"}, "a:1:één")
		p.want("edit_file", args{"path": "a", "old_str": "two", "new_str": "二\n三"}, "Edited a.")
		if p.read("a") != wide("één\r\n"+filler+"🌊 二\r\n三\r\n") {
			t.Error("the edit changed the encoding")
		}
		p.wantError("edit_file", args{"path": "odd", "old_str": "one", "new_str": "two"}, "damaged UTF-16")
	}
}

func TestAnEditDoesNotMixEncodings(t *testing.T) {
	p := newPlace(t, map[string]string{"a": "caf\xe9 one"})
	p.wantError("edit_file", args{"path": "a", "old_str": "one", "new_str": "één"}, "only ASCII")
	p.want("edit_file", args{"path": "a", "old_str": "one", "new_str": "two"}, "Edited a.")
	if got := p.read("a"); got != "caf\xe9 two" {
		t.Errorf("%q", got)
	}
}

func TestAFileInAnOlderEncodingIsNotMisread(t *testing.T) {
	// In GBK, the second byte of the character is a backslash.
	p := newPlace(t, map[string]string{"a": "\xd5\\ a\\b", "a.ipynb": "{\"cells\": [], \"metadata\": {\"by\": \"Jos\xe9\"}}"}).withExtra("{}")
	p.wantError("edit_file", args{"path": "a", "old_str": `\`, "new_str": "/", "replace_all": true}, "half of a character")
	p.wantError("edit_file", args{"path": "a", "old_str": "誠", "new_str": "x"}, "only ASCII text can be found")
	p.wantError("notebook_edit", args{"path": "a.ipynb", "cell_index": 0, "new_source": "é"}, "not in UTF-8")
}

func TestEveryEditKeepsTheEncodingAndLineEnds(t *testing.T) {
	notebook := func(source string) string {
		return "{\n \"cells\": [\n  {\n   \"cell_type\": \"markdown\",\n   \"source\": [\n    \"" + source + "\"\n   ]\n  }\n ]\n}\n"
	}
	for _, tc := range []struct {
		tool, before, after string
		args                args
	}{
		{"edit_file", "one\ntwo\n", "één\n二\n三\n", args{"old_str": "one\ntwo", "new_str": "één\n二\n三"}},
		{"todo_write", "- [ ] one\n", "- [ ] one\n- [ ] 二\n", args{"item": "二"}},
		{"notebook_edit", notebook("one"), notebook("二"), args{"cell_index": 0, "new_source": "二"}},
	} {
		savedtest.CheckEdit(t, tc.tool, tc.before, tc.after, func(path string) (err error) {
			tc.args["path"] = path
			_, err = newPlace(t, nil).withExtra("{}").run(t.Context(), tc.tool, tc.args)
			return err
		})
	}
}

func TestAPictureIsShown(t *testing.T) {
	p := newPlace(t, map[string]string{"photo": png, "fake.png": "text", "huge": png})
	must(t, os.Truncate(p.path("huge"), 1<<30))
	var shown []model.Image
	p.env.Show = func(image model.Image) error {
		shown = append(shown, image)
		return nil
	}
	p.want("read_file", args{"path": "photo"}, "(A picture: image/png, 15 bytes.)")
	p.want("read_file", args{"path": "fake.png"}, "     1\ttext")
	p.wantError("read_file", args{"path": "huge"}, "cannot be read")
	if len(shown) != 1 || string(shown[0].Data) != png {
		t.Errorf("shown %q", shown)
	}
}
