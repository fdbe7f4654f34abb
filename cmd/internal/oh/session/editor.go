package session

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
)

// Prompt is Send with pictures, and returns once the turn or the command has ended. Tasks may go on.
func (s *Session) Prompt(ctx context.Context, text string, pictures [][]byte) error {
	in := input{text: text}
	for _, data := range pictures {
		path, err := s.runtime.keepPicture(ctx, data)
		if err != nil {
			return err
		}
		in.pictures = append(in.pictures, path)
	}
	s.send(in)
	defer context.AfterFunc(ctx, s.Interrupt)()
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.input) > 0 || s.main.running {
		s.changed.Wait()
	}
	return nil
}

func (r *Runtime) keepPicture(ctx context.Context, data []byte) (string, error) {
	fitted, _, err := picture.Fit(ctx, bytes.NewReader(data), int64(len(data)))
	path := filepath.Join(r.data, "attachments", strings.ToLower(rand.Text()[:12])+"."+strings.TrimPrefix(fitted.MediaType, "image/"))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, fitted.Data, 0o600)
}

// Mode returns the permission mode in force, or "" if the settings are broken.
func (s *Session) Mode() (mode permission.Mode) {
	if loaded, err := s.runtime.Settings(); err == nil {
		s.locked(func() { mode = s.runtime.modeOf(loaded, s.main.agentSpec()) })
	}
	return mode
}

// SetMode is /permissions with a mode.
func (s *Session) SetMode(mode permission.Mode) { s.setMode(mode, nil) }

// Calls returns what an open request asks about, with its secrets still in it.
func (s *Session) Calls(item string) (calls []harness.Request) {
	s.locked(func() {
		if i := slices.IndexFunc(s.requests, func(r *request) bool { return r.item.ID == item }); i >= 0 {
			calls = s.requests[i].Calls()
		}
	})
	return calls
}
