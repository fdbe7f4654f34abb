package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxOutputBytes = 16_000
	// Of longer output the model sees both ends: errors tend to come last.
	keptEndBytes = 3_000
)

// bound makes tool output fit for the transcript. Secrets go first, because a
// cut through one would hide it from the redactor.
func (a *Agent) bound(output string) string {
	output = a.redact(clip.Valid(output))
	limit := cmp.Or(a.Sizes.InlineOutput, maxOutputBytes)
	if len(output) <= limit {
		return output
	}
	kept := min(cmp.Or(a.Sizes.OutputPreview, keptEndBytes), limit/2)
	head, tail := clip.Head(output, kept), clip.Tail(output, kept)
	note := fmt.Sprintf("%d of %d bytes left out", len(output)-len(head)-len(tail), len(output))
	if path, err := a.save(output, ".txt"); err == nil {
		note += "; the whole output is in " + path
	} else {
		note += "; not saved: " + err.Error()
	}
	return head + "\n[… " + note + " …]\n" + tail
}

// save names the file by its content, so that equal outputs give equal results.
func (a *Agent) save(output, extension string) (string, error) {
	if a.OutputDir == "" {
		return "", errors.New("there is no folder for output")
	}
	if err := os.MkdirAll(a.OutputDir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(a.OutputDir, digest(output)[:16]+extension)
	return path, os.WriteFile(path, []byte(output), 0o600)
}

func (a *Agent) redact(text string) string {
	if a.Redact == nil {
		return text
	}
	return a.Redact(text)
}

// attachments is what one call gives back besides its text.
type attachments struct {
	agent         *Agent
	resolver      func(string) (string, error)
	images, files []string
	switched      *tool.Switch
	// outside is set once the call has looked at another person's file.
	outside atomic.Bool
	// secrets are the secret files that the call named before it was prepared. The gate asks
	// about those, so they are the only ones that it may open afterwards.
	secrets []string
	// private is the same for paths that the conversation's other readers may not see.
	private  []string
	prepared bool
	// resolved is set once the call has named any path.
	resolved atomic.Bool

	// command is what binds the call's command, and reached the hosts that it has contacted.
	command Command
	reached []string
}

func (a *attachments) resolve(path string) (string, error) {
	resolved, err := a.resolver(path)
	a.resolved.Store(true)
	if resolved != "" && paths.InAny(a.agent.OthersFolders, resolved) {
		a.outside.Store(true)
	}
	if resolved != "" && a.agent.Policy.IsPrivate(resolved) {
		if !a.prepared {
			a.private = append(a.private, resolved)
		} else if !paths.InAny(a.private, resolved) {
			return "", fmt.Errorf("%s leads out of the folders that are open in this group", path)
		}
	}
	if errors.Is(err, permission.ErrSecret) {
		if !a.prepared {
			a.secrets = append(a.secrets, resolved)
		}
		if slices.Contains(a.secrets, resolved) {
			return resolved, nil
		}
	}
	return resolved, err
}

// show keeps a scaled copy, so that later requests stay the same if the original changes.
func (a *attachments) show(ctx context.Context, image model.Image) error {
	image, _, err := picture.Fit(ctx, bytes.NewReader(image.Data), int64(len(image.Data)))
	if err != nil {
		return err
	}
	path, err := a.agent.save(string(image.Data), ".image")
	if err == nil {
		a.images = append(a.images, path)
	}
	return err
}

func (a *attachments) send(path string) (err error) {
	if a.agent.Spool != nil {
		if path, err = a.agent.Spool(path); err != nil {
			return err
		}
	}
	a.files = append(a.files, path)
	return nil
}
