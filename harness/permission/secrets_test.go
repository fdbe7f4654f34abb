package permission

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func put(t testing.TB, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestSecretFilesAreKnownByNameOrContent(t *testing.T) {
	body := strings.Repeat("QUJD", 16)
	begin := "-----BEGIN " + "PRIVATE KEY-----"
	secret := map[string]string{
		"server.pem":   "-----BEGIN CERTIFICATE-----\n" + body + "\n" + begin + "\r\n" + body,
		"account.json": `{"private_key": "` + begin + `\n` + body + `"}`, "deploy": begin + "\nProc-Type: 4,ENCRYPTED",
		"wg0.conf": "[Interface]\nPrivateKey = " + body[:43] + "=", "a/.npmrc": "//registry.test/:_authToken=abc",
	}
	for name := range strings.FieldsSeq(`.env .ENV .env.local .env.production.local .env~ .env.bak prod.env .envrc .dev.vars .bash_history
		.zsh_history .python_history .node_repl_history .psql_history .Rhistory fish_history cert.p12 secrets.yaml prod.tfvars terraform.tfstate.backup`) {
		secret[name] = "a"
	}
	open := map[string]string{
		"cert.pem": "-----BEGIN CERTIFICATE-----\n" + body, "parse.go": `const start = "` + begin + `\n"`,
		"b/.npmrc": "//registry.test/:_authToken=${NPM_TOKEN}",
	}
	for name := range strings.FieldsSeq(`.env.example .env.sample .env.template .env.local.example .env.dist example.env env.go environment.md
		history.md HISTORY secrets.example.yaml secrets.go talk.key venv/.env/pyvenv.cfg`) {
		open[name] = "a"
	}
	home := tree(t, "work/plain -> prod.env", "work/c/.env -> ../env.go")
	resolve := Policy{Home: home}.Resolver(home + "/work")
	for want, files := range map[error]map[string]string{ErrSecret: secret, nil: open} {
		for name, content := range files {
			put(t, home+"/work/"+name, content)
			if _, err := resolve(name); !errors.Is(err, want) {
				t.Errorf("%s gave %v, want %v", name, err, want)
			}
		}
	}
	for name, want := range map[string]error{"plain": ErrSecret, "c/.env": ErrSecret, "venv/.env": nil, "new/.env": nil} {
		if _, err := resolve(name); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", name, err, want)
		}
	}
}

func TestACommandThatReadsASecretFileAsksEachTime(t *testing.T) {
	p := Policy{Home: tree(t, ".bash_history", "work/app/.env", "work/.env.example", "work/src/a.go", "work/link -> app/.env")}
	reading := []string{
		"cat app/.env", "cat ~/.bash_history", "cd app && head .env", "cat link", "cat app/.e*", "sort < app/.env", "sh -c 'cat app/.env'", "cp app/.env a",
		"grep -r a", "grep -rn a .", "grep -R a src app", "grep -r a *", "grep --recursive -A 3 a", "egrep -r a ~", "rg a", "cd app && rg -e a",
		"grep -r --include='.*' a", "grep -r --exclude=b --include='*.go' a",
	}
	for _, p.Rules = range []Rules{{Mode: Default}, {AllowedTools: []string{"bash"}}} {
		for _, line := range reading {
			if v := checkLine(p, line); v.Effect != Ask || len(v.Secrets) == 0 || len(v.Needs) > 0 {
				t.Errorf("%q under %v: %+v", line, p.Rules, v)
			}
		}
		for _, line := range []string{
			"cat .env.example", "ls -l app/.env", "wc -l app/.env", "find . -name .env", "du", "rg --files", "grep -r a src", "grep a src/a.go",
			"grep -rn --include='*.go' a .", "grep -r --exclude-dir=app --include=.env a",
		} {
			if v := checkLine(p, line); v.Effect != Allow {
				t.Errorf("%q under %v: %+v", line, p.Rules, v)
			}
		}
	}
	for mode, want := range map[Mode]Effect{Plan: Ask, FullAuto: Allow} {
		if p.Rules = (Rules{Mode: mode}); checkLine(p, reading[0]).Effect != want {
			t.Errorf("in mode %s: %+v", mode, checkLine(p, reading[0]))
		}
	}
	p.Mode, p.Supervised = FullAuto, true
	if v := p.WithSecrets(Verdict{Effect: Allow}, []string{".env"}); v.Effect != Ask || !v.Host {
		t.Errorf("a member's read is not put to the owner: %+v", v)
	}
}

func TestGitAsksBeforeItShowsATrackedSecretFile(t *testing.T) {
	wantReads(t, repository(t, "touch .env; git add .env"), []string{"git status", "git log"}, []string{"git diff", "git show"})
}

func archive(t testing.TB, member string) string {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	if _, err := w.Create(member); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestABackupIsClosedWhateverItsName(t *testing.T) {
	home := tree(t, "work/link -> ../holiday.jpg")
	p := Policy{Home: home, BackupList: home + "/list"}
	backups := []string{home + "/far/away/b.zip", home + "/holiday.jpg", home + "/work/a/copy"}
	for _, path := range backups {
		put(t, path, archive(t, "ohmo.db"))
	}
	put(t, home+"/work/other.zip", archive(t, "ohmo.db.txt"))
	put(t, p.BackupList, backups[0]+"\x00"+home+"/work/other.zip\x00"+home+"/gone\x00")
	wantPaths(t, p, []string{"other.zip"}, []string{"~/holiday.jpg", "a/copy", "link"})
	wantLines(t, p, "backup", []string{"unzip other.zip"}, []string{"unzip -p ~/holiday.jpg", "cp a/* b"})
	hidden, _ := p.ClosedPaths(home+"/work", home+"/work")
	if hidden = slices.DeleteFunc(hidden, func(path string) bool { return !strings.HasPrefix(path, home) }); !slices.Equal(hidden, backups) {
		t.Errorf("a sandbox would hide %q", hidden)
	}
}

func BenchmarkLookingForBackupsBeforeACommand(b *testing.B) {
	p := Policy{Home: tree(b)}
	for i := range 2 * maxBackupCandidates {
		put(b, p.Home+"/work/"+strings.Repeat("a", 1+i/100)+"/"+strings.Repeat("b", 1+i%100), strings.Repeat("c", 100))
	}
	for b.Loop() {
		p.backups(p.Home + "/work")
	}
}
