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
	code, err := encode(text)
	if err != nil {
		return "", 0, err
	}
	blocks, area := []rune(" ▀▄█"), code.Bounds().Inset(-margin)
	var b strings.Builder
	for y := area.Min.Y; y < area.Max.Y; y += 2 {
		b.WriteString("\x1b[38;5;16;48;5;231m")
		for x := area.Min.X; x < area.Max.X; x++ {
			b.WriteRune(blocks[dark(code, x, y)+2*dark(code, x, y+1)])
		}
		b.WriteString("\x1b[0m\n")
	}
	return b.String(), area.Dx(), nil
}

// Rows returns text as a QR code with its margin: a row for each line, with 1 for a dark module and 0 for a light one.
func Rows(text string) (rows []string, _ error) {
	code, err := encode(text)
	if err != nil {
		return nil, err
	}
	area := code.Bounds().Inset(-margin)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		var row []byte
		for x := area.Min.X; x < area.Max.X; x++ {
			row = append(row, "01"[dark(code, x, y)])
		}
		rows = append(rows, string(row))
	}
	return rows, nil
}

// encode uses the least error correction, since a screen is not smudged. That gives the smallest code.
func encode(text string) (image.Image, error) { return qr.Encode(text, qr.L, qr.Auto) }

func dark(code image.Image, x, y int) int {
	if image.Pt(x, y).In(code.Bounds()) && color.GrayModel.Convert(code.At(x, y)) == (color.Gray{}) {
		return 1
	}
	return 0
}
