// Package qrcode draws QR codes.
package qrcode

import (
	"image"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// margin is the light border that scanners need, in modules.
const margin = 2

// Terminal draws text as a QR code, black on white whatever the terminal's theme, and returns the columns that it takes.
func Terminal(text string) (drawing string, columns int, err error) {
	// A screen is not smudged, so the least error correction serves, and gives the smallest code.
	code, err := qr.Encode(text, qr.L, qr.Auto)
	if err != nil {
		return "", 0, err
	}
	dark := func(x, y int) int {
		if image.Pt(x, y).In(code.Bounds()) && color.GrayModel.Convert(code.At(x, y)) == (color.Gray{}) {
			return 1
		}
		return 0
	}
	blocks, area := []rune(" ▀▄█"), code.Bounds().Inset(-margin)
	var b strings.Builder
	for y := area.Min.Y; y < area.Max.Y; y += 2 {
		b.WriteString("\x1b[38;5;16;48;5;231m")
		for x := area.Min.X; x < area.Max.X; x++ {
			b.WriteRune(blocks[dark(x, y)+2*dark(x, y+1)])
		}
		b.WriteString("\x1b[0m\n")
	}
	return b.String(), area.Dx(), nil
}
