package intake

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
)

const (
	// maxDocumentBytes is how much of a file's text is kept for memory, about 100 pages, and maxDocumentsBytes how much of a message's.
	maxDocumentBytes, maxDocumentsBytes = 300_000, 1_000_000
	// readingTime is how long an answer waits for the text of its message's files.
	readingTime = 10 * time.Second
)

// readDocuments returns what can be read of some saved files in time. The model
// learns of a file's faults from read_file, if it opens that file.
func readDocuments(ctx context.Context, from Sender, paths []string) (documents []store.Document) {
	ctx, cancel := context.WithTimeout(ctx, readingTime)
	defer cancel()
	for _, path := range paths {
		d, text := store.Document{Path: path}, new(strings.Builder)
		// A link that has taken the file's place is refused when it is opened.
		dir, err := filepath.EvalSymlinks(from.Dir)
		within, _ := filepath.Rel(from.Dir, path)
		if err != nil {
			continue
		}
		env := tool.Env{Dir: from.Work, Environ: from.Environ, Outside: func() { d.Outside = true }}
		limit := min(maxDocumentBytes, maxDocumentsBytes/len(paths))
		_ = builtin.Lines(ctx, env, filepath.Join(dir, within), limit, func(line string) {
			if words := strings.Fields(line); len(words) > 0 && !strings.ContainsAny(line, "\x00\uFFFD") {
				text.WriteString(strings.Join(words, " ") + "\n")
			}
		})
		if d.Text = text.String(); d.Text != "" {
			documents = append(documents, d)
		}
	}
	return documents
}
