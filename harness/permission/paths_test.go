package permission

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tree makes a home folder. An entry is a file, a "folder/" or a "link -> target",
// in which "~" is that home.
func tree(t testing.TB, entries ...string) string {
	t.Helper()
	home := filepath.Join(realPath(t.TempDir()), "home [1]")
	for _, entry := range append(entries, "work/") {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(home, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case err != nil:
		case isLink:
			err = os.Symlink(strings.Replace(target, "~", home, 1), path)
		case strings.HasSuffix(name, "/"):
			err = os.MkdirAll(path, 0o755)
		default:
			err = os.WriteFile(path, nil, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func deny(patterns ...string) (rules Rules) {
	for _, pattern := range patterns {
		rules.PathRules = append(rules.PathRules, PathRule{Pattern: pattern, Allow: new(false)})
	}
	return rules
}

func wantPaths(t *testing.T, p Policy, open, closed []string) {
	t.Helper()
	resolve := p.Resolver(p.Home + "/work")
	for _, path := range open {
		if _, err := resolve(path); err != nil {
			t.Errorf("%s should be open: %v", path, err)
		}
	}
	for _, path := range closed {
		if got, err := resolve(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s should be refused by name, got %q, %v", path, got, err)
		}
	}
}

func TestPathsResolveAsTheSystemWould(t *testing.T) {
	home := tree(t, "deep/er/", "work/down -> ../deep/er", "work/dangling -> ~/deep/new.txt", "work/chain -> dangling")
	resolve := Policy{Home: home}.Resolver(home + "/work")
	for path, want := range map[string]string{
		".": "/work", "~": "", "~/a": "/a", "~a": "/work/~a", "new/file": "/work/new/file", home + "//work/./a": "/work/a",
		"down/x": "/deep/er/x", "down/../x": "/deep/x", "missing/../down/x": "/deep/er/x", "chain": "/deep/new.txt",
	} {
		if got, err := resolve(path); err != nil || got != home+want {
			t.Errorf("%s resolved to %q, %v; want %q", path, got, err, home+want)
		}
	}
}

func TestCredentialsAreClosedThroughLinksToo(t *testing.T) {
	home := tree(t, ".ssh/id", ".aws/cache/", "vault/key", ".ssh/outward -> ~/vault/key", "dotfiles/gpg/ring", ".gnupg -> dotfiles/gpg",
		"work/keys -> ../.ssh", "work/dangling -> ~/.ssh/authorized_keys", "work/cache -> ~/.aws/cache", "work/loop -> loop")
	wantPaths(t, Policy{Home: home},
		[]string{"~", "~/.sshx", "notes.ssh", "~/.aws/cache", ".npmrc", "~/dotfiles", "~/.claude/skills/a.md"},
		[]string{
			"~/.ssh", "~/.ssh/id", "../.ssh/id", "copy/.ssh/id", "keys/id", "keys/outward", "dangling", "cache/../credentials",
			"~/dotfiles/gpg/ring", "~/.netrc", "~/.npmrc", "~/.git-credentials", "~/.config/gh/hosts.yml", "~/.codex/auth.json",
			"~/.claude/.credentials.json", "~/.openharness/credentials.json", "~/.kube/config", "loop",
		})
}

func TestProcessSecretsAreSensitive(t *testing.T) {
	for key, want := range map[string]bool{
		"/proc/1/environ/": true, "/proc/7/task/8/environ/": true, "/proc/7/mem/": true, "/etc/shadow/": true,
		"/proc/meminfo/": false, "/proc/cmdline/": false, "/src/proc/a/environ/": false,
	} {
		if isSensitive(key, nil) != want {
			t.Errorf("%s: sensitive should be %v", key, want)
		}
	}
}

func TestClosedPathsAndRootsMaySitBehindLinks(t *testing.T) {
	home := tree(t, "volume/ohmo/gateway.json", "volume/ohmo/people/ann/", ".ohmo -> volume/ohmo", "volume/ohmo/people/ann/out -> ../bob")
	wantPaths(t, Policy{Home: home, Closed: []string{home + "/.ohmo/gateway.json", "~/.ohmo/logs", ""}},
		[]string{"~/.ohmo/soul.md", "~/.ohmo/logs.md", "a"},
		[]string{"~/.ohmo/gateway.json", "~/volume/ohmo/gateway.json", "~/volume/ohmo/logs/today"})
	wantPaths(t, Policy{Home: home, Roots: []string{home + "/.ohmo/people/ann"}, Closed: []string{"~/.ohmo/people/ann/private"}},
		[]string{"~/.ohmo/people/ann", "~/volume/ohmo/people/ann/new.md"},
		[]string{"a", "~/.ohmo/people/anna", "~/.ohmo/people/ann/..", "~/.ohmo/people/ann/out/user.md", "~/.ohmo/people/ann/private"})
}

func TestPathRules(t *testing.T) {
	home := tree(t, "disk/tax/", "tax -> disk/tax", "work/alias -> prod.env")
	rules := deny("~/tax/*", "*.env", "secrets/*", "~/diary", "~/[ab]?.txt", "*/odd[name", "")
	rules.PathRules = append(rules.PathRules, PathRule{Pattern: "*.md"}, PathRule{Pattern: "~/.ssh/*", Allow: new(true)})
	wantPaths(t, Policy{Home: home, Rules: rules},
		[]string{"a.md", "~/taxi", "prod.env.example", "nosecrets/a", "~/diary2", "~/c1.txt"},
		[]string{
			"~/tax", "~/tax/2024/a.pdf", "~/disk/tax/a", "x/prod.env", "alias", "app/secrets/a", "~/diary", "~/diary/may",
			"~/b1.txt", "odd[name", "~/.ssh/id", "~/tax/line\nbreak",
		})
}

func TestCaseIsIgnoredWhereTheFileSystemIgnoresIt(t *testing.T) {
	home := tree(t)
	p := Policy{Home: home, Closed: []string{"~/Caf\u00e9"}, Rules: deny("*.PEM")}
	for _, path := range []string{"~/.SSH/id", "~/.\u017fsh/id", "~/cafe\u0301/menu", "a.pem"} {
		if _, _, err := newPathRules(p, home, true).resolve(path); err == nil {
			t.Errorf("%s is open although case is ignored", path)
		}
		if _, _, err := newPathRules(p, home, false).resolve(path); err != nil {
			t.Errorf("where case counts: %v", err)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	home := tree(b, "work/src/pkg/a.go")
	resolve := Policy{Home: home, Rules: deny("*.env")}.Resolver(home + "/work")
	for b.Loop() {
		if _, err := resolve("src/pkg/a.go"); err != nil {
			b.Fatal(err)
		}
	}
}
