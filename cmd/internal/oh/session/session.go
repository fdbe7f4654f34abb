// Package session is one run of oh: a conversation with the harness alone, kept
// in files, with its commands, its consents and its tasks.
package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/projectmemory"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// View shows a session. Calls come one at a time, and must not call the session.
type View interface {
	// Text has the whole of the message being written, and Tool an action about to run.
	Text(soFar string)
	Tool(name, summary string)
	// Entry has each record of the conversation as it is stored.
	Entry(harness.Entry)
	// Reset replaces the conversation.
	Reset(history []harness.Entry)
	// Answer is a command's output, Note something said in passing, and Fail an error.
	Answer(markdown string)
	Note(markdown string)
	Fail(markdown string)
	// Event has what only a screen shows.
	Event(backend.Event)
}

// Options is how a session starts.
type Options struct {
	// Resume is nil for a new session.
	Resume *sessionfile.Session
	Name   string
	Themes []string
}

// Session is one conversation with its tasks. It must be closed before its [Runtime] is.
type Session struct {
	runtime *Runtime
	themes  []string
	ctx     context.Context
	end     context.CancelFunc
	// workers are all its goroutines.
	workers sync.WaitGroup

	// mu guards what follows, the threads' state and the view.
	mu sync.Mutex
	// changed is signalled when any work ends.
	changed   *sync.Cond
	view      View
	saved     *sessionfile.Session
	main      *thread
	overrides overrides
	// input is what the user has sent, with the one being handled first.
	input         []input
	cancelCommand context.CancelFunc
	// epoch rises whenever the settings, mode or model change, so that running turns rebuild their agents.
	epoch    int
	serial   int
	requests []*request
	tasks    []*thread
	teams    []string
	// memoryJobs counts the extractions and consolidations under way. proposal is what /dream preview has shown.
	memoryJobs int
	proposal   *projectmemory.Changes
	status     backend.Status
	commands   []loader.Command
}

type input struct {
	text, piped string
	// pictures are the paths of those that go with the text.
	pictures []string
}

// Start opens a session, and starts the MCP servers.
func Start(rt *Runtime, view View, o Options) *Session {
	s := &Session{runtime: rt, view: view, themes: o.Themes}
	s.changed = sync.NewCond(&s.mu)
	s.ctx, s.end = context.WithCancel(context.Background())
	s.open(cmp.Or(o.Resume, sessionfile.New()))
	if rt.Mode != "" {
		s.main.plan = nil
	}
	s.saved.Name = cmp.Or(o.Name, s.saved.Name)
	if loaded, err := rt.Settings(); err == nil {
		for _, warning := range loaded.Warnings() {
			if !strings.Contains(warning, "this version does not use") { // The Python version writes all such keys.
				s.note(md.Text(warning))
			}
		}
	}
	rt.Loader.StartMCP(func(down mcp.Status) bool {
		s.note("The MCP server " + md.Code(down.Name) + " is down: " + md.Text(down.Reason))
		return true
	})
	if !rt.Unattended {
		s.workers.Go(s.refresh)
	}
	return s
}

// open makes saved the conversation. A turn that was cut off is ended, never carried on unasked.
func (s *Session) open(saved *sessionfile.Session) {
	if n := len(saved.Entries); n > 0 && saved.Entries[n-1].Ending == "" {
		saved.Entries = append(saved.Entries, harness.Interrupt(saved.Entries, nil, "The last turn was cut off.")...)
	}
	s.saved, s.main = saved, &thread{s: s, entries: saved.Entries, dir: s.runtime.Dir, permit: &permit.Permit{}}
	if info, err := os.Stat(saved.Dir); err == nil && info.IsDir() {
		s.main.dir = saved.Dir
	}
	if saved.Plan {
		s.main.plan = new(true)
	}
	s.view.Reset(saved.Entries)
}

// save stores the conversation with entries as its transcript. mu is held.
func (s *Session) save(entries []harness.Entry) error {
	s.saved.Entries, s.saved.Plan, s.saved.Dir = entries, s.main.plan != nil && *s.main.plan, ""
	if s.main.dir != s.runtime.Dir {
		s.saved.Dir = s.main.dir
	}
	if err := s.runtime.Store.Save(s.saved); err != nil {
		return fmt.Errorf("the session cannot be saved: %w", err)
	}
	return nil
}

// saveState stores the folder, the plan mode and the cost of a session that has a file.
func (s *Session) saveState() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.main.entries) == 0 {
		return nil
	}
	return s.save(s.main.entries)
}

// End cancels all work, and takes no more.
func (s *Session) End() { s.locked(s.end) }

// Close waits for the work to end, and runs the hooks of a session's end.
func (s *Session) Close() {
	s.End()
	s.workers.Wait()
	s.endHooks("exit")
}

func (s *Session) endHooks(reason string) {
	t := s.current()
	if agent, _, err := t.agent(); err == nil && len(t.history()) > 0 {
		s.runtime.Loader.Background(func(ctx context.Context) { agent.EndSession(ctx, reason, meter{s}) })
	}
}

// Done is closed by /exit.
func (s *Session) Done() <-chan struct{} { return s.ctx.Done() }

// ID names the session for --resume. It is empty if nothing has been said.
func (s *Session) ID() (id string) {
	s.locked(func() {
		if len(s.main.entries) > 0 {
			id = s.saved.ID
		}
	})
	return id
}

func (s *Session) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Session) current() (t *thread) {
	s.locked(func() { t = s.main })
	return t
}

func (s *Session) note(text string) { s.locked(func() { s.view.Note(s.runtime.Secrets.Remove(text)) }) }

func (s *Session) nextID(prefix string) string {
	s.serial++
	return prefix + strconv.Itoa(s.serial)
}

// Send takes a message or a slash command, and returns at once.
func (s *Session) Send(text string) { s.SendWith(text, "") }

// SendWith is Send with piped input, which counts as outside text.
func (s *Session) SendWith(text, piped string) { s.send(input{text: text, piped: clip.Valid(piped)}) }

func (s *Session) send(in input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in.text = strings.TrimSpace(clip.Valid(in.text)); in.text == "" || s.ctx.Err() != nil {
		return
	}
	if s.input = append(s.input, in); len(s.input) == 1 {
		s.workers.Go(s.dispatch)
	}
	s.showBusy()
}

// dispatch handles the input in order, until there is none.
func (s *Session) dispatch() {
	for more := true; more; {
		ctx, cancel := context.WithCancel(s.ctx)
		var next input
		s.locked(func() { next, s.cancelCommand = s.input[0], cancel })
		if ctx.Err() == nil {
			s.handle(ctx, next)
		}
		cancel()
		s.locked(func() {
			s.input = s.input[1:]
			more = len(s.input) > 0
			s.showBusy()
		})
	}
}

// say gives the agent a message, with the date and what the memory has on it.
func (s *Session) say(entries []harness.Entry, piped string) {
	t, message := s.current(), &entries[0]
	var seen strings.Builder
	for _, e := range harness.Context(t.history()) {
		seen.WriteString(e.Preface)
	}
	preface := "[" + time.Now().Format("Monday 2006-01-02 15:04 MST") + "]\n"
	if loaded, err := s.runtime.Settings(); err == nil && loaded.Memory().Enabled {
		preface += s.runtime.Secrets.Remove(s.runtime.memory.Recall(message.Text, seen.String(), loaded.Memory().MaxRecalled))
	}
	message.Preface = strings.TrimSpace(preface + "\n" + message.Preface)
	if strings.TrimSpace(piped) != "" {
		message.Text, message.Outside = message.Text+"\n\nStandard input:\n\n"+md.Block("", s.runtime.Secrets.Remove(piped)), true
	}
	s.locked(func() {
		t.accept(entries...)
		s.withdraw(t)
	})
}

// Interrupt ends the turn, the command under way and every task.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancelCommand != nil {
		s.cancelCommand()
	}
	s.main.stop()
}

// Wait returns once nothing runs and nothing waits to: no turn, task or memory job.
func (s *Session) Wait() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.input)+s.memoryJobs > 0 || s.main.running || slices.ContainsFunc(s.tasks, func(t *thread) bool { return t.running }) {
		s.changed.Wait()
	}
}

// setMode applies to the turn and the tasks under way, from their next call.
func (s *Session) setMode(mode permission.Mode, plan *bool) {
	s.locked(func() {
		s.overrides.mode, s.main.plan = cmp.Or(mode, s.overrides.mode), plan
		s.invalidateAgents()
	})
}
