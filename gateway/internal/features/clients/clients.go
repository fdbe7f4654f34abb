// Package clients lets a person's other programs talk to the agent. It is a channel whose platform is the
// database: a reply waits there for the request that is open, and all else goes to the person's own chat.
package clients

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// Service is the channel [people.API].
type Service struct {
	db        *store.DB
	workspace config.Workspace
	people    people.Directory
	outbox    *outbox.Outbox
	// watchers has a *Watcher for each thread on which a client of this replica waits.
	watchers sync.Map
}

// New returns a Service.
func New(db *store.DB, w config.Workspace, directory people.Directory, out *outbox.Outbox) *Service {
	return &Service{db: db, workspace: w, people: directory, outbox: out}
}

// Register adds the job and the hooks.
func (s *Service) Register(r *feature.Registry) {
	jobs.Handle(r.Jobs, s.forward)
	r.Pruned = append(r.Pruned, prune)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		if t.Conversation.Target.To.Channel == people.API {
			// A client has no buttons, so the model asks in its answer.
			tools.Equip = append(tools.Equip, func(a *harness.Agent) {
				a.Policy.DeniedTools = append(slices.Clip(a.Policy.DeniedTools), "ask_user_question")
			})
		}
	})
}

// Name implements [channels.Channel].
func (*Service) Name() string { return people.API }

// Listen implements [channels.Channel]. Messages come over HTTP.
func (*Service) Listen(ctx context.Context, _ channels.Receiver) error {
	<-ctx.Done()
	return ctx.Err()
}

// Split implements [channels.Channel].
func (*Service) Split(markdown string) []channels.Part { return []channels.Part{{Markup: markdown}} }

// Send implements [channels.Channel]. No message reaches it, since Take has had them all.
func (*Service) Send(context.Context, channels.Outgoing) (string, error) {
	return "", errors.ErrUnsupported
}

// Take implements [outbox.Inline].
func (s *Service) Take(tx *store.Tx, m *store.OutboxMessage) (bool, error) {
	r, err := store.First(tx, (*Request).fields, selectRequests+`thread = $1 AND `+unanswered+tx.ForUpdate(), m.To.Thread)
	if err != nil {
		return false, err
	}
	if r != nil && m.FileName() == "" && len(m.Buttons) == 0 {
		tx.AfterCommit(func() { s.Writing(r.Address(), "") })
		return true, tx.Exec(`INSERT INTO client_replies (request_id, text, interim) VALUES ($1, $2, $3)`, r.ID, m.Text, m.Silent)
	}
	p, err := tx.Person(m.To.Chat)
	if err != nil {
		return false, err
	}
	m.Target = store.Target{}
	m.To, err = s.people.ReachNow(tx, p)
	return false, err
}

// Watcher follows what a turn on this replica is writing.
type Watcher struct {
	// Changed has a value when the draft or the replies may have changed.
	Changed chan struct{}
	// Replaced is closed when a repeat of the request takes over. Its first client may be gone without a sign.
	Replaced chan struct{}

	mu    sync.Mutex
	draft string
}

// Watch starts following a request's conversation, until stop is called.
func (s *Service) Watch(r Request) (w *Watcher, stop func()) {
	w = &Watcher{Changed: make(chan struct{}, 1), Replaced: make(chan struct{})}
	before, _ := s.watchers.Swap(r.Thread, w)
	if first, ok := before.(*Watcher); ok {
		close(first.Replaced)
	}
	return w, func() { s.watchers.CompareAndDelete(r.Thread, w) }
}

// Draft returns the reply so far, whose secrets have not been removed.
func (w *Watcher) Draft() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.draft
}

// Writing implements [outbox.Inline].
func (s *Service) Writing(to channels.Address, soFar string) {
	found, _ := s.watchers.Load(to.Thread)
	w, ok := found.(*Watcher)
	if !ok {
		return
	}
	w.mu.Lock()
	w.draft = soFar
	w.mu.Unlock()
	select {
	case w.Changed <- struct{}{}:
	default:
	}
}

// folderOf is named as the outbox's others are, so that it is pruned with them.
func (s *Service) folderOf(r Request) string { return filepath.Join(s.workspace.Dir, "outbox", r.ID) }

// Keep stores the nth file of a request until its turn has taken it, and returns its reference.
func (s *Service) Keep(r Request, n int, content []byte) (ref string, _ error) {
	if err := os.MkdirAll(s.folderOf(r), 0o700); err != nil {
		return "", err
	}
	return r.ID + "/" + strconv.Itoa(n), atomicfile.Stream(filepath.Join(s.folderOf(r), strconv.Itoa(n)), func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}

// Download implements [channels.Downloader].
func (s *Service) Download(_ context.Context, ref string) (io.ReadCloser, error) {
	file, err := os.OpenInRoot(filepath.Join(s.workspace.Dir, "outbox"), ref)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, channels.ErrGone
	}
	return file, err
}
