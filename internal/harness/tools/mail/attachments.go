package mail

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
)

// Equip makes saved attachments count as outside text for an agent, and holds them to its quota.
func (t *Tool) Equip(a *harness.Agent) {
	t.dir, t.checkGrowth, t.redact = withoutLinks(t.dir), a.CheckGrowth, a.Redact
	a.OthersFolders = append(slices.Clip(a.OthersFolders), t.dir)
}

// withoutLinks resolves as much of a path as exists, since the gate compares resolved paths.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}

func (t *Tool) saveAttachments(s *session, r ref) (string, error) {
	m, err := s.summary(r)
	if err != nil {
		return "", err
	}
	// Old attachments are found, and removed, by the day in their folder's name.
	dir := filepath.Join(t.dir, time.Now().Format(time.DateOnly)+"-"+accounts.Tag(8, r))
	if t.checkGrowth != nil {
		if err := t.checkGrowth(dir, m.size); err != nil {
			return "", err
		}
	}
	var saved []string
	_, err = s.download(m, func(name string, content io.Reader) error {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		// The number keeps equal names apart, and makes harmless one that means something, such as AGENTS.md or NUL.
		path := filepath.Join(dir, fmt.Sprint(len(saved)+1, "-", strings.Map(portable, name)))
		if withoutLinks(path) != path {
			return errors.New("a link stands where the attachments would be saved")
		}
		saved = append(saved, path)
		return atomicfile.Stream(path, func(file io.Writer) error {
			_, err := io.Copy(file, content)
			return err
		})
	})
	switch {
	case err != nil:
		return "", err
	case len(saved) == 0:
		return "The message has no attachments.", nil
	}
	return "Saved, for read_file:\n" + strings.Join(saved, "\n"), nil
}

func portable(r rune) rune {
	if strings.ContainsRune(`<>:"|?*`, r) {
		return '_'
	}
	return r
}
