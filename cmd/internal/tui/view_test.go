package tui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

const sample = "# Title\n\nSome **bold** `code`, a [link](https://example.com) and List<T>.\n\n" +
	"1. first\n2. second\n   - inner\n\n> quoted\n\n```go\nif a && b {\n\n\treturn\n}\n```\n\n| a | b |\n|---|---|\n| 一 | two |\n\nThe end, \\*plain\\*."

func TestMarkdownStreamsIntoWhatItEndsAs(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.do(tea.WindowSizeMsg{Width: 80, Height: 30})
	for i := range sample + " " {
		s.show(backend.Item{ID: "a", Kind: backend.Agent, Text: sample[:i], Working: true})
	}
	streamed := s.screen()
	s.show(backend.Item{ID: "a", Kind: backend.Agent, Text: sample})
	s.sees(streamed, "● Title", "Some bold code, a link (https://example.com) and List<T>.", "2. second\n     • inner", "│ quoted", "      return", "一 │ two", "*plain*")
	s.show(backend.Item{ID: "a", Kind: backend.Gone})
	s.sees("!Title")
}

func TestToolOutputIsFolded(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.set(backend.Status{Busy: true})
	s.show(backend.Item{ID: "t", Kind: backend.Tool, Title: "Running make", Working: true})
	s.sees("⠋ Running make")
	s.do(tick{})
	s.sees("⠙ Running make")
	s.show(backend.Item{ID: "t", Kind: backend.Tool, Title: "Running make", Text: "a\nb\nc\nd\nlast\n", Failed: true})
	s.sees("✗ Running make", "│ c", "2 more lines", "!last")
	s.press("{ctrl+o}")
	s.sees("│ last", "!more lines")
}

func TestTheStatusLine(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.set(backend.Status{Model: "big-1", Mode: "plan", Cost: "$0.02", Tokens: 50_000, Window: 200_000, Dir: strings.Repeat("/far", 30) + "/app"})
	s.sees("plan · big-1 · 25% of 200k · $0.02", "/far/app")
}

func TestColoursFollowTheTerminalAndTheTheme(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.show(backend.Item{Kind: backend.Agent, Text: "hello"})
	s.do(tea.BackgroundColorMsg{Color: lipgloss.Color("#ffffff")})
	for theme, want := range map[string]Palette{"": onLight, "unheard of": onLight, "dark": onDark, "cyberpunk": themes["cyberpunk"][1]} {
		if s.set(backend.Status{Theme: theme}); !strings.Contains(s.View().Content, want.accent("● ")) {
			t.Errorf("theme %q is drawn as %q", theme, s.View().Content)
		}
	}
}

func TestControlSequencesAreShownAsText(t *testing.T) {
	const hostile = "a\x1b[8m\x1b]52;c;eA==\a\r\u009b\u202e &#27;[8m"
	choices := []slash.Choice{{Label: hostile, Detail: hostile}}
	events := []backend.Event{
		{Status: &backend.Status{Model: hostile, Mode: hostile, Dir: hostile, Cost: hostile}},
		{Picker: &slash.Picker{Title: hostile, Choices: choices}},
		{Item: &backend.Item{Kind: backend.Request, Text: hostile, Diff: hostile, Choices: choices}},
	}
	for kind := range backend.Gone {
		events = append(events, backend.Event{Item: &backend.Item{Kind: kind, Title: hostile, Text: hostile, Diff: hostile}})
	}
	styles := regexp.MustCompile(`\x1b\[(0|1|(1;)?38;2;[\d;]+)?m`)
	for _, e := range events {
		s := newFakeConversation(t, Options{Markdown: func(text string, _ int, _ Palette) string { return "\x1b[2J" + text }})
		s.do(eventBatch{events: []backend.Event{e}})
		s.sees("a<U+001B>[8m")
		s.do(tea.PasteMsg{Content: hostile})
		rest := styles.ReplaceAllString(s.View().Content, "")
		if strings.ContainsFunc(rest, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }) {
			t.Errorf("a control character got through: %q", rest)
		}
	}
}

func long(t testing.TB, o Options) *fakeConversation {
	s, items := newFakeConversation(t, o), make([]backend.Item, 10_000)
	for i := range items {
		items[i] = backend.Item{ID: fmt.Sprint(i), Kind: backend.Agent, Text: fmt.Sprintf("Answer %d.", i)}
	}
	s.show(items...)
	return s
}

func TestOnlyWhatIsOnScreenIsRendered(t *testing.T) {
	rendered := 0
	s := long(t, Options{Markdown: func(text string, _ int, _ Palette) string { rendered++; return text }})
	s.press("typing")
	s.do(tea.WindowSizeMsg{Width: 60, Height: 24})
	if s.sees("Answer 9999."); rendered > 24 {
		t.Errorf("%d items were rendered for two screens", rendered)
	}
}

func TestScrollingBackHoldsThePlace(t *testing.T) {
	s := long(t, Options{})
	s.press("{pgup}")
	before := s.screen()
	s.show(backend.Item{Kind: backend.Agent, Text: "Newest."})
	s.sees(before, "scrolled back", "Answer 9985.")
	s.press("{pgdown}{pgdown}")
	s.sees("Newest.", "!scrolled back")
	s.press("{ctrl+home}{pgup}")
	s.sees("Answer 0.")
	s.do(eventBatch{events: []backend.Event{{Clear: true}}})
	s.sees("!Answer")
}

func TestTheScreenAlwaysFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := strings.Split("a|你|👍🏽| |/|?|d|c|i|w|x|p|b|e|t|u|$|2|{esc}|{esc}|{enter}|{ctrl+j}|{up}|{down}|{pgup}|{pgdown}|{ctrl+o}|{ctrl+w}|{tab}|{backspace}", "|")
	s := newFakeConversation(t, Options{})
	for range 1500 {
		switch n := random.IntN(30); n {
		case 0:
			s.do(tea.WindowSizeMsg{Width: 1 + random.IntN(90), Height: 1 + random.IntN(30)})
		case 1, 2:
			item := request(fmt.Sprint(random.IntN(6)))
			item.Kind, item.Working = backend.Kind(random.IntN(6)), n == 1
			item.Text, item.Diff = sample[random.IntN(len(sample)):], strings.Repeat("+宽", 50)
			s.show(item)
			s.wait()
		case 3:
			s.set(backend.Status{Vim: random.IntN(3) > 0, Busy: random.IntN(2) > 0, Dir: "/宽宽宽宽宽宽宽宽宽宽宽宽"})
		default:
			s.press(keys[random.IntN(len(keys))])
		}
		lines := strings.Split(s.screen(), "\n")
		for _, line := range lines {
			if len(lines) != s.height || ansi.StringWidth(line) > s.width {
				t.Fatalf("this is not %d×%d:\n%s", s.width, s.height, s.screen())
			}
		}
	}
}

func BenchmarkAKeyInALongConversation(b *testing.B) {
	s := long(b, Options{})
	for b.Loop() {
		s.press("{left}")
	}
}
