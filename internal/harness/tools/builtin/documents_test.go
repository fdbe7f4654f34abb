package builtin_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// sample returns a file that LibreOffice wrote.
func sample(t *testing.T, name string) string {
	content, err := os.ReadFile("../../../files/office/testdata/" + name)
	must(t, err)
	return string(content)
}

func TestAnOfficeFileIsReadWhateverItsName(t *testing.T) {
	p := newPlace(t, map[string]string{"download": sample(t, "accounts.xlsx"), "cut.docx": sample(t, "lease.docx")[:4000]})
	p.want("read_file", args{"path": "download", "offset": 2, "limit": 1},
		"     3\tRow 2: | 2026-03-14 | Bäckerei | 1,234.50 € | 25.6% |\n[More lines follow: continue with offset 3.]")
	p.want("read_file", args{"path": "download", "limit": 1},
		"     1\t# Sheet: Spending\n[More lines follow: continue with offset 1.]\n[There are 12 lines in all.\nAt offset 9: # Sheet: 预算 (hidden)]")
	p.wantError("read_file", args{"path": "cut.docx"}, "cannot read cut.docx: it is damaged or incomplete")
	p.wantError("read_file", args{"path": "download", "encoding": "gbk"}, `leave out "encoding"`)
}

func openDocument(t *testing.T, content string) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for name, text := range map[string]string{"mimetype": "", "META-INF/manifest.xml": "<manifest/>", "content.xml": content} {
		part, err := w.Create(name)
		must(t, err)
		fmt.Fprint(part, text)
	}
	must(t, w.Close())
	return file.String()
}

func TestTheWholeOfALongDocumentIsReadInPagesThatTheGateDoesNotCut(t *testing.T) {
	const words = 20_000
	var body strings.Builder
	for i := range words {
		if fmt.Fprintf(&body, "word%d ", i); i < words/2 && i%50 == 0 {
			body.WriteString("</p><h>Chapter</h><p>")
		}
	}
	p := newPlace(t, map[string]string{"long.odt": openDocument(t, "<text><p>"+body.String()+"</p></text>"), "torn.odt": openDocument(t, "<text><p>one</p><p>tw")})
	seen := 0
	for offset, more := 0, true; more; {
		text, err := p.run(t.Context(), "read_file", args{"path": "long.odt", "offset": offset})
		if must(t, err); len(text) > 16_000 {
			t.Fatalf("the page at %d has %d bytes", offset, len(text))
		}
		for _, word := range regexp.MustCompile(`word\d*`).FindAllString(text, -1) {
			if seen++; word != fmt.Sprint("word", seen-1) {
				t.Fatalf("%s stands in place %d", word, seen-1)
			}
		}
		next := regexp.MustCompile(`continue with offset (\d+)`).FindStringSubmatch(text)
		if more = next != nil; more {
			offset, _ = strconv.Atoi(next[1])
		}
	}
	if seen != words {
		t.Errorf("%d words were read", seen)
	}
	p.want("read_file", args{"path": "torn.odt"}, "     1\tone\n[Nothing after line 1 can be read: it is damaged or incomplete: its part \"content.xml\" cannot be read.]")
}

func TestAMailFileIsOutsideText(t *testing.T) {
	const mail = "From: a@example.com\r\nSubject: =?utf-8?q?caf=C3=A9?=\r\nContent-Transfer-Encoding: base64\r\n\r\nSGVsbG8=\r\n"
	p := newPlace(t, map[string]string{"a.EML": mail, "a.txt": mail, "empty.eml": "just words"})
	marks := 0
	p.env.Outside = func() { marks++ }
	p.want("read_file", args{"path": "a.txt", "offset": 4}, "     5\tSGVsbG8=")
	p.want("read_file", args{"path": "a.EML"}, "     1\tFrom: a@example.com\n     2\tSubject: café\n     3\t\n     4\tHello")
	p.want("read_file", args{"path": "a.EML", "offset": 4, "encoding": "utf-8"}, "     5\tSGVsbG8=")
	if marks != 2 {
		t.Errorf("%d of the results were marked, want both of the mail", marks)
	}
	p.wantError("read_file", args{"path": "empty.eml"}, "not a mail message")
}

func TestTextThatIsNotUTF8NeedsItsEncoding(t *testing.T) {
	statement, err := simplifiedchinese.GBK.NewEncoder().String("date,payee\r\n2026-01-02,超市\r\n")
	must(t, err)
	p := newPlace(t, map[string]string{
		"bank.csv": statement, "wide": "h\x00i\x00", "marked": "\uFEFF超市", "log": "é \xff", "long": strings.Repeat("超", 30_000), "foreign": strings.Repeat("caf\xe9 ", 30_000),
	})
	p.wantError("read_file", args{"path": "bank.csv"}, `line 2 is not UTF-8; call again with the file's "encoding", such as gbk`)
	p.want("read_file", args{"path": "bank.csv", "encoding": " GB2312"}, "     1\tdate,payee\n     2\t2026-01-02,超市")
	p.wantError("read_file", args{"path": "bank.csv", "encoding": "klingon"}, "a name that browsers know")
	p.want("read_file", args{"path": "wide", "encoding": "utf-16le"}, "     1\thi")
	p.want("read_file", args{"path": "marked", "encoding": "gbk"}, "     1\t超市")
	p.want("read_file", args{"path": "log", "encoding": "utf-8"},
		"     1\té \uFFFD\n[Each \uFFFD stands for bytes that this encoding does not have. If there are many, it is the wrong one.]")
	p.want("read_file", args{"path": "long"}, "     1\t"+strings.Repeat("超", 2666)+"… [line cut]")
	p.wantError("read_file", args{"path": "foreign"}, "line 1 is not UTF-8")
}

func TestLinesMayEndInReturnsAlone(t *testing.T) {
	p := newPlace(t, map[string]string{"mac.csv": "\uFEFF" + strings.Repeat("a,b\r", 5000) + "last\r"})
	p.want("read_file", args{"path": "mac.csv", "offset": 4999}, "  5000\ta,b\n  5001\tlast")
	p.want("grep", args{"pattern": "^last$"}, "mac.csv:5001:last")
}

func TestAMissingPathIsAnsweredWithTheNearestOpenNames(t *testing.T) {
	p := newPlace(t, map[string]string{"Tax_Return 2025.xlsx": "", "tax-return.pdf": "", "notes/re\u0301sume\u0301.md": "", "closed.txt": "", "合同终稿.docx": ""})
	for asked, want := range map[string]string{
		"tax return.xlsx": "; the nearest names are:\ntax-return.pdf\nTax_Return 2025.xlsx",
		"notes/Résumé":    "; the nearest names are:\nnotes/re\u0301sume\u0301.md",
		"ntoes/x/y.md":    "; the nearest names are:\nnotes",
		"合同.docx":         "; the nearest names are:\n合同终稿.docx",
		"closed.md":       "",
		"unlike":          "",
	} {
		_, err := p.run(t.Context(), "read_file", args{"path": asked})
		if err == nil || !strings.HasSuffix(err.Error(), want) || want == "" && strings.Contains(err.Error(), "nearest") {
			t.Errorf("%s: %v, want it to end in %q", asked, err, want)
		}
	}
}

// barePDF has blank pages. pdftotext rebuilds its missing index.
const barePDF = "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n" +
	"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>> endobj\ntrailer <</Root 1 0 R>>\n"

func TestAPDFIsReadThroughPdftotext(t *testing.T) {
	p := newPlace(t, map[string]string{"-a.pdf": sample(t, "lease.pdf"), "locked.pdf": sample(t, "locked.pdf"), "cut.pdf": sample(t, "lease.pdf")[:500], "scan.pdf": barePDF})
	p.env.Environ = []string{"PATH=/etc"} // Only a system's folders count.
	p.wantError("read_file", args{"path": "-a.pdf"}, "poppler")
	p.env.Environ = []string{"PATH=" + os.Getenv("PATH")}
	if process.Find(p.env.Environ, "pdftotext") == "" && os.Getenv("CI") != "true" {
		t.Skip("pdftotext is not installed")
	}
	text, err := p.run(t.Context(), "read_file", args{"path": "-a.pdf"})
	must(t, err)
	for _, want := range []string{`The café & the flat`, `\(b\) *In advance`, `Item +Each +Sum`, `\[End of page 1\]$`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("%s is not in:\n%s", want, text)
		}
	}
	p.want("read_file", args{"path": "-a.pdf", "limit": 1}, "     1\tFlat 4, draft\n[More lines follow: continue with offset 1.]")
	p.want("read_file", args{"path": "scan.pdf"}, "(The PDF has no text; it may be a scan.)")
	p.wantError("read_file", args{"path": "locked.pdf"}, "it is encrypted with a password")
	p.wantError("read_file", args{"path": "cut.pdf"}, "it may be damaged")
}
