package tui

import (
	"maps"
	"slices"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Palette is a theme's colours, as #rrggbb. An empty one is the terminal's own.
type Palette struct {
	// Dark says that they are for a dark background.
	Dark                                 bool
	Accent, Code, Faint, Good, Bad, Warn string
}

var (
	onDark  = Palette{true, "#b79cff", "#7dcfe8", "#949494", "#7fd48b", "#ff8089", "#e8c170"}
	onLight = Palette{false, "#6639ba", "#0a6580", "#6c6c6c", "#1a7f37", "#c21f2c", "#8a5c00"}

	// themes has each one's palettes for a dark terminal and for a light one.
	themes = map[string][2]Palette{
		"default": {onDark, onLight},
		"dark":    {onDark, onDark},
		"light":   {onLight, onLight},
		"minimal": {{Dark: true, Good: onDark.Good, Bad: onDark.Bad}, {Good: onLight.Good, Bad: onLight.Bad}},
		"cyberpunk": {
			{true, "#ff4fd8", "#00e5ff", "#8f86b3", "#39ff88", "#ff5470", "#ffe600"},
			{false, "#b3008f", "#006f80", "#6a6190", "#007a38", "#c9002b", "#7d6a00"},
		},
		"solarized": {
			{true, "#268bd2", "#2aa198", "#839496", "#859900", "#dc322f", "#b58900"},
			{false, "#268bd2", "#2aa198", "#657b83", "#859900", "#dc322f", "#b58900"},
		},
	}
)

// Themes returns the names that backend.Status.Theme may have. Any other is taken as "default".
func Themes() []string { return slices.Sorted(maps.Keys(themes)) }

// textStyle styles one line of text.
type textStyle func(string) string

func styleOf(colour string, s ansi.Style) textStyle {
	if colour != "" {
		s = s.ForegroundColor(lipgloss.Color(colour))
	}
	return s.Styled
}

// layout is everything outside an item that affects how it is drawn. A change invalidates the cached lines.
type layout struct {
	Palette
	width    int
	unfolded bool
}

func paletteOf(theme string, dark bool) Palette {
	pair, ok := themes[theme]
	if !ok {
		pair = themes["default"]
	}
	if dark {
		return pair[0]
	}
	return pair[1]
}

func plain(s string) string { return s }
func bold(s string) string  { return ansi.Style{}.Bold().Styled(s) }

func (p Palette) accent(s string) string { return styleOf(p.Accent, nil)(s) }
func (p Palette) strong(s string) string { return styleOf(p.Accent, ansi.Style{}.Bold())(s) }
func (p Palette) code(s string) string   { return styleOf(p.Code, nil)(s) }
func (p Palette) faint(s string) string  { return styleOf(p.Faint, nil)(s) }
func (p Palette) good(s string) string   { return styleOf(p.Good, nil)(s) }
func (p Palette) bad(s string) string    { return styleOf(p.Bad, nil)(s) }
func (p Palette) warn(s string) string   { return styleOf(p.Warn, nil)(s) }
