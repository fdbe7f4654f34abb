package builtin_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
)

// args is free-form, so that tests can send what a model might.
type args map[string]any

// place is a working folder in a temporary home, under the real rules.
type place struct {
	t     *testing.T
	env   tool.Env
	tools []tool.Tool
}

func newPlace(t *testing.T, files map[string]string) place {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir := filepath.Join(home, "work")
	must(t, os.Mkdir(dir, 0o755))
	policy := permission.Policy{Home: home, Closed: []string{dir + "/closed.txt"}}
	p := place{t, tool.Env{Dir: dir, Environ: []string{"HOME=" + home, "PATH=/usr/bin:/bin"}, Resolve: policy.Resolver(dir)}, builtin.Core()}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p place) path(name string) string { return filepath.Join(p.env.Dir, name) }

func (p place) write(name, text string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p place) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	must(p.t, err)
	return string(data)
}

func (p place) prepare(name string, a args) (tool.Action, error) {
	raw, err := json.Marshal(a)
	must(p.t, err)
	i := slices.IndexFunc(p.tools, func(t tool.Tool) bool { return t.Declaration().Name == name })
	return p.tools[i].Prepare(p.t.Context(), p.env, raw)
}

func (p place) run(ctx context.Context, name string, a args) (string, error) {
	action, err := p.prepare(name, a)
	if err != nil {
		return "", err
	}
	return action.Run(ctx)
}

func (p place) want(name string, a args, want string) {
	p.t.Helper()
	if got, err := p.run(p.t.Context(), name, a); err != nil || got != want {
		p.t.Errorf("%s %.200v gave %.500q, %v; want %.500q", name, a, got, err, want)
	}
}

func (p place) wantError(name string, a args, want string) {
	p.t.Helper()
	if got, err := p.run(p.t.Context(), name, a); err == nil || !strings.Contains(err.Error(), want) {
		p.t.Errorf("%s %.200v gave %.500q, %v; want an error with %q", name, a, got, err, want)
	}
}

func TestDeclarationsAreOrderedAndSmall(t *testing.T) {
	var names []string
	size := 0
	for _, core := range builtin.Core() {
		d := core.Declaration()
		names = append(names, d.Name)
		size += len(`{"type":"function","function":{"name":"","description":"","parameters":}},`) + len(d.Name) + len(d.Description) + len(d.Schema)
	}
	t.Logf("%d bytes", size)
	if got := strings.Join(names, " "); got != "bash read_file write_file edit_file glob grep ask_user_question" || size > 5500 {
		t.Errorf("%s take %d bytes", got, size)
	}
}

func TestArgumentsOutOfBoundsAreRefused(t *testing.T) {
	p := newPlace(t, nil)
	p.wantError("bash", args{"command": " "}, `"command" must not be empty`)
	p.wantError("bash", args{"command": "ls", "timeout_seconds": 601}, "from 1 to 600, not 601")
	p.wantError("bash", args{"command": "ls", "cwd": "nowhere"}, "no such folder")
	p.wantError("read_file", args{"path": "a", "limit": 0}, "from 1 to 2000, not 0")
	p.wantError("read_file", args{"path": "a", "offset": -1}, "negative")
	p.wantError("write_file", args{"path": "a"}, `"content" is required`)
	p.wantError("glob", args{"pattern": "[a"}, "not a valid glob")
	p.wantError("grep", args{"pattern": "(?=a)"}, "RE2")
	p.wantError("grep", args{"pattern": "a", "timeout_seconds": 121}, "from 1 to 120")
	p.wantError("ask_user_question", args{"question": "?", "choices": strings.Split("123456789", "")}, "at most 8")
	p.wantError("ask_user_question", args{"question": "?", "choices": []string{"a", " "}}, "choices[1]")
}

func TestAQuestionCarriesItsChoices(t *testing.T) {
	action, err := newPlace(t, nil).prepare("ask_user_question", args{"question": "Which day?", "choices": []string{"Mon", " Tue"}})
	must(t, err)
	if q := action.Question; q.Text != "Which day?" || !slices.Equal(q.Choices, []string{"Mon", "Tue"}) {
		t.Errorf("question = %+v", q)
	}
}

func TestNoToolOpensAClosedPath(t *testing.T) {
	p := newPlace(t, map[string]string{"closed.txt": "secret", "../.ssh/id": "secret"})
	must(t, os.Symlink("../.ssh", p.path("keys")))
	p.wantError("read_file", args{"path": "keys/id"}, "closed")
	p.wantError("write_file", args{"path": "keys/new", "content": "a"}, "closed")
	p.wantError("edit_file", args{"path": "closed.txt", "old_str": "secret", "new_str": "a"}, "closed")
	p.wantError("glob", args{"pattern": "~/.ssh/*"}, "closed")
	p.wantError("grep", args{"pattern": "secret", "root": "keys"}, "closed")
	p.wantError("bash", args{"command": "ls", "cwd": "keys"}, "closed")
}
