package highlight

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
)

var dark = tui.Palette{Dark: true, Accent: "#b79cff", Code: "#7dcfe8"}

func TestCodeIsHighlightedForTheBackground(t *testing.T) {
	const code, source = "if a && b < c {", "```go\nif a && b < c {\n```"
	onDark, onLight := Render(source, 40, dark), Render(source, 40, tui.Palette{Code: "#0a6580"})
	if ansi.Strip(onDark) != code || ansi.Strip(onLight) != code || onDark == onLight {
		t.Errorf("dark %q, light %q", onDark, onLight)
	}
}

func TestTextIsNeitherLostNorMadeIntoControls(t *testing.T) {
	for source, want := range map[string]string{
		"A List<T> in a <div>":              "A List<T> in a <div>",
		"<!-- hidden -->":                   "<!-- hidden -->",
		"&#27;[8m and `&#x1b;[8m`":          "&#27;[8m and &#x1b;[8m",
		"| a |\n|---|\n| &#27;[8m |":        "&#27;[8m",
		"- a\n\n  ```\n  &#27;[8m\n  ```\n": "&#27;[8m",
		"[see](https://example.com/?a&b)":   "https://example.com/?a&b",
	} {
		if got := ansi.Strip(Render(source, 60, dark)); !strings.Contains(got, want) {
			t.Errorf("%q became %q", source, got)
		}
	}
}
