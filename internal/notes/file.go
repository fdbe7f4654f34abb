package notes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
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

	"go.yaml.in/yaml/v3"

	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/textfile"
)

// IndexFile lists a folder's notes.
const IndexFile = "MEMORY.md"

const day = 24 * time.Hour

type frontMatter struct {
	ID, Name, Type, Scope, Category, Source string
	Importance                              float64
	Pinned, Disabled                        bool
	Created                                 string  `yaml:"created_at"`
	Updated                                 string  `yaml:"updated_at"`
	Days                                    float64 `yaml:"ttl_days"`
}

var fenced = regexp.MustCompile(`(?s)^\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)(.*)`)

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
	text, written := strings.ReplaceAll(file.Content, "\r\n", "\n"), info.ModTime().UTC().Truncate(time.Second)
	if strings.EqualFold(filepath.Base(path), IndexFile) {
		text = strings.TrimSpace(indexLine.ReplaceAllString(strings.Replace(text, Caption(text), "", 1), ""))
		return Note{Text: text, Created: written, Updated: written, Removed: text == ""}, nil
	}
	var f frontMatter
	if parts := fenced.FindStringSubmatch(text); parts != nil {
		if err := yaml.Unmarshal([]byte(parts[1]), &f); err != nil {
			return Note{}, fmt.Errorf("its front matter is not valid: %w", err)
		}
		text = parts[2]
	}
	at := func(stamp string) time.Time {
		if t, err := time.Parse(time.RFC3339, stamp); err == nil {
			return t.UTC()
		}
		return written
	}
	n := Note{
		Title: cmp.Or(f.Name, strings.ReplaceAll(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "_", " ")), Text: strings.TrimSpace(text),
		Importance: int(f.Importance), Pinned: f.Pinned, Removed: f.Disabled, Created: at(f.Created), Updated: at(f.Updated),
		ID: f.ID, Type: f.Type, Scope: f.Scope, Category: f.Category, Source: f.Source,
	}
	if f.Days > 0 {
		n.Expires = n.Updated.Add(time.Duration(min(f.Days, 36_500) * float64(day)))
	}
	return n, nil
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
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	text := func(key, value string) {
		if value != "" {
			out.WriteString(key + ": ")
			_ = encoder.Encode(value) // A string into a buffer cannot fail.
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
