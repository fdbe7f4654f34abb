package settings

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

type memoryJSON struct {
	// Whether there is one. Default: `true`.
	Enabled *bool `json:"enabled"`
	// Matches for each message. Default: 5.
	MaxFiles int `json:"max_files"`
	// The part of MEMORY.md in the prompt. Default: 200, 25000.
	MaxLines int `json:"max_entrypoint_lines"`
	MaxBytes int `json:"max_entrypoint_bytes"`
	// After each turn, save up to so many lasting facts from what you said, as private entries. Default: `false`, 3.
	Extract      bool `json:"auto_extract_enabled"`
	MaxExtracted int  `json:"auto_extract_max_records"`
	// Run /dream once both have passed. Default: `false`, 24, 5.
	Dream         bool     `json:"auto_dream_enabled"`
	DreamHours    *float64 `json:"auto_dream_min_hours"`
	DreamSessions *int     `json:"auto_dream_min_sessions"`

	Window        jsonfile.Idle `json:"context_window_tokens"`
	CompactAt     jsonfile.Idle `json:"auto_compact_threshold_tokens"`
	SessionMemory jsonfile.Idle `json:"session_memory_enabled"`
}

// Memory is the settings of project memory.
type Memory struct {
	Enabled bool
	// MaxRecalled is how many entries go with a message.
	MaxRecalled int
	// MaxLines and MaxBytes bound the index in the prompt.
	MaxLines, MaxBytes int
	// Extract saves up to MaxExtracted entries after each turn.
	Extract      bool
	MaxExtracted int
	// Dream consolidates once both DreamAfter and DreamSessions have passed.
	Dream         bool
	DreamAfter    time.Duration
	DreamSessions int
}

// Memory returns the settings of project memory.
func (s *Settings) Memory() Memory {
	w := s.written.Memory
	return Memory{
		Enabled: w.Enabled == nil || *w.Enabled, MaxRecalled: cmp.Or(w.MaxFiles, 5), MaxLines: cmp.Or(w.MaxLines, 200), MaxBytes: cmp.Or(w.MaxBytes, 25_000),
		Extract: w.Extract, MaxExtracted: cmp.Or(w.MaxExtracted, 3),
		Dream: w.Dream, DreamAfter: time.Duration(*cmp.Or(w.DreamHours, new(24.0)) * float64(time.Hour)), DreamSessions: *cmp.Or(w.DreamSessions, new(5)),
	}
}

// Terminal is how the terminal looks and behaves.
type Terminal struct {
	Theme        string
	Vim, Verbose bool
}

// Terminal returns the settings of the terminal.
func (s *Settings) Terminal() Terminal {
	return Terminal{Theme: s.written.Theme, Vim: s.written.VimMode, Verbose: s.written.Verbose}
}

// GrantsFile returns where the terminal keeps what is always allowed.
func (s *Settings) GrantsFile() string { return filepath.Join(s.store.Dir, "grants.json") }
