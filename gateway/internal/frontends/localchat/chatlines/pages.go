package chatlines

import (
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

// A page of the local chat has up to pageLines lines, and takes no more once it has pageBytes of text.
const (
	pageLines = 100
	pageBytes = 512 << 10
)

type lineSize struct{ key, bytes int64 }

// pageEnd takes a query for the keys and sizes of lines, so that none is loaded in vain.
// It returns the key of the page's last line, which is from if there is none.
func pageEnd(tx *store.Tx, query string, from int64) (end int64, more bool, err error) {
	sizes, err := store.All(tx, func(s *lineSize) []any { return []any{&s.key, &s.bytes} }, query+` LIMIT $2`, from, pageLines+1)
	end = from
	var total int64
	for i, s := range sizes {
		if i == pageLines || total >= pageBytes {
			return end, true, err
		}
		end, total = s.key, total+s.bytes
	}
	return end, false, err
}

// Revision returns that of the local chat's latest change.
func Revision(tx *store.Tx) (int64, error) {
	return store.One(tx, store.Column[int64], `SELECT coalesce(max(revision), 0) FROM local_chat`)
}

// Before returns the page that ends just before a line, in the chat's order, with
// or without tool calls. more reports whether there are lines before that page.
func Before(tx *store.Tx, id int64, calls bool) (_ []chatapi.Line, more bool, _ error) {
	wanted := `id < $1`
	if !calls {
		wanted += ` AND name NOT LIKE 'call:%'`
	}
	first, more, err := pageEnd(tx, `SELECT id, length(record) FROM local_chat WHERE `+wanted+` ORDER BY id DESC`, id)
	if err != nil {
		return nil, false, err
	}
	lines, err := store.All(tx, lineFields, selectLines+wanted+` AND id >= $2 ORDER BY id`, id, first)
	return lines, more, err
}

// Changed returns a page of the first lines to have changed after a revision, in the
// chat's order, and the revision that it reaches. more reports whether others changed later.
func Changed(tx *store.Tx, after int64) (_ []chatapi.Line, revision int64, more bool, _ error) {
	revision, more, err := pageEnd(tx, `SELECT revision, length(record) FROM local_chat WHERE revision > $1 ORDER BY revision`, after)
	if err != nil || revision == after {
		return nil, after, false, err
	}
	lines, err := store.All(tx, lineFields, selectLines+`revision > $1 AND revision <= $2 ORDER BY id`, after, revision)
	// A line that has changed again since is now past this page.
	return lines, revision, more || len(lines) == 0, err
}
