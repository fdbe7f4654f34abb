package tui

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	historyLength = 500
	// maxHistoryEntry keeps large pastes out of the history.
	maxHistoryEntry = 8 << 10
)

// history is what the user has sent, oldest first.
type history struct {
	file  string
	lines []string
	// back is how far the user has gone into it, and draft what was being written before.
	back  int
	draft string
}

// loadHistory skips what it cannot read. The file has a JSON string on each line.
func loadHistory(file string) history {
	h := history{file: file}
	content, _ := os.ReadFile(file)
	lines := slices.Collect(strings.Lines(string(content)))
	for _, line := range lines[max(0, len(lines)-historyLength):] {
		var text string
		if json.Unmarshal([]byte(line), &text) == nil {
			h.add(text)
		}
	}
	if len(lines) > 2*historyLength {
		_ = os.WriteFile(file, []byte(strings.Join(lines[len(lines)-historyLength:], "")), 0o600) // The next run tries again.
	}
	return h
}

func (h *history) add(text string) {
	if len(text) > maxHistoryEntry {
		return
	}
	h.lines = append(slices.DeleteFunc(h.lines, func(s string) bool { return s == text }), text)
	h.lines = h.lines[max(0, len(h.lines)-historyLength):]
}

// save leaves out commands, whose arguments may be keys.
func (h *history) save(text string) error {
	if h.file == "" || strings.HasPrefix(text, "/") || len(text) > maxHistoryEntry {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(h.file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(h.file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(text), f.Close())
}

// step shows an older text in the editor, or a newer one if by is negative.
func (h *history) step(by int, e *editor) {
	to := h.back + by
	if to < 0 || to > len(h.lines) {
		return
	}
	if h.back == 0 {
		h.draft = e.text
	}
	if h.back = to; to == 0 {
		e.set(h.draft)
	} else {
		e.set(h.lines[len(h.lines)-to])
	}
}
