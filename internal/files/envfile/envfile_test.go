package envfile_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadTakesWhatEditorsAndHabitsWrite(t *testing.T) {
	got, err := envfile.Read(write(t, filepath.Join(t.TempDir(), "env"),
		"\uFEFFA=1 # one\r\n\r\n  # note\r\nexport B = 'C:\\x $y' # two\r\nC=\"a\\nb\"\r\nD=\r\nE=a#b=c\r\nF= # none"))
	if want := map[string]string{"A": "1", "B": `C:\x $y`, "C": "a\nb", "D": "", "E": "a#b=c", "F": ""}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABadLineIsNamedWithoutItsValueAndNotOverwritten(t *testing.T) {
	for _, line := range []string{"hunter2", "B='hunter2", `B="hunter2`, `B="C:\Users\hunter2"`, "B='hunter2' x", "B C=hunter2", "B＝hunter2", "A=hunter2"} {
		path := write(t, filepath.Join(t.TempDir(), "env"), "A=1\n"+line)
		if err := envfile.Update(path, map[string]string{"A": "2"}); err == nil || !strings.Contains(err.Error(), "env:2: ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestUpdateKeepsTheRestAndAnyValue(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "env"), "# mine\nA=old\nKEPT='x' # why")
	want := map[string]string{"A": "new", "B": " it's \"$x\" # \\ \n 好 \xff"}
	if err := envfile.Update(path, want); err != nil {
		t.Fatal(err)
	}
	want["KEPT"] = "x"
	text, _ := os.ReadFile(path)
	if got, err := envfile.Read(path); err != nil || !maps.Equal(got, want) || !strings.HasPrefix(string(text), "# mine\nA=new\nKEPT='x' # why\n") {
		t.Errorf("got %q, %v from:\n%s", got, err, text)
	}
}

func TestLoadFillsGapsAndFollowsTheFile(t *testing.T) {
	for name, value := range map[string]string{"T_SET": "shell", "T_BLANK": "", "T_GONE": ""} {
		t.Setenv(name, value)
	}
	path := filepath.Join(t.TempDir(), "env")
	for _, step := range [][2]string{
		{"T_SET=file\nT_BLANK=1\nT_GONE=1", "shell,1,1"},
		{"broken", "shell,1,1"},
		{"T_SET=file\nT_BLANK=2", "shell,2,"},
	} {
		err := envfile.Load(write(t, path, step[0]))
		if got := os.ExpandEnv("$T_SET,$T_BLANK,$T_GONE"); got != step[1] || (err != nil) != (step[0] == "broken") {
			t.Errorf("after %q: %s, %v", step[0], got, err)
		}
	}
	if env := envfile.Inherited(); slices.Contains(env, "T_BLANK=2") || !slices.Contains(env, "T_SET=shell") {
		t.Error("a child must inherit the shell's variables, and not the file's")
	}
}

func TestTheFileIsReadAndUpdatedHoweverItWasSaved(t *testing.T) {
	read := func(path string) (string, error) {
		variables, err := envfile.Read(path)
		return fmt.Sprint(variables), err
	}
	savedtest.CheckRead(t, "env", "A=café\nB=“a b”\nC=\u200bkey\u00a0\nA=café\n", "map[A:café B:a b C:key]", read)
	savedtest.CheckRead(t, "env", "```sh\nA=café\n```\n", "map[A:café]", read)
	savedtest.CheckEdit(t, "env", "# é\nA=1\n", "# é\nA=2\nB=3\n", func(path string) error {
		return envfile.Update(path, map[string]string{"A": "2", "B": "3"})
	})
}

func FuzzAnUpdateSetsItsValueAndKeepsTheOthers(f *testing.F) {
	f.Add("# c\nexport B = 'x' # y\r\nA=\"1\"", " it's “$x” #\n")
	f.Add("```\nB=“b”\n```", "")
	f.Fuzz(func(t *testing.T, content, value string) {
		path := savedtest.Write(t, "env", content)
		want, err := envfile.Read(path)
		if err != nil || strings.ContainsRune(value, 0) {
			return
		}
		want["A"] = value
		if err := envfile.Update(path, map[string]string{"A": value}); err != nil {
			t.Fatal(err)
		}
		if got, err := envfile.Read(path); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
