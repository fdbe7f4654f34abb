// Package browser is the browser tool: it drives the user's Chromium or Chrome over a pipe, with a
// profile for each person and tabs for each conversation.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const (
	// A conversation's tabs close after idleAfter, or after waitingAfter while the user is being asked.
	idleAfter    = 5 * time.Minute
	waitingAfter = 30 * time.Minute
	// keptFor is how long a page can be brought back, which is as long as a prompt stays open.
	keptFor = 7 * 24 * time.Hour
	// stepLimit bounds one call.
	stepLimit = 30 * time.Second
)

// Config is the settings that a browser starts with. One that runs is started again when they change.
type Config struct {
	Web         settings.Web
	DeniedTools []string
}

// Pool is the profiles in one folder. It starts nothing until one is used, and must be closed.
type Pool struct {
	dir    string
	config func() (Config, error)
	// limit and idle are stepLimit and idleAfter, but in tests.
	limit, idle time.Duration

	mu       sync.Mutex
	profiles map[string]*profile
	life     context.Context
	end      context.CancelFunc
	watching sync.WaitGroup
}

// NewPool keeps its profiles with the secrets, since they hold sign-ins: that folder is closed to tools, and in no backup.
func NewPool(secretsDir string, config func() (Config, error)) *Pool {
	p := &Pool{dir: filepath.Join(secretsDir, "browser"), config: config, limit: stepLimit, idle: idleAfter, profiles: map[string]*profile{}}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends every browser.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.watching.Wait()
}

// Erase deletes a profile, once any process that uses it has let go.
func (p *Pool) Erase(ctx context.Context, name string) error {
	f := p.profile(name)
	if !paths.Exists(f.dir) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*p.limit)
	defer cancel()
	lock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	return os.RemoveAll(f.dir)
}

// profile is one person's browser. It takes one step at a time.
type profile struct {
	*Pool
	dir string
	// turn is held by whoever uses the rest.
	turn    chan struct{}
	browser *chromium
	held    *flock.Flock
	windows map[string]*window
}

func (p *Pool) profile(name string) *profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.profiles[name] == nil {
		p.profiles[name] = &profile{Pool: p, dir: filepath.Join(p.dir, name), turn: make(chan struct{}, 1)}
	}
	return p.profiles[name]
}

// wantedFile asks the process that has the profile to close its browser. Another replica, or a second oh, makes it.
func (f *profile) wantedFile() string { return f.dir + ".wanted" }

func (f *profile) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(f.Pool.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(f.dir+".lock", flock.SetPermissions(0o600))
	defer os.Remove(f.wantedFile())
	for {
		if got, err := lock.TryLock(); got || err != nil {
			return lock, err
		}
		if err := os.WriteFile(f.wantedFile(), nil, 0o600); err != nil {
			return nil, err
		}
		if pause(ctx, 5*pollEvery) != nil {
			return nil, errors.New("another process is using this browser profile; try again in a moment")
		}
	}
}

// use runs one step in a conversation's window, and starts the browser if need be.
func (f *profile) use(ctx context.Context, name string, step func(context.Context, *window) error) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := f.start(ctx); err != nil {
		return err
	}
	w := f.windows[name]
	if w == nil {
		w = &window{browser: f.browser, file: f.recordFile(name), record: loadRecord(f.recordFile(name))}
		f.windows[name] = w
	}
	hung := hang(fmt.Sprintf("the page did not answer within %s, so its tab was closed", f.limit))
	ctx, cancel := context.WithTimeoutCause(ctx, f.limit, hung)
	defer cancel()
	defer context.AfterFunc(f.life, cancel)()
	f.browser.locked(func() { f.browser.stepping = w })
	w.keepFor(f.idle)
	err := step(ctx, w)
	if errors.Is(err, hung) || errors.Is(err, errTabCrashed) {
		w.abandonTab()
	}
	w.keepFor(f.idle)
	return errors.Join(err, f.save(w))
}

type hang string

func (h hang) Error() string { return string(h) }

// save stores what a new process needs in order to go on.
func (f *profile) save(w *window) error {
	ctx, cancel := context.WithTimeout(context.Background(), maxSettling)
	defer cancel()
	switch err := f.browser.saveCookies(ctx); {
	case ctx.Err() != nil || f.browser.ended():
		defer f.stop()
	case err != nil:
		return fmt.Errorf("the browser's sign-ins could not be saved: %w", err)
	}
	return w.save()
}

func (f *profile) start(ctx context.Context) (err error) {
	config, err := f.config()
	if err != nil {
		return err
	}
	if f.browser != nil && !f.browser.ended() && reflect.DeepEqual(config, f.browser.config) {
		return nil
	}
	f.stop()
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	if f.held, err = f.lock(ctx); err != nil {
		return err
	}
	f.prune()
	started, err := launch(ctx, f.dir, config)
	if err != nil {
		return errors.Join(err, f.held.Close())
	}
	f.browser, f.windows = started, map[string]*window{}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() != nil {
		f.stop()
		return errors.New("the program is stopping")
	}
	f.watching.Go(func() { f.watch(started) })
	return nil
}

func (f *profile) stop() {
	if f.browser != nil {
		f.browser.close()
		f.held.Close()
		f.browser, f.windows = nil, nil
	}
}

// prune removes old records, and the copies of files that were uploaded long ago.
func (f *profile) prune() {
	for _, folder := range []string{recordsDir, uploadsDir} {
		entries, _ := os.ReadDir(filepath.Join(f.dir, folder)) // Without the folder there are none.
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
				_ = os.RemoveAll(filepath.Join(f.dir, folder, entry.Name())) // It is tried again at the next start.
			}
		}
	}
}

// watch tidies up for as long as one browser runs.
func (f *profile) watch(started *chromium) {
	for running := true; running; {
		_ = pause(f.life, time.Second/2) // tidy sees that the pool has closed.
		f.turn <- struct{}{}
		if f.browser == started {
			f.tidy()
		}
		running = f.browser == started
		<-f.turn
	}
}

func (f *profile) tidy() {
	for name, w := range f.windows {
		if w.noteWrites() {
			_ = f.save(w) // The next step reports what is wrong.
		}
		if f.browser == nil {
			return
		}
		if time.Now().After(w.until) {
			w.close()
			delete(f.windows, name)
		}
	}
	if len(f.windows) == 0 || f.life.Err() != nil || f.browser.ended() || paths.Exists(f.wantedFile()) {
		f.stop()
	}
}
