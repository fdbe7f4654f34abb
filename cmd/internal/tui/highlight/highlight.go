// Package highlight renders Markdown with highlighted code. It is apart from tui
// because its highlighter slows the start of every program that links it.
package highlight

import (
	"regexp"
	"strings"

	"charm.land/glamour/v2"
	style "charm.land/glamour/v2/ansi"
	"charm.land/glamour/v2/styles"
	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
)

// maxWidth keeps prose easy to read, and tables, which fill the width, together.
const maxWidth = 120

// padding is what glamour fills each line with.
var padding = regexp.MustCompile("(?: |\x1b\\[[0-9;]*m)+$")

// Render draws Markdown at a width. It is meant for the Markdown field of [tui.Options].
func Render(text string, width int, p tui.Palette) string {
	r, err := glamour.NewTermRenderer(glamour.WithStyles(styleOf(p)), glamour.WithWordWrap(min(width, maxWidth)), glamour.WithPreservedNewLines())
	if err != nil {
		return text
	}
	out, err := r.Render(protect(text))
	if err != nil {
		return text
	}
	var lines []string
	for line := range strings.SplitSeq(reveal.Replace(out), "\n") {
		if line = padding.ReplaceAllString(line, ""); line != "" {
			line += ansi.ResetStyle
		}
		lines = append(lines, line)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

func styleOf(p tui.Palette) style.StyleConfig {
	s, code := styles.LightStyleConfig, "github"
	if p.Dark {
		s, code = styles.DarkStyleConfig, "github-dark"
	}
	in := func(colour string) style.StylePrimitive {
		if colour == "" {
			return style.StylePrimitive{}
		}
		return style.StylePrimitive{Color: &colour}
	}
	s.Document, s.H1, s.H2, s.H3, s.H6 = style.StyleBlock{}, style.StyleBlock{}, style.StyleBlock{}, style.StyleBlock{}, style.StyleBlock{}
	s.Heading.Color = in(p.Accent).Color
	s.Code = style.StyleBlock{StylePrimitive: in(p.Code)}
	s.Link, s.LinkText, s.Image = in(p.Faint), in(p.Code), in(p.Faint)
	// Glamour's own colours for code are registered once, so could not follow a change of theme.
	s.CodeBlock = style.StyleCodeBlock{Theme: code}
	if p.Code == "" {
		s.CodeBlock.Theme = ""
	}
	return s
}
