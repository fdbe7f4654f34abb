package bench

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skillstore"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

// job is one reading of an input that has been made beforehand.
type job func() error

// reader makes an input of n units, of which a usual one has so many.
type reader struct {
	name  string
	usual int
	make  func(b *testing.B, n int) job
}

const sentence = "The tide comes in twice a day, and the harbour's ferries wait for it. "

var readers = []reader{
	{"MailKB", 2_000, func(b *testing.B, n int) job {
		return reading(b, "a.eml", "Subject: a\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n"+
			numbered(n/4, `<p><a href="https://site.test/%d">`+sentence+"</a></p>\n")+
			"--b\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n"+strings.Repeat(strings.Repeat("QUJD", 19)+"\n", 13*n)+"--b--\n")
	}},
	{"CalendarEvents", 2_000, func(b *testing.B, n int) job {
		const event = "BEGIN:VEVENT\nDTSTART;TZID=Europe/Berlin:20240304T090000\nDTEND;TZID=Europe/Berlin:20240304T100000\nSUMMARY:" + sentence + "\n"
		return agenda(b, numbered(n-n/10, event+"UID:a%d\nEND:VEVENT\n")+numbered(n/10, event+"UID:b%d\nRRULE:FREQ=WEEKLY\nEND:VEVENT\n"))
	}},
	{"DocumentParagraphs", 2_000, func(b *testing.B, n int) job {
		return reading(b, "a.docx", officeFile("<document>"+numbered(n, "<p><r><t>%d "+sentence+"</t></r></p>")+"</document>", ""))
	}},
	{"WorkbookRows", 5_000, func(b *testing.B, n int) job {
		return reading(b, "a.xlsx", officeFile(`<workbook><sheet name="S" r:id="s"/></workbook>`, "<worksheet>"+numbered(n, "<row>"+strings.Repeat("<c><v>%[1]d.5</v></c>", 10)+"</row>")+"</worksheet>"))
	}},
	{"PDFPages", 30, func(b *testing.B, n int) job { return reading(b, "a.pdf", pdfFile(n)) }},
	{"PageParagraphs", 500, func(b *testing.B, n int) job {
		return fetching(b, "text/html", "<article>"+numbered(n, `<div><p>`+sentence+`<a href="/%d">More</a></p></div>`))
	}},
	{"FeedEntries", 300, func(b *testing.B, n int) job {
		return fetching(b, "application/rss+xml", "<rss><channel>"+numbered(n, "<item><title>%d</title><description>"+strings.Repeat(sentence, 10)+"</description></item>")+"</channel></rss>")
	}},
	{"MarkdownSections", 200, func(_ *testing.B, n int) job {
		return markdown(numbered(n, "## %d\n\n- **Bold** and [a link](https://site.test)\n- `code` "+sentence+"\n\n"))
	}},
	{"ShellCommands", 100, func(b *testing.B, n int) job {
		return scanning(b, numbered(n, "grep -n \"$(cat words)\" src/%d.go | sort > out\n"))
	}},
	{"SkillFiles", 99, func(b *testing.B, n int) job {
		files := []string{"SKILL.md", sentence}
		for i := range n {
			files = append(files, fmt.Sprint("notes/", i), strings.Repeat(sentence, 100))
		}
		return inspecting(b, zipped(files...))
	}},
	{"JSONEntries", 500, func(_ *testing.B, n int) job {
		return decoding("{\"servers\": {\n" + numbered(n, "\"s%d\": {\"command\": \"run\", \"args\": [\"a\"], \"unknown\": 1}, // note\n") + "}}")
	}},
	{"YAMLKeys", 200, func(_ *testing.B, n int) job {
		text := "---\n" + numbered(n, "key%d: [one, two]\n") + "---\nBody"
		return func() error { _, err := frontmatter.Parse(text); return err }
	}},
	{"CronMinutes", 500, func(_ *testing.B, n int) job {
		text := strings.Repeat("5,", n) + "6 9 * * 1-5"
		return func() error { _, err := work.ParseWhen(text, time.Now()); return err }
	}},
	{"IndexedMessages", 2_000, func(_ *testing.B, n int) job {
		var documents []search.Document
		for line := range strings.Lines(numbered(n, sentence+"word%d\n")) {
			documents = append(documents, search.Document{Text: line})
		}
		return func() error {
			_, err := search.Find(search.NewInMemory(documents), "ferries", time.Now(), 10)
			return err
		}
	}},
}

// BenchmarkReaders reads each kind of input at a usual size, and at ten times that.
func BenchmarkReaders(b *testing.B) {
	for _, r := range readers {
		for _, n := range []int{r.usual, 10 * r.usual} {
			b.Run(fmt.Sprint(r.name, "/", n), func(b *testing.B) { measureJob(b, r.make(b, n)) })
		}
	}
}

// measureJob reports the CPU time, with that of child processes, and how far resident memory rose.
func measureJob(b *testing.B, run job) {
	spent := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage) // Its arguments are valid.
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	peakMB := func() (mb float64) {
		status, _ := os.ReadFile("/proc/self/status")
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &mb); err != nil {
			b.Fatal(err)
		}
		return mb / 1024
	}
	debug.FreeOSMemory()
	const resetPeak = "5"
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		b.Fatal(err)
	}
	memory, start := peakMB(), spent()
	for b.Loop() {
		if err := run(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((spent()-start).Seconds()*1000/float64(b.N), "cpu-ms")
	b.ReportMetric(peakMB()-memory, "added-MB")
	b.ReportMetric(0, "ns/op")
}

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func saved(b *testing.B, name, content string) (path string) {
	path = filepath.Join(b.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

func calling(b *testing.B, name, path, args string) job {
	tools := builtin.Core()
	called := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Declaration().Name == name })]
	env := tool.Env{Dir: filepath.Dir(path), Environ: []string{"PATH=/usr/bin:/bin"}, Resolve: func(string) (string, error) { return path, nil }}
	return func() error {
		action, err := called.Prepare(b.Context(), env, json.RawMessage(args))
		if err == nil {
			_, err = action.Run(b.Context())
		}
		return err
	}
}

// reading asks for what is past a file's end, so that all of it is read.
func reading(b *testing.B, name, content string) job {
	return calling(b, "read_file", saved(b, name, content), `{"path": "`+name+`", "offset": 100000000}`)
}

func agenda(b *testing.B, events string) job {
	from := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	source, to := "BEGIN:VCALENDAR\n"+events+"END:VCALENDAR\n", from.AddDate(0, 0, 7)
	return func() error {
		root, err := ics.Read(strings.NewReader(source), ics.Near(from, to))
		if err != nil {
			return err
		}
		if _, problems := ics.In(root, time.UTC).Between(b.Context(), from, to); len(problems) > 0 {
			return fmt.Errorf("%.200q", problems[0])
		}
		return nil
	}
}

func fetching(b *testing.B, contentType, body string) job {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body) // The client reports a failure.
	}))
	b.Cleanup(server.Close)
	address, _ := webclient.ParseURL(server.URL)
	client := webclient.New(settings.Web{AllowPrivate: []string{"127.0.0.1"}})
	return func() error { _, err := client.Fetch(b.Context(), address); return err }
}

func markdown(text string) job { return func() error { chatmd.Tree(text); return nil } }

func scanning(b *testing.B, line string) job {
	dir := b.TempDir()
	return func() error { shell.Scan(line, dir, dir); return nil }
}

func inspecting(b *testing.B, archive string) job {
	store, request := skillstore.Store{Dir: b.TempDir()}, skillstore.Request{Source: saved(b, "tides.zip", archive)}
	return func() error { _, err := store.Inspect(b.Context(), request); return err }
}

func decoding(text string) job {
	return func() error {
		var into struct {
			Servers map[string]settings.MCPServer `json:"servers"`
		}
		file, err := jsonfile.Parse("a.json", text)
		if err != nil {
			return err
		}
		return file.Decode(&into).Err()
	}
}

// zipped cannot fail, since it writes to memory.
func zipped(namesAndContents ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for pair := range slices.Chunk(namesAndContents, 2) {
		file, _ := w.Create(pair[0])
		_, _ = io.WriteString(file, pair[1])
	}
	_ = w.Close()
	return archive.String()
}

func officeFile(main, sheet string) string {
	return zipped("[Content_Types].xml", "<Types/>", "main.xml", main, "sheet.xml", sheet,
		"_rels/.rels", `<Relationship Type="officeDocument" Target="main.xml"/>`, "_rels/main.xml.rels", `<Relationship Id="s" Target="sheet.xml"/>`)
}

// pdfFile has 50 lines on each page.
func pdfFile(pages int) string {
	lines, kids := "BT /F 10 Tf 12 TL 50 750 Td "+strings.Repeat("("+sentence+") ' ", 50)+"ET", ""
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(lines), lines)}
	for range pages {
		objects = append(objects, "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 3 0 R /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>")
		kids += fmt.Sprint(len(objects), " 0 R ")
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", pages, kids)
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, len(file))
}
