package web

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

func TestEveryTextOfTheConsoleHasItsChinese(t *testing.T) {
	call := regexp.MustCompile(`\b(?:t|parts)\(("(?:[^"\\]|\\.)*")`)
	place := regexp.MustCompile(`\{\d\}`)
	places := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(place.FindAllString(text, -1))))
	}
	used, chinese := map[string]string{}, map[string]string{}
	err := fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "words.js" {
			return err
		}
		content, err := assets.ReadFile(name)
		if err != nil {
			return err
		}
		if path.Dir(name) == "assets/zh" {
			return json.Unmarshal(content, &chinese)
		}
		if path.Ext(name) == ".js" {
			for _, match := range call.FindAllSubmatch(content, -1) {
				text, err := strconv.Unquote(string(match[1]))
				if err != nil {
					return err
				}
				used[text] = name
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range slices.Sorted(maps.Keys(used)) {
		if translated, ok := chinese[text]; !ok {
			t.Errorf("%s: no Chinese for %q", used[text], text)
		} else if !slices.Equal(places(text), places(translated)) {
			t.Errorf("%q and %q take different values", text, translated)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(chinese)) {
		if used[text] == "" {
			t.Errorf("nothing shows %q", text)
		}
	}
}
