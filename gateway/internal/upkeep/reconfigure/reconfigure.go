// Package reconfigure has a running gateway follow a change to its configuration.
package reconfigure

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Outcome is what is left to do for a saved change. If it is zero, the change holds from the next turn.
type Outcome struct {
	// Restart begins a restart, and returns at once. Call it when the answer is safe: sent, or committed.
	Restart func()
	// ByHand means that the change waits for a restart which the gateway cannot, or should not, make itself.
	ByHand bool
}

// Applier makes one change at a time.
type Applier struct {
	Workspace config.Workspace
	// Running is the configuration that the gateway started with, read with the channels Given.
	Running *config.Config
	Given   []channels.Channel
	// Prepare checks that a new gateway could start. It is nil if this one cannot restart itself.
	Prepare func() (begin func(), err error)

	mu sync.Mutex
}

// Apply calls save, which changes gateway.json or settings.json. If that fails, or no gateway could
// start with the result, the files are put back as they were, and the error says why. It may hold a secret.
func (a *Applier) Apply(save func() error) (Outcome, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	store, err := settings.StoreFor(a.Workspace.Dir)
	if err != nil {
		return Outcome{}, err
	}
	restore, err := remember(append(store.Files(), a.Workspace.ConfigPath()))
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	if err = save(); err == nil {
		outcome, err = a.judge(store)
	}
	if err != nil {
		return Outcome{}, errors.Join(err, restore())
	}
	return outcome, nil
}

func (a *Applier) judge(store settings.Store) (outcome Outcome, err error) {
	if _, err := store.Load(); err != nil {
		return outcome, err
	}
	next, err := a.Workspace.Config(a.Given...)
	if err != nil || next.Revision == a.Running.Revision {
		return outcome, err
	}
	if err := os.MkdirAll(next.WorkingDir, 0o700); err != nil {
		return outcome, fmt.Errorf("working_dir cannot be used: %w", err)
	}
	if a.Prepare != nil {
		outcome.Restart, err = a.Prepare()
	}
	// Only a start shows whether a new address or database works, and nobody may be there to repair it.
	if a.Prepare == nil || next.HTTP.Listen != a.Running.HTTP.Listen || next.DatabaseURL != a.Running.DatabaseURL {
		return Outcome{ByHand: true}, err
	}
	return outcome, err
}

// remember returns a function that gives files the content that they have now.
func remember(paths []string) (restore func() error, err error) {
	before := map[string][]byte{}
	for _, path := range paths {
		if before[path], err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return func() (err error) {
		for path, content := range before {
			switch now, _ := os.ReadFile(path); {
			case string(now) == string(content):
			case content == nil:
				err = errors.Join(err, os.Remove(path))
			default:
				err = errors.Join(err, atomicfile.Write(path, content, 0o600))
			}
		}
		return err
	}, nil
}
