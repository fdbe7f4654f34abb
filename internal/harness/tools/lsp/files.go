package lsp

import (
	"context"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

func toURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// toPath returns nothing for what is not a file.
func toPath(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	if drive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(drive) != "" {
		return filepath.FromSlash(drive)
	}
	return filepath.FromSlash(parsed.Path)
}

// stamp tells whether a file has been written.
type stamp struct{ size, modified int64 }

type fileEvent struct {
	URI  string `json:"uri"`
	Type int    `json:"type"`
}

const (
	created = iota + 1
	changed
	deleted
)

// changes lists what has happened to the project's files since it was last
// called. Servers rely on their client to watch those.
func (s *server) changes() []fileEvent {
	var events []fileEvent
	now := map[string]stamp{}
	walk(s.root, func(path string, entry fs.DirEntry) {
		if !s.serves(path) && !slices.Contains(s.RootMarkers, entry.Name()) {
			return
		}
		info, err := entry.Info()
		if err != nil {
			return
		}
		now[path] = stamp{info.Size(), info.ModTime().UnixNano()}
		if then, known := s.stamps[path]; !known {
			events = append(events, fileEvent{toURI(path), created})
		} else if then != now[path] {
			events = append(events, fileEvent{toURI(path), changed})
		}
		delete(s.stamps, path)
	})
	for path := range s.stamps {
		events = append(events, fileEvent{toURI(path), deleted})
	}
	s.stamps = now
	return events
}

type document struct {
	URI string `json:"uri"`
}

type documentParams struct {
	Document document `json:"textDocument"`
}

// askWithFileOpen brings the server up to date, and asks with the file open.
func (s *server) askWithFileOpen(ctx context.Context, q Query) (Answer, error) {
	if s.startErr != nil {
		return Answer{}, s.startErr
	}
	if events := s.changes(); len(events) > 0 {
		if err := s.conn.Notify(ctx, "workspace/didChangeWatchedFiles", map[string][]fileEvent{"changes": events}); err != nil {
			return Answer{}, err
		}
	}
	if q.File != "" {
		type opened struct {
			document
			Language string `json:"languageId"`
			Version  int    `json:"version"`
			Text     string `json:"text"`
		}
		file := document{toURI(q.File)}
		if err := s.conn.Notify(ctx, "textDocument/didOpen", map[string]opened{"textDocument": {file, s.idOf(q.File), 1, q.Text}}); err != nil {
			return Answer{}, err
		}
		// If this fails the server has gone, which the next question finds.
		defer func() { _ = s.conn.Notify(ctx, "textDocument/didClose", documentParams{file}) }()
	}
	return s.answer(ctx, q)
}
