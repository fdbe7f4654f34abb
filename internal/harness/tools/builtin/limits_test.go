package builtin_test

import (
	"os"
	"strings"
	"testing"
)

func TestACallMayReachEachLimitAndNotPassIt(t *testing.T) {
	line, full := strings.Repeat("a", 8000), "first"+strings.Repeat(" ", 10<<20-5)
	p := newPlace(t, map[string]string{"short": strings.Repeat("a\n", 2001), "wide": line + "\n" + line + "b", "both": strings.Repeat(line+"\n", 200), "full": full, "a.eml": "Subject: a\n\n"})
	accepts := func(name string, a args) {
		t.Helper()
		_, err := p.prepare(name, a)
		must(t, err)
	}

	accepts("bash", args{"command": strings.Repeat("a", 128_000), "timeout_seconds": 600})
	p.wantError("bash", args{"command": strings.Repeat("a", 128_001)}, "at most 128000 bytes")

	p.want("read_file", args{"path": "wide"}, "     1\t"+line+"\n     2\t"+line+"… [line cut]")
	p.wantError("read_file", args{"path": "short", "limit": 2001}, "from 1 to 2000")
	for path, offset := range map[string]string{"short": "offset 2000.]", "both": "offset 130.]"} {
		if got, err := p.run(t.Context(), "read_file", args{"path": path, "limit": 2000}); err != nil || !strings.HasSuffix(got, offset) {
			t.Errorf("%s ends in %q, %v", path, got[max(0, len(got)-60):], err)
		}
	}

	accepts("edit_file", args{"path": "full", "old_str": "first", "new_str": "third"})
	p.wantError("edit_file", args{"path": "full", "old_str": "first", "new_str": "second"}, "up to 10 MB")
	p.write("full", full+" ")
	p.wantError("edit_file", args{"path": "full", "old_str": "first", "new_str": ""}, "up to 10 MB")

	must(t, os.Truncate(p.path("a.eml"), 100<<20+1))
	p.wantError("read_file", args{"path": "a.eml"}, "limit of 100 MB")
}

func TestAChangeToAFileOfVeryManyLinesIsShownInFull(t *testing.T) {
	half := strings.Repeat("a\n", 110_000)
	p := newPlace(t, map[string]string{"a": half + "b\nc\n" + half + "end"})
	for want, change := range map[string][2]string{
		"@@ -110001,2 +110001,1 @@\n-b\n-c\n+bc\n":                               {"b\nc", "bc"},
		"@@ -110001,0 +110002,1 @@\n+new\n":                                      {"b\n", "b\nnew\n"},
		"@@ -220003,1 +220003,1 @@\n-end\n\\ No newline at end of file\n+ends\n": {"end", "ends\n"},
	} {
		action, err := p.prepare("edit_file", args{"path": "a", "old_str": change[0], "new_str": change[1]})
		if err != nil || !strings.HasSuffix(action.Diff, "/a\n"+want) {
			t.Errorf("got %.300q, %v; want %q", action.Diff, err, want)
		}
	}
}
