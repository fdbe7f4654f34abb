package qrcode

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestACodeBeginsWithItsMarginAndTwoFinderPatterns(t *testing.T) {
	drawing, columns, err := Terminal("ohmo")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(ansi.Strip(drawing), "\n")
	if columns != 25 || len(lines) != 14 || lines[0] != strings.Repeat(" ", columns) {
		t.Fatalf("%d columns:\n%s", columns, drawing)
	}
	for i, finder := range []string{"█▀▀▀▀▀█", "█ ███ █", "█ ▀▀▀ █", "▀▀▀▀▀▀▀"} {
		if !strings.HasPrefix(lines[i+1], "  "+finder+" ") || !strings.HasSuffix(lines[i+1], " "+finder+"  ") {
			t.Errorf("line %d is %q", i+1, lines[i+1])
		}
	}
}
