package notes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// IndexFile lists a folder's notes.
const IndexFile = "MEMORY.md"

const day = 24 * time.Hour

// Read parses a note's file, with or without front matter. Of [IndexFile] it
// takes the lines that are neither headings, links nor its [Caption].
func Read(path string) (Note, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Note{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > 4*MaxBytes {
		return Note{}, fmt.Errorf("it is not an ordinary file of at most %d KB", MaxBytes>>10)
	}
	file, err := textfile.Read(path)
	if err != nil {
		return Note{}, err
	}
	return parse(filepath.Base(path), file.Content, info.ModTime().UTC().Truncate(time.Second))
}

// ReplaceText gives a note's file another text, and leaves its front matter as it is.
func ReplaceText(path, text string) error {
	old, err := Read(path)
	if err != nil || old.Text == text {
		return err
	}
	file, err := textfile.Read(path)
	if err != nil {
		return err
	}
	if at := strings.LastIndex(file.Content, old.Text); at >= 0 {
		content := file.Content[:at] + text + file.Content[at+len(old.Text):]
		if n, err := parse(filepath.Base(path), content, old.Updated); err == nil && n.Text == text {
			return textfile.Write(path, content, 0o600)
		}
	}
	return fmt.Errorf("%s would not read back with the new text", path)
}

func parse(name, text string, written time.Time) (Note, error) {
	if strings.EqualFold(name, IndexFile) {
		text = strings.TrimSpace(indexLine.ReplaceAllString(strings.Replace(text, Caption(text), "", 1), ""))
		return Note{Text: text, Created: written, Updated: written, Removed: text == ""}, nil
	}
	d, err := frontmatter.Parse(text)
	if err != nil {
		return Note{}, err
	}
	importance, importanceErr := d.Number("importance")
	days, daysErr := d.Number("ttldays")
	pinned, pinnedErr := d.Flag("pinned", false)
	disabled, disabledErr := d.Flag("disabled", false)
	created, createdErr := date(d, "createdat", written)
	updated, updatedErr := date(d, "updatedat", written)
	if err := cmp.Or(importanceErr, daysErr, pinnedErr, disabledErr, createdErr, updatedErr); err != nil {
		return Note{}, fmt.Errorf("its front matter is not valid: %w", err)
	}
	n := Note{
		Title: cmp.Or(d.Text("name"), strings.ReplaceAll(strings.TrimSuffix(name, filepath.Ext(name)), "_", " ")), Text: d.Body,
		Importance: int(importance), Pinned: pinned, Removed: disabled, Created: created, Updated: updated,
		ID: d.Text("id"), Type: d.Keyword("type"), Scope: d.Keyword("scope"), Category: d.Text("category"), Source: d.Text("source"),
	}
	if days > 0 {
		n.Expires = n.Updated.Add(time.Duration(min(days, 36_500) * float64(day)))
	}
	return n, nil
}

// date takes only forms that start with the year, since 01/02/2031 is two different days.
func date(d frontmatter.Document, key string, otherwise time.Time) (time.Time, error) {
	stamp := strings.NewReplacer("/", "-", " ", "T").Replace(strings.ToUpper(d.Keyword(key)))
	if stamp == "" {
		return otherwise, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-1-2T15:04:05", "2006-1-2T15:04", "2006-1-2"} {
		if t, err := time.Parse(layout, stamp); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date such as 2031-05-04 or 2031-05-04T08:15:00Z", d.Text(key))
}

var indexLine = regexp.MustCompile(`(?m)^(#.*|\s*[-*] \[.*\]\(.*\).*)$\n?`)

// Caption returns the line under the heading that OpenHarness gives [IndexFile].
// It says what the file is for.
func Caption(index string) string {
	rest, headed := strings.CutPrefix(index, "# Memory Index")
	line, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	if !headed || indexLine.MatchString(line) {
		return ""
	}
	return strings.TrimSpace(line)
}

// Name is a note's title, or the start of its text.
func (n Note) Name() string { return cmp.Or(n.Title, clip.Line(n.Text, 60)) }

// FileName returns a name for a note's file that is not among taken.
func (n Note) FileName(taken []string) string {
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(n.Name()), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "_")
	stem = cmp.Or(clip.Head(stem, 80), "memory")
	name := stem + ".md"
	// Where case does not count, memory.md would be the index.
	for i := 2; slices.Contains(taken, name) || strings.EqualFold(name, IndexFile); i++ {
		name = fmt.Sprintf("%s_%d.md", stem, i)
	}
	return name
}

// IndexLine is a note's line in [IndexFile].
func (n Note) IndexLine(file string) string {
	return fmt.Sprintf("- [%s](%s)\n", strings.NewReplacer("[", "(", "]", ")").Replace(n.Name()), file)
}

// File returns a note as OpenHarness writes one: front matter with JSON values, then the text.
func (n Note) File() []byte {
	kind, category := cmp.Or(n.Type, "personal"), cmp.Or(n.Category, "preference")
	body := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			return -1
		}
		return r
	}, strings.Join(strings.Fields(strings.ToLower(n.Text)), " "))
	signature := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(body)+"|"+kind+"|"+category)))
	out := bytes.NewBufferString("---\nschema_version: 1\n")
	text := func(key, value string) {
		if value != "" {
			out.WriteString(key + ": " + quote(value) + "\n")
		}
	}
	text("id", cmp.Or(n.ID, n.Created.UTC().Format("mem-20060102-150405-")+signature[:8]))
	text("name", n.Name())
	text("description", clip.Line(n.Text, 200))
	text("type", kind)
	text("scope", n.Scope)
	text("category", category)
	fmt.Fprintf(out, "importance: %d\n", max(n.Importance, 1))
	text("source", cmp.Or(n.Source, "manual"))
	text("signature", signature)
	text("created_at", n.Created.UTC().Format(time.RFC3339))
	text("updated_at", n.Updated.UTC().Format(time.RFC3339))
	days := "null"
	if !n.Expires.IsZero() {
		days = strconv.Itoa(max(1, int(math.Ceil(n.Expires.Sub(n.Updated).Hours()/24))))
	}
	fmt.Fprintf(out, "ttl_days: %s\ndisabled: %t\nsupersedes: []\n", days, n.Removed)
	if n.Pinned {
		out.WriteString("pinned: true\n")
	}
	out.WriteString("---\n\n" + n.Text + "\n")
	return out.Bytes()
}

// quote writes a string that is both JSON and YAML, which allows fewer characters unescaped.
func quote(value string) string {
	var out strings.Builder
	for _, r := range value {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r <= 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
