package jsonfile_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

type sample struct {
	Token string        `json:"token"`
	Mode  string        `json:"mode" oneof:"plan,full_auto" env:"SAMPLE_MODE"`
	Quiet bool          `json:"quiet"`
	Turns int           `json:"turns"`
	IDs   []string      `json:"ids" split:"comma"`
	Rules []string      `json:"rules"`
	Theme jsonfile.Idle `json:"theme"`
	Hosts map[string]struct {
		URL jsonfile.URL `json:"url"`
	} `json:"hosts"`
}

func write(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.json")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, content string) *jsonfile.File {
	t.Helper()
	f, err := jsonfile.Read(write(t, content))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFilesDecodeAlikeHoweverTheyAreTyped(t *testing.T) {
	t.Setenv("SAMPLE_TAIL", "bc")
	want := sample{Token: "abc", Mode: "full_auto", Quiet: true, Turns: 7, IDs: []string{"9007199254740993", "b"}}
	for _, content := range []string{
		`{"token":"abc","mode":"full_auto","quiet":true,"ids":["9007199254740993","b"]}`,
		"\ufeff{\r\n// note\r\n\"Token\":\" abc \",\"mode\":\"Full-Auto\",\"quiet\":\"YES\",\"ids\":[9007199254740993,null,\"b\",],} // end",
		"```json\n" + `{"token":"\u200babc\u00a0","mode":"ｆｕｌｌ＿ａｕｔｏ。","quiet":"Yes.","turns":"７","ids":["９007199254740993，“b”"]}` + "\n```\n",
		`{"token":"abc","token":"abc","mode":"“full auto”","quiet":true,"turns":7.0,"ids":[9007199254740993.0,"b"],"_":"` + strings.Repeat("[", 200) + `"}`,
		`{"token":"a${SAMPLE_TAIL}","mode":"full_auto","quiet":1,"turns":null,"ids":"9007199254740993, b","_note":"x"}`,
	} {
		got := sample{Turns: 7}
		if report := read(t, content).Decode(&got); !reflect.DeepEqual(got, want) || len(report.Warnings()) > 0 {
			t.Errorf("%s\ngot %+v, warnings %q", content, got, report.Warnings())
		}
	}
}

func TestErrorsNameFileLineAndKeyButNoSecret(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"token\": hunter22\n}":                       `f.json:2: not valid JSON after the key "token": put keys and text in straight double quotes`,
		"{\n\"token\": \"hunter22\n, \"quiet\": true}":    `f.json:2: not valid JSON after the key "token": close the quotes`,
		"{\"token\": \"hunter22\"\n\"quiet\": true}":      `f.json:2: not valid JSON after the key "token": a comma`,
		"{\n\"token\": \"hunter22\"":                      `f.json:2: not valid JSON after the key "token": the file ends too early`,
		`["hunter22"]`:                                    "f.json:1: the file must hold one object",
		"{\n\"token\": \"hunter22\xe9\"}":                 "f.json: line 2 is not UTF-8",
		"{\n\"token\": “hunter22”}":                       `f.json:2: not valid JSON after the key "token": “ is a curly quote`,
		`{"token"："hunter22"}`:                            "： is full-width; type : in its place",
		`{"token": "hunter22"，"turns": 1}`:                "， is full-width",
		"{\n\u00a0\"token\": \"hunter22\"}":               "f.json:2: not valid JSON: there is an unusual space here, U+00A0",
		"```json\n{}\n```\nHope this helps!":              "remove the lines of ```",
		"```json\n{\n\"turns\": \"x\"}\n```":              "f.json:3: turns: must be",
		`{"ids": [1.2345678901234568e+17]}`:               "ids: has a number with an exponent",
		`{"token": "C:\temp\new"}`:                        "token: has a Windows path with single backslashes",
		`{"x": [` + strings.Repeat("[],", 500_000):        "f.json:1: there may be at most 1000000 keys",
		`{"x": ` + strings.Repeat("[", 101):               "f.json:1: brackets may nest at most 100 deep",
		"{\n\n\"quiet\": \"hunter22\"}":                   "f.json:3: quiet: must be true or false",
		`{"token": ["hunter22"]}`:                         "f.json:1: token: must be a single value",
		`{"turns": -1}`:                                   "turns: must be a whole number above 0",
		`{"mode": "pln"}`:                                 `mode: must be one of plan, full_auto; did you mean "plan"?`,
		`{"hosts": {"a": {"url": "u:hunter22@x"}}}`:       "hosts.a.url: must be a URL",
		"{\"token\": \"a\",\n\"TOKEN\": \"hunter22\"}":    "f.json:2: TOKEN: appears twice",
		"{\"ids\": [\n\"hunter22${SAMPLE_IS_UNSET}\"\n]}": "f.json:2: ids: the environment variable SAMPLE_IS_UNSET is not set",
	} {
		f, err := jsonfile.Read(write(t, content))
		if err == nil {
			err = f.Decode(new(sample)).Err()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestAFaultInAnUnusedPartIsOnlyAWarning(t *testing.T) {
	report := read(t, `{"hosts": {"a": {"url": "${SAMPLE_IS_UNSET}"}}, "qiuet": true, "theme": "dark"}`).Decode(new(sample))
	if err := report.Err(jsonfile.Key{"hosts", "a"}); err != nil {
		t.Error(err)
	}
	for _, want := range []string{"SAMPLE_IS_UNSET", `did you mean "quiet"?`, "does not use theme"} {
		if got := strings.Join(report.Warnings(), "\n"); !strings.Contains(got, want) {
			t.Errorf("warnings lack %q:\n%s", want, got)
		}
	}
}

func TestTheEnvironmentBeatsTheFileAndIsNamedWhenWrong(t *testing.T) {
	f := read(t, `{"mode": "${SAMPLE_IS_UNSET}", "token": "$${HOME}"}`)
	t.Setenv("SAMPLE_MODE", "plan")
	var got sample
	if err := f.Decode(&got).Err(); err != nil || got.Mode != "plan" || got.Token != "${HOME}" {
		t.Errorf("got %+v, %v", got, err)
	}
	t.Setenv("SAMPLE_MODE", "other")
	if err := f.Decode(&got).Err(); err == nil || !strings.HasPrefix(err.Error(), "SAMPLE_MODE: must be") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsAreFoundUnderAnyKey(t *testing.T) {
	t.Setenv("SAMPLE_SECRET", "from-env")
	got := read(t, `{"x": {"app_secret": "${SAMPLE_SECRET}", "tokne": "misspelt", "proxy": "me:in-proxy@host:80",
		"headers": {"Authorization": "Bearer in-header"}, "max_tokens": "100", "url": "https://example.com"}}`).Secrets()
	if want := []string{"from-env", "misspelt", "in-proxy", "in-header"}; !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnotherProgramsJSONIsReadAsLooselyAndLeftAsWritten(t *testing.T) {
	type entry struct {
		Version string            `json:"version"`
		Args    []string          `json:"args" exact:"true"`
		Env     map[string]string `json:"env"`
		More    json.RawMessage   `json:"moreThings"`
	}
	var got entry
	err := jsonfile.Unmarshal([]byte(`{"Version": 1.10, "args": ["", " ${X}", 80], "morethings": [1, {}], "other": 1,
		"env": {"_JAVA_OPTIONS": "-x", "_comment": "y", "http_proxy": "a", "HTTP_PROXY": "b", "PORT": 80}}`), &got)
	want := entry{"1.10", []string{"", " ${X}", "80"}, map[string]string{"_JAVA_OPTIONS": "-x", "http_proxy": "a", "HTTP_PROXY": "b", "PORT": "80"}, []byte("[1,{}]")}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := jsonfile.Entries([]byte(`{"Hooks": {"stop": [1], "stop": [2]}}`), "hooks"); err == nil || !strings.Contains(err.Error(), `"stop" appears twice`) {
		t.Errorf("got %v", err)
	}
}

func FuzzStandardJSONMeansWhatItDoesElsewhere(f *testing.F) {
	for _, seed := range []string{`{"a": [1, "]\"//", {"b": null}]}`, "{/* [ */\"ids\": [1,], // {\n}", `{"token"："x"}`, `{"hosts": {"a": 1, "A": 2}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		var want, got map[string]any
		standard := utf8.ValidString(content) && json.Unmarshal([]byte(content), &want) == nil && want != nil
		file, err := jsonfile.Parse("f", content)
		if err != nil {
			if standard && strings.Count(content, "[")+strings.Count(content, "{") <= 100 || !strings.HasPrefix(err.Error(), "f:") {
				t.Fatalf("got %v", err)
			}
			return
		}
		_ = file.Decode(new(sample)).Warnings() // Whatever it finds, it must not panic.
		if !json.Valid(file.JSON()) || standard && (json.Unmarshal(file.JSON(), &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("it became %s", file.JSON())
		}
	})
}
