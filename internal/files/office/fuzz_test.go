package office

import (
	"bytes"
	"html"
	"strings"
	"testing"
)

// The parts are fuzzed unpacked, since a change to an archive's bytes only breaks its checksums.
func FuzzAnyPartGivesShortLines(f *testing.F) {
	f.Add(oneSheet, `<worksheet><row r="2"><c r="B2"><v>-1234.5</v></c><c t="s"><v>0</v></c></row></worksheet>`, `#,##0.0%;[<0]# ?/8;0.0E+0`, false)
	f.Add(oneSheet, `<worksheet><row><c><v>46095.5</v></c></row></worksheet>`, `[h]:mm:ss.00 d/m/yy AM/PM`, false)
	f.Add(`<document><tr><tc><tcPr><gridSpan val="2"/></tcPr><p><pPr><numPr><numId val="1"/></numPr></pPr><f><num/></f><drawing/><t>a</t></p></tc></tr></document>`,
		`<n><num numId="1"><lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl></num></n>`, "", false)
	f.Add(`<presentation><sldId r:id="sheet"/></presentation>`, `<sld><sp><ph type="title"/><p><r><t>a</t></r></p></sp></sld>`, "", false)
	f.Add(`<d><list><list-item><p>a<s c="2"/></p></list-item></list><spreadsheet><table-row><table-cell><p>1/2</p></table-cell></table-row></spreadsheet></d>`, "<a/>", "", true)
	f.Fuzz(func(t *testing.T, main, other, format string, open bool) {
		all := parts{
			"main.xml": main, "sheet.xml": other, "numbering.xml": other,
			"styles.xml": `<s><numFmts><numFmt numFmtId="200" formatCode="` + html.EscapeString(format) + `"/></numFmts><cellXfs><xf numFmtId="200"/></cellXfs></s>`,
		}
		if open {
			all = parts{"mimetype": "", "META-INF/manifest.xml": "<manifest/>", "content.xml": main, "styles.xml": other}
		}
		file, lines := pack(all), 0
		err := Read(t.Context(), bytes.NewReader(file), int64(len(file)), func(l Line) bool {
			if l.Text == "" || len(l.Text) > maxLine || strings.Contains(l.Text, "\n") {
				t.Errorf("a line is %.100q", l.Text)
			}
			lines++
			return lines < 100
		})
		if err != nil && !strings.HasPrefix(err.Error(), "it ") {
			t.Errorf("the error does not say what is wrong with the file: %v", err)
		}
	})
}
