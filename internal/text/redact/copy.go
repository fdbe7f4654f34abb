package redact

import (
	"errors"
	"io"
	"strings"
)

const chunkBytes = 256 << 10

// Copy is Remove for content of any size: it holds only a chunk at a time.
func (s *Secrets) Copy(to io.Writer, from io.Reader) error {
	chunk, held := make([]byte, chunkBytes), ""
	for {
		n, err := io.ReadFull(from, chunk)
		text := held + string(chunk[:n])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			_, err := io.WriteString(to, s.Remove(text))
			return err
		} else if err != nil {
			return err
		}
		cut := s.safeCut(text)
		if _, err := io.WriteString(to, s.Remove(text[:cut])); err != nil {
			return err
		}
		held = text[cut:]
	}
}

// safeCut returns a late position that is inside no secret, whatever follows text.
func (s *Secrets) safeCut(text string) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.values) == 0 {
		return len(text)
	}
	cut := max(0, len(text)-len(s.values[0]))
	for moved := true; moved; {
		moved = false
		for _, v := range s.values {
			start := max(0, cut-len(v)+1)
			if i := strings.Index(text[start:], v); i >= 0 && start+i < cut {
				cut, moved = start+i, true
			}
		}
	}
	return cut
}
