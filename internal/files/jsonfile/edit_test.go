package jsonfile_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func TestAnEditKeepsEverythingElse(t *testing.T) {
	t.Setenv("CHAT_TOKEN", "hunter22")
	const before = `// mine
{
    "zebra": [1,2], /* unknown */
    "Turns": 1,
    "token": "${CHAT_TOKEN}",
    "rules": ["${SAMPLE_IS_UNSET}"] // last
}
`
	const after = `// mine
{
    "zebra": [1,2], /* unknown */
    "Turns": 9,
    "token": "${CHAT_TOKEN}",
    "rules": ["${SAMPLE_IS_UNSET}"], // last
    "hosts": {
        "gpt-4.1": {
            "url": "https://example.com"
        }
    },
    "ids": ["1", "2"],
    "quiet": true
}
`
	savedtest.CheckEdit(t, "f.json", before, after, func(path string) error {
		err := errors.Join(os.Chmod(path, 0o644), jsonfile.Set[sample](path, map[string]string{"turns": "9", "quiet": "on", "ids": "1, 2", "hosts.gpt-4.1.url": "https://example.com/"}))
		if info, _ := os.Stat(path); info.Mode() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("mode = %v", info.Mode())
		}
		return err
	})
}

func TestARefusedEditLeavesTheFileAlone(t *testing.T) {
	for _, tc := range []struct{ content, key, value, want string }{
		{`{"turns": 1`, "quiet", "true", "not valid JSON"},
		{`{"turns": "many"}`, "quiet", "true", "turns: must be"},
		{`{"hosts": 3}`, "hosts.a.url", "http://a", "hosts: must be an object"},
		{`{}`, "turns", "many", "turns: must be"},
		{`{}`, "hosts", `{"a": {"url": "nowhere"}}`, "hosts.a.url: must be"},
		{`{}`, "token", "[redacted]", "hidden secret"},
		{`{}`, "hosts.a.uri", "http://a", "unknown key"},
	} {
		path := write(t, tc.content)
		err := jsonfile.Set[sample](path, map[string]string{tc.key: tc.value})
		if got, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), tc.want) || string(got) != tc.content {
			t.Errorf("%+v: error %v, file %s", tc, err, got)
		}
	}
}

func TestEditorsAtTheSameTimeLoseNothing(t *testing.T) {
	path := write(t, "")
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			if err := jsonfile.Set[sample](path, map[string]string{fmt.Sprintf("hosts.h%d.url", i): "http://a"}); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	if got, _ := os.ReadFile(path); strings.Count(string(got), "http://a") != 8 {
		t.Errorf("got:\n%s", got)
	}
}

func TestGetMasksSecretsAndShowsReferences(t *testing.T) {
	path := write(t, `{"token": "hunter22", "turns": 3, "theme": {"api_key": "${KEY}", "password": 12345678, "url": "http://me:hunter%322@a"}}`)
	for key, want := range map[string]string{
		"token": "[redacted]", "turns": "3", "quiet": "",
		"theme": "{\n  \"api_key\": \"${KEY}\",\n  \"password\": \"[redacted]\",\n  \"url\": \"http://me:[redacted]@a\"\n}",
	} {
		if got, err := jsonfile.Get[sample](path, key); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", key, got, err, want)
		}
	}
}

func FuzzAnEditedFileStillReads(f *testing.F) {
	for _, seed := range []string{"", "{}", `{"a":1,}`, "{\"a\":1 // c\n}", "{/* c */}", `{"hosts":null}`, `{"a"`, "\xff\xfe{\x00}\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		path := write(t, content)
		if jsonfile.Set[sample](path, map[string]string{"hosts.a.url": "http://a"}) != nil {
			if got, _ := os.ReadFile(path); string(got) != content {
				t.Fatalf("a refused edit changed the file to %q", got)
			}
		} else if got, err := jsonfile.Get[sample](path, "hosts.a.url"); got != "http://a" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
