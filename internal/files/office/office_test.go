package office

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readAll(ctx context.Context, file []byte) (string, error) {
	var text strings.Builder
	err := Read(ctx, bytes.NewReader(file), int64(len(file)), func(l Line) bool {
		text.WriteString(l.Text + "\n")
		return true
	})
	return text.String(), err
}

func sample(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestWhatLibreOfficeWritesIsReadAsItIsShown(t *testing.T) {
	for _, name := range strings.Fields("lease.docx lease.odt accounts.xlsx accounts.ods talk.pptx talk.odp") {
		if got, err := readAll(t.Context(), sample(t, name)); err != nil || got != string(sample(t, name+".txt")) {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

type parts map[string]string

func related(kindsAndTargets ...string) string {
	all := ""
	for i := 0; i < len(kindsAndTargets); i += 2 {
		all += fmt.Sprintf(`<Relationship Id="%s" Type="http://example.com/%[1]s" Target="%s"/>`, kindsAndTargets[i], kindsAndTargets[i+1])
	}
	return "<Relationships>" + all + "</Relationships>"
}

// pack adds what leads to main.xml, and from there to the parts named after their kinds.
func pack(more parts, raw ...*zip.FileHeader) []byte {
	all := parts{
		"[Content_Types].xml": "<Types/>", "_rels/.rels": related("officeDocument", "/Main.xml"),
		"_rels/main.xml.rels": related("sheet", "sheet.xml", "styles", "styles.xml", "sharedStrings", "texts.xml", "numbering", "numbering.xml", "chart", "chart.xml"),
	}
	maps.Copy(all, more)
	// Writing to memory cannot fail.
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	w.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.BestSpeed) })
	for name, content := range all {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, content)
	}
	for _, header := range raw {
		_, _ = w.CreateRaw(header)
	}
	_ = w.Close()
	return file.Bytes()
}

const oneSheet = `<workbook><sheet name="S" r:id="sheet"/></workbook>`

func TestWhatOtherProgramsWrite(t *testing.T) {
	paragraph := func(list, level int, text string) string {
		return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="%d"/></numPr></pPr><r><t>%s</t></r></p>`, level, list, text)
	}
	for name, c := range map[string]struct {
		parts
		want string
	}{
		"cells without places, texts or results": {
			parts{
				"main.xml":  "\uFEFF" + oneSheet,
				"texts.xml": `<sst><si><r><t>東</t></r><r><t>京_x000D_a_x005F_x000D_</t></r><rPh><t>トウ</t></rPh></si></sst>`,
				"sheet.xml": `<x:worksheet><x:col min="2" max="2" hidden="1"/><x:row><x:c t="s"><x:v>0</x:v></x:c><x:c t="inlineStr"><x:is><x:t>b</x:t></x:is></x:c>` +
					`<x:c><x:f>1+1</x:f><x:v/></x:c><x:c s="9"><x:v>4.2E15</x:v></x:c></x:row></x:worksheet>`,
			},
			"# Sheet: S\n[Hidden columns: B]\nRow 1: | 東京<br>a_x000D_ | b | =1+1 (not calculated) | 4200000000000000 |\n",
		},
		"dates from 1904 in a built-in format": {
			parts{
				"main.xml":   `<workbook><workbookPr date1904="1"/><sheet name="S" r:id="sheet"/></workbook>`,
				"styles.xml": `<styleSheet><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs><cellXfs><xf numFmtId="14"/></cellXfs></styleSheet>`,
				"sheet.xml":  `<worksheet><row r="7"><c r="B7"><v>366</v></c></row></worksheet>`,
			},
			"# Sheet: S\nRow 7: | | 1905-01-01 |\n",
		},
		"a built-in format that is a date in Japan and a time in China": {
			parts{
				"main.xml": oneSheet, "styles.xml": `<styleSheet><cellXfs><xf numFmtId="56"/></cellXfs></styleSheet>`,
				"sheet.xml": `<worksheet><row><c><v>46095</v></c><c><v>0.75</v></c></row></worksheet>`,
			},
			"# Sheet: S\nRow 1: | 2026-03-14 0:00:00 | 18:00:00 |\n",
		},
		"many cells with a vast blank text": {
			parts{
				"main.xml": oneSheet, "texts.xml": "<sst><si><t>" + strings.Repeat(" ", 4<<20) + "</t></si></sst>",
				"sheet.xml": "<worksheet><row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 50_000) + "</row></worksheet>",
			},
			"# Sheet: S\n",
		},
		"raised text": {
			parts{"main.xml": `<document><p><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r>` +
				`<r><t> on the 5</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>th</t></r></p></document>`},
			"10^6 on the 5th\n",
		},
		"clauses that nest and restart": {
			parts{
				"main.xml": "<document>" + paragraph(1, 0, "a") + paragraph(1, 1, "b") + paragraph(1, 0, "c") + paragraph(1, 1, "d") + paragraph(2, 0, "e") + paragraph(0, 0, "f") + "</document>",
				"numbering.xml": `<numbering><abstractNum abstractNumId="0"><lvl ilvl="0"><start val="11"/><numFmt val="chineseCounting"/><lvlText val="第%1条"/></lvl>` +
					`<lvl ilvl="1"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%2."/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>` +
					`<num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num></numbering>`,
			},
			"第十一条 a\n  IV. b\n第十二条 c\n  IV. d\n第一条 e\nf\n",
		},
		"hidden text, fields, a picture and a chart": {
			parts{
				"main.xml": `<document><p><r><rPr><vanish/></rPr><t>unseen</t></r><r><instrText>PAGE</instrText></r><r><rPr><vanish val="0"/></rPr><t>seen</t></r>` +
					`<drawing><docPr descr="A cat"/><pic/></drawing><drawing><chart r:id="chart"/></drawing></p></document>`,
				"chart.xml": `<chartSpace><chart><title><p><r><t>Sales</t></r></p></title><ser><tx><v>2026</v></tx>` +
					`<cat><pt idx="0"><v>Q1</v></pt><pt idx="1"><v>Q2</v></pt></cat><val><pt idx="1"><v>12</v></pt></val></ser></chart></chartSpace>`,
			},
			"seen[Picture: A cat]\n[Chart] Sales\n| 2026 | Q2: 12 |\n",
		},
	} {
		if got, err := readAll(t.Context(), pack(c.parts)); err != nil || got != c.want {
			t.Errorf("%s: %v\n%q, want\n%q", name, err, got, c.want)
		}
	}
}

func TestAFileThatCannotBeReadIsRefusedWithTheCause(t *testing.T) {
	flipped := sample(t, "accounts.xlsx")
	flipped[bytes.Index(flipped, []byte("xl/worksheets/sheet1.xml"))+100] ^= 0xFF
	// An encrypted file is the older formats' container, with streams of other names.
	wide := func(name string) []byte { return []byte(strings.Join(strings.Split(name, ""), "\x00")) }
	locked := bytes.Replace(sample(t, "accounts.xls"), append(wide("Workbook"), make([]byte, 16)...), wide("EncryptedPackage"), 1)
	var crowd []*zip.FileHeader
	for i := range 5000 {
		crowd = append(crowd, &zip.FileHeader{Name: fmt.Sprintf("%0500d", i)})
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if _, err := w.Create("notes.txt"); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file []byte
		want string
	}{
		{locked, "encrypted with a password"},
		{pack(parts{"mimetype": "", "META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>"}), "encrypted with a password"},
		{sample(t, "accounts.xls"), "binary formats"},
		{sample(t, "talk.pptx")[:9000], "damaged or incomplete"},
		{flipped, `its part "xl/worksheets/sheet1.xml" cannot be read`},
		{archive.Bytes(), "not a document"},
		{pack(parts{"main.xml": oneSheet}), `its part "/sheet.xml" is missing`},
		{pack(parts{"main.xml": "<workbook/>"}), "it has no sheet"},
		{pack(parts{"main.xml": "<document>"}), "cannot be read"},
		{pack(parts{"main.xml": `<!DOCTYPE d [<!ENTITY e SYSTEM "file:///x">]><document><p><t>&e;</t></p></document>`}), "cannot be read"},
		{pack(nil, &zip.FileHeader{Name: "main.xml", UncompressedSize64: 1 << 40}), "unpacked, it is over the limit of 200 MB"},
		{pack(nil, crowd...), "its list of parts is over the limit of 2 MB"},
		{pack(parts{"main.xml": "<document><p>" + strings.Repeat("<r>", 300)}), "nest over 200 deep"},
		{pack(parts{"main.xml": "<document><p>" + strings.Repeat("<r/>", maxElements+1)}), "over 300000 elements"},
		{pack(parts{"main.xml": "<document><p><t>" + strings.Repeat("a", maxBlock+9000)}), "one paragraph or row is over the limit of 8 MB"},
		{pack(parts{
			"main.xml": oneSheet, "texts.xml": "<sst><si><t>" + strings.Repeat("a", 30_000) + "</t></si></sst>",
			"sheet.xml": "<worksheet><row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 1000) + "</row></worksheet>",
		}), "one paragraph or row is over the limit of 8 MB"},
	} {
		if _, err := readAll(t.Context(), c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestRepeatedRowsEndAtTheLimit(t *testing.T) {
	file := pack(parts{"mimetype": "", "META-INF/manifest.xml": "<manifest/>", "content.xml": `<spreadsheet><table><table-row number-rows-repeated="99999999">` +
		`<table-cell number-columns-repeated="1000"><p>` + strings.Repeat("a", 1000) + `</p></table-cell></table-row></table></spreadsheet>`})
	err := Read(t.Context(), bytes.NewReader(file), int64(len(file)), func(Line) bool { return true })
	if err == nil || !strings.Contains(err.Error(), "its text is over the limit of 200 MB") {
		t.Error(err)
	}
}

// BenchmarkWorkbook reads 100,000 rows of ten cells.
func BenchmarkWorkbook(b *testing.B) {
	row := "<row>" + strings.Repeat(`<c s="0"><v>1234.5</v></c><c t="s"><v>0</v></c>`, 5) + "</row>"
	file := pack(parts{
		"main.xml": oneSheet, "texts.xml": "<sst><si><t>words</t></si></sst>", "styles.xml": `<styleSheet><cellXfs><xf numFmtId="4"/></cellXfs></styleSheet>`,
		"sheet.xml": "<worksheet>" + strings.Repeat(row, 100_000) + "</worksheet>",
	})
	for b.Loop() {
		if err := Read(b.Context(), bytes.NewReader(file), int64(len(file)), func(Line) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
}
