package platforms

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
)

func TestNoOtherSourceFileNamesAChatApp(t *testing.T) {
	allowed := []string{
		"channels", "internal/platforms/list.go", "configs",
		"gateway/internal/features/pythonimport", "internal/python", "internal/openclaw", "internal/testing",
	}
	// "lark" must not follow a letter, as it does in scalarKind.
	app := regexp.MustCompile(`(?i:` + strings.Join(Names(BuiltIn), "|") + `)|\blark|Lark|飞书`)
	repository, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains(allowed, name) || slices.Contains([]string{"testdata", "node_modules", ".git"}, entry.Name())):
			return fs.SkipDir
		case slices.Contains(allowed, name) || strings.HasSuffix(name, "_test.go") || !slices.Contains([]string{".go", ".js"}, path.Ext(name)):
			return nil
		}
		source, err := fs.ReadFile(repository, name)
		if checked++; app.Match(source) {
			t.Errorf("%s names %s; ask the platform's descriptor in its place", name, app.Find(source))
		}
		return err
	})
	if err != nil || checked < 100 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func TestEachDescriptorAgreesWithItsSettings(t *testing.T) {
	for _, p := range BuiltIn {
		if account, err := Set(nil).ParseAccount(p.Name + ":" + p.ExampleID); err != nil {
			t.Errorf("%s: the example gives %q, %v", p.Name, account, err)
		}
		// `ohmo gateway install` finds a platform's variables by this prefix.
		if _, variable := Key(p.NewSettings(), p.CredentialKey); !strings.HasPrefix(variable, strings.ToUpper(p.Name)+"_") {
			t.Errorf("%s: the credential's variable is %q", p.Name, variable)
		}
		if !slices.ContainsFunc(p.Setup.Questions, func(q channels.Question) bool { return q.Key == p.CredentialKey }) {
			t.Errorf("%s: the wizard does not ask for %s", p.Name, p.CredentialKey)
		}
	}
}

func TestParseAccount(t *testing.T) {
	for typed, want := range map[string]string{
		" Telegram: 7|mara":       "telegram:7",
		"slack:u01ab":             "slack:U01AB",
		"matrix:@me:example.test": "matrix:@me:example.test",
		"slack2:anyone":           "slack2:anyone",
		"slack:ursula":            "",
		"discrod:7":               "",
		"pigeon:*":                "",
		"pigeon:two words":        "",
		"group:pigeon:loft":       "",
		"@me:example.test":        "",
		"7":                       "",
	} {
		if got, err := Set(nil).ParseAccount(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v; want %q", typed, got, err, want)
		}
	}
}

type named struct {
	channels.Channel
	name string
}

func (n named) Name() string { return n.name }

func TestAGivenChannelNeedsAUsableName(t *testing.T) {
	for _, names := range [][]string{{""}, {"a:b"}, {"Pigeon"}, {"web"}, {"pigeon", "pigeon"}} {
		var given []channels.Channel
		for _, name := range names {
			given = append(given, named{name: name})
		}
		if _, err := Of(given); err == nil {
			t.Errorf("%q was accepted", names)
		}
	}
	if s, err := Of([]channels.Channel{named{name: "slack"}}); err != nil || s.Named("slack").CommandSign != "!" {
		t.Errorf("a channel with a built-in name did not get its platform: %v", err)
	}
}
