package tui

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

func TestWhatKeysSend(t *testing.T) {
	for keys, want := range map[string][]string{
		"  {enter}{esc}": nil,
		`a{ctrl+j}b{alt+enter}c{shift+enter}d\{enter}e{enter}`: {"a\nb\nc\nd\ne"},
		"one two{ctrl+w}{ctrl+a}{ctrl+y} {enter}":              {"two one"},
		"a👨‍👩‍👧é{left}{backspace}{enter}":                      {"aé"},
		"ab{ctrl+j}cd{up}!{enter}":                             {"ab!\ncd"},
		"a{enter}b{enter}c{up}{up}{enter}":                     {"a", "b", "a"},
		"a{enter}c{up}{down}{enter}":                           {"a", "c"},
		"a{enter}/clear{enter}{up}{up}{enter}":                 {"a", "/clear", "a"},
		"draft{ctrl+c}{ctrl+_}{enter}":                         {"draft"},
		"/m{down}{enter}":                                      {"/memory"},
		"/mo{tab}big{enter}":                                   {"/model big"},
		"/cr{enter}":                                           {"/cr"},
		"/etc/hosts{enter}":                                    {"/etc/hosts"},
		"{shift+tab}{ctrl+l}{ctrl+r}":                          {"/permissions", "/model", "/resume"},
		"??{enter}":                                            {"?"},
	} {
		t.Run(keys, func(t *testing.T) {
			s := newFakeConversation(t, Options{})
			s.press(keys)
			s.told(want...)
		})
	}
}

func TestATurnIsSteeredAndInterrupted(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.set(backend.Status{Busy: true})
	s.sees("Working…", "Type to steer")
	s.press("use pnpm{enter}/{esc}")
	s.told("use pnpm")
	s.press("{esc}")
	s.told("interrupted")
}

func TestAPasteIsSentWhole(t *testing.T) {
	s, long := newFakeConversation(t, Options{}), strings.Repeat("all:\r\n\tmake\r\n", 20)
	s.do(tea.PasteMsg{Content: "a\tb\r"})
	s.do(tea.PasteMsg{Content: long})
	s.sees("[paste 1: 40 lines]")
	s.told()
	s.press("why?{enter}")
	s.told("a\tb\n" + strings.ReplaceAll(long, "\r", "") + "why?")
}

func TestTheCursorFollowsWideCharacters(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.do(tea.WindowSizeMsg{Width: 13, Height: 24})
	s.press("你好世界你好世")
	if c := s.View().Cursor; c.X != 6 || strings.Split(s.screen(), "\n")[c.Y] != "  好世" {
		t.Errorf("the cursor is at %v on:\n%s", c.Position, s.screen())
	}
}

func TestHistoryOutlivesTheRunWithoutCommands(t *testing.T) {
	o := Options{HistoryFile: filepath.Join(t.TempDir(), "new", "history")}
	newFakeConversation(t, o).press("a{ctrl+j}b{enter}/login secret{enter}")
	s := newFakeConversation(t, o)
	s.press("{up}{enter}")
	s.told("a\nb")
	if info, err := os.Stat(o.HistoryFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestAPickerIsSearched(t *testing.T) {
	s := newFakeConversation(t, Options{})
	open := eventBatch{events: []backend.Event{{Picker: &slash.Picker{Title: "Choose", Current: "/m b", Choices: []slash.Choice{
		{Label: "alpha", Detail: "quick", Value: "/m a"}, {Label: "beta", Value: "/m b"},
	}}}}}
	s.press("draft")
	s.do(open)
	s.sees("❯ beta   (current)")
	s.press("zz{enter}")
	s.sees("Nothing matches")
	s.press("{ctrl+u}QUI{enter}")
	s.do(open)
	s.press("{esc}{enter}")
	s.told("/m a", "draft")
}

func TestFilesAreCompleted(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	for name, content := range map[string]string{"src/deep/main.go": "", "my notes.md": "", "ignored.log": "", ".gitignore": "*.log"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	try := func(log string) {
		s := newFakeConversation(t, Options{})
		s.press("see @")
		s.do(listFiles(dir))
		s.sees(log)
		s.press("sr{tab}mai{tab}and @notes{enter}me@m{enter}")
		s.told(`see @src/deep/main.go and @"my notes.md" me@m`)
	}
	try("ignored.log")
	if err := exec.Command("git", "init", "-q", dir).Run(); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the rest needs git:", err)
	}
	try("!ignored.log")
}

func TestVimMode(t *testing.T) {
	for keys, want := range map[string]string{
		"x": "one two.x\nthree fou", "bD": "one two.x\nthree ", "ggdw": "two.x\nthree four", "gg2dw": ".x\nthree four",
		"ggcwa": "a two.x\nthree four", "ggde": " two.x\nthree four", "dd": "one two.x", "ggddp": "three four\none two.x",
		"kI>": ">one two.x\nthree four", "ggA!": "one two.x!\nthree four", "Oa": "one two.x\na\nthree four", "ddu": "one two.x\nthree four",
		"ggdt.": ".x\nthree four", "ggf.r2": "one two2x\nthree four", "hciw五": "one two.x\nthree 五", "0xp": "one two.x\nhtree four",
		"ggdG": "", "gg$dw": "one two.\nthree four", "0yw$p": "one two.x\nthree fourthree ", "d{esc}zq": "one two.x\nthree four",
	} {
		s := newFakeConversation(t, Options{})
		s.set(backend.Status{Vim: true, Busy: true})
		s.press("one two.x{ctrl+j}three four{esc}")
		s.sees("NORMAL")
		if s.press(keys); s.editor.text != want {
			t.Errorf("%s made %q, want %q", keys, s.editor.text, want)
		}
		s.told()
	}
}
