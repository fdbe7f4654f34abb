package builtin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestReadNumbersLinesAndSaysWhereToGoOn(t *testing.T) {
	p := newPlace(t, map[string]string{"a": "\uFEFFone\r\ntwo\n\nfour", "empty": "", "many": strings.Repeat("x\n", 201)})
	p.want("read_file", args{"path": "a"}, "     1\tone\n     2\ttwo\n     3\t\n     4\tfour")
	p.want("read_file", args{"path": "a", "offset": 1, "limit": 1}, "     2\ttwo\n[More lines follow: continue with offset 2.]")
	p.want("read_file", args{"path": "a", "offset": 3, "limit": 1}, "     4\tfour")
	p.want("read_file", args{"path": "a", "offset": 4}, "(Nothing at offset 4: the file ends at line 4.)")
	p.want("read_file", args{"path": "empty"}, "(The file is empty.)")
	if got, _ := p.run(t.Context(), "read_file", args{"path": "many"}); !strings.HasSuffix(got, "offset 200.]") {
		t.Errorf("the default limit is not 200: %q", got)
	}
}

func TestReadCutsAHugeLineBetweenCharacters(t *testing.T) {
	p := newPlace(t, map[string]string{"a": "x" + strings.Repeat("🙂", 1<<20) + "\nnext\n"})
	p.want("read_file", args{"path": "a"}, "     1\tx"+strings.Repeat("🙂", 1999)+"… [line cut]\n     2\tnext")
}

func TestReadRefusesWhatIsNotText(t *testing.T) {
	p := newPlace(t, map[string]string{"early": "a\n\x00", "late": strings.Repeat("a", 9000) + "\x00"})
	p.wantError("read_file", args{"path": "early", "limit": 1}, "binary")
	p.wantError("read_file", args{"path": "late"}, "binary")
	p.wantError("read_file", args{"path": "."}, "folder")
	p.wantError("read_file", args{"path": "gone"}, "cannot read gone: no such file")
}

func TestWriteShowsTheChangeAndMakesItOnlyWhenRun(t *testing.T) {
	p := newPlace(t, nil)
	a := args{"path": "new/plan.md", "content": "Monday\n"}
	action, err := p.prepare("write_file", a)
	must(t, err)
	if _, err := os.Stat(p.path("new")); err == nil {
		t.Error("Prepare made the folder")
	}
	want := "--- /dev/null\n+++ " + p.path("new/plan.md") + "\n@@ -0,0 +1 @@\n+Monday\n"
	if action.ReadOnly || action.Path != p.path("new/plan.md") || action.Diff != want || action.Hash == "" {
		t.Errorf("action = %+v", action)
	}
	p.wantError("write_file", args{"path": "new/plan.md", "content": "", "create_directories": false}, "folder does not exist")
	p.want("write_file", a, "Wrote 7 bytes to new/plan.md.")
	p.want("write_file", a, "new/plan.md already has this content.")
	if got := p.read("new/plan.md"); got != "Monday\n" {
		t.Errorf("file = %q", got)
	}
}

func TestTheDiffHoldsTheWholeChange(t *testing.T) {
	var before, after strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&before, "line %d\n", i)
		fmt.Fprintf(&after, "line %d\n", i*(i%3))
	}
	p := newPlace(t, map[string]string{"a": before.String()})
	action, err := p.prepare("write_file", args{"path": "a", "content": after.String()})
	must(t, err)
	// Every line is near a change, so both texts can be read back from the diff.
	var removed, added strings.Builder
	for _, line := range strings.SplitAfter(action.Diff, "\n")[3:] {
		if line != "" && line[0] != '+' {
			removed.WriteString(line[1:])
		}
		if line != "" && line[0] != '-' {
			added.WriteString(line[1:])
		}
	}
	if removed.String() != before.String() || added.String() != after.String() {
		t.Errorf("the diff leaves something out:\n%.500s", action.Diff)
	}
}

func TestAFileThatChangedSincePrepareIsLeftAlone(t *testing.T) {
	for name, a := range map[string]args{
		"write_file": {"path": "new", "content": "mine"},
		"edit_file":  {"path": "old", "old_str": "one", "new_str": "mine"},
	} {
		p := newPlace(t, map[string]string{"old": "one"})
		action, err := p.prepare(name, a)
		must(t, err)
		path := a["path"].(string)
		p.write(path, "one, theirs")
		if _, err := action.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "has changed") || p.read(path) != "one, theirs" {
			t.Errorf("%s: %v, and the file holds %q", name, err, p.read(path))
		}
		if again, err := p.prepare(name, a); err != nil || again.Hash == action.Hash {
			t.Errorf("%s: the hash stayed %q, %v", name, again.Hash, err)
		}
	}
}

func TestChangesKeepTheModeAndTheLink(t *testing.T) {
	p := newPlace(t, map[string]string{"run.sh": "one", "locked": "one", "binary": "\x00"})
	must(t, os.Chmod(p.path("run.sh"), 0o750))
	must(t, os.Chmod(p.path("locked"), 0o444))
	must(t, os.Symlink("run.sh", p.path("link")))
	p.want("edit_file", args{"path": "link", "old_str": "one", "new_str": "two"}, "Edited link.")
	info, err := os.Stat(p.path("run.sh"))
	must(t, err)
	if info.Mode() != 0o750 || p.read("run.sh") != "two" {
		t.Errorf("mode %v, text %q", info.Mode(), p.read("run.sh"))
	}
	p.wantError("write_file", args{"path": "locked", "content": "a"}, "read-only")
	p.wantError("write_file", args{"path": "binary", "content": "a"}, "binary")
	p.wantError("write_file", args{"path": "new", "content": "\x00"}, "NUL")
}

func TestEditChangesOnlyWhatItMatches(t *testing.T) {
	for name, tc := range map[string]struct{ file, before, after, want string }{
		"no final line end":   {"a\nb", "b", "c\nd", "a\nc\nd"},
		"CRLF":                {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"CRLF in arguments":   {"a\r\nb", "a\r\nb", "x\r\ny", "x\r\ny"},
		"CRLF, last line":     {"a\r\nb", "b", "x\ny", "a\r\nx\r\ny"},
		"starts at line end":  {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"mixed, every match":  {"a\r\nb\na\nc\r\n", "a", "x\ny", "x\r\ny\r\nb\nx\ny\nc\r\n"},
		"adjacent matches":    {"aaa", "a", "b", "bbb"},
		"byte order mark":     {"\uFEFFa\n", "a", "b", "\uFEFFb\n"},
		"another encoding":    {"caf\xe9 a1\n", "a1", "b", "caf\xe9 b\n"},
		"the whole file goes": {"a\n", "a\n", "", ""},
	} {
		p := newPlace(t, map[string]string{"f": tc.file})
		_, err := p.run(t.Context(), "edit_file", args{"path": "f", "old_str": tc.before, "new_str": tc.after, "replace_all": true})
		if got := p.read("f"); err != nil || got != tc.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tc.want)
		}
	}
}

func TestEditRefusesAMatchThatIsAmbiguousOrMissing(t *testing.T) {
	const text = "x = 1\n\tif ok {\nx = 1\naaa\n"
	p := newPlace(t, map[string]string{"f": text})
	for before, want := range map[string]string{
		"x = 1": "(lines 1, 3)", "aa": "more than one place", "    if ok {": "line 2 is like its start", "absent": "not found", "": "empty", "new": "the same",
	} {
		p.wantError("edit_file", args{"path": "f", "old_str": before, "new_str": "new"}, want)
	}
	p.wantError("edit_file", args{"path": "gone", "old_str": "a", "new_str": "b"}, "write_file creates one")
	if p.read("f") != text {
		t.Error("a refused edit changed the file")
	}
}
