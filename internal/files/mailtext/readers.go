package mailtext

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// tolerant ends where its source fails, and counts what it has read.
type tolerant struct {
	io.Reader
	damaged *bool
	size    int64
}

func (t *tolerant) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	if t.size += int64(n); err != nil && !errors.Is(err, io.EOF) {
		*t.damaged, err = true, io.EOF
	}
	return n, err
}

// base64Letters drops all else, as MIME says to, and ends at the padding.
type base64Letters struct {
	source *bufio.Reader
	ended  bool
}

func (b *base64Letters) Read(p []byte) (n int, _ error) {
	for n < len(p) && !b.ended {
		c, err := b.source.ReadByte()
		if err != nil {
			return n, err
		}
		if b.ended = c == '='; 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '+' || c == '/' {
			p[n] = c
			n++
		}
	}
	if n == 0 && b.ended {
		return 0, io.EOF
	}
	return n, nil
}

// withLineFeeds mends a file whose lines end in CR alone, as old Mac programs saved them.
func withLineFeeds(r *bufio.Reader) *bufio.Reader {
	if start, _ := r.Peek(1024); bytes.Contains(start, []byte("\n")) || !bytes.Contains(start, []byte("\r")) { // A failure shows again in the first read.
		return r
	}
	return bufio.NewReader(lineFeeds{r})
}

type lineFeeds struct{ io.Reader }

func (l lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n"))), err
}

// splitter reads a multipart body part by part, its preamble first. The libraries' readers give up
// at mixed line ends, and at a faulty header in a part.
type splitter struct {
	source    *bufio.Reader
	delimiter []byte
	// ready is what has yet to be handed on. lineEnd is held back, since before a delimiter it belongs to that.
	ready   bytes.Buffer
	lineEnd []byte
	midLine bool
	// atEnd is set at the end of a part. It was the last if closed is set, or broken, which means that the source ended first.
	atEnd, closed, broken bool
}

func (s *splitter) Read(p []byte) (int, error) {
	for s.ready.Len() < len(p) && !s.atEnd {
		line, err := s.source.ReadSlice('\n')
		rest, isDelimiter := bytes.CutPrefix(line, s.delimiter)
		if rest = bytes.TrimSpace(rest); isDelimiter && !s.midLine && (len(rest) == 0 || string(rest) == "--") {
			s.atEnd, s.closed = true, len(rest) > 0
			break
		}
		text := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		s.ready.Write(s.lineEnd)
		s.ready.Write(text)
		s.lineEnd, s.midLine = append(s.lineEnd[:0], line[len(text):]...), errors.Is(err, bufio.ErrBufferFull)
		s.broken = err != nil && !s.midLine
		s.atEnd = s.broken
	}
	return s.ready.Read(p)
}

// next goes on to the next part, and reports whether there is one.
func (s *splitter) next() bool {
	_, _ = io.Copy(io.Discard, s) // It only ends.
	s.lineEnd, s.atEnd = s.lineEnd[:0], s.closed || s.broken
	return !s.atEnd
}
