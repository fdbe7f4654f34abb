package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/learning"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/talk"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	forgotten = "[Forgotten at the user's request.]"
	// maxForgotten keeps one common word from erasing a whole history.
	maxForgotten = 100
	// matchLength is how much of each match is shown.
	matchLength = 120
)

// Erasure is all that matches some words. Finding it changes nothing; [Erasure.Apply] erases it.
type Erasure struct {
	m       Memory
	phrases search.Phrases

	// These have a line to show for each match.
	notes, turns, talk, jobs, lines []string
	// mentions counts the entries that lose only some lines: summaries, reminders and tool output.
	mentions int
	// busy means that work under way matches too, which is left alone.
	busy  bool
	files []SavedFile
	// fileSteps and steps erase the matches from files and from the database.
	fileSteps, steps []func() error

	// send queues are the chats of the conversations that have been gone through.
	queues map[string]bool
	// prompts are the messages that asked for consent in those conversations.
	prompts map[int64]bool
	// sources are the turns that the matching notes came from.
	sources map[[2]int64]bool
	// said holds the texts of the entries that go, and erased where they stand.
	said   map[string]bool
	erased map[[2]int64]bool
	// titles are those that the user's entries would give a session, which may lack the matching words.
	titles map[string]bool
	// sent and output have the paths that those entries name: the user's entries, and the tools'.
	sent, output strings.Builder
	// inConsole is what goes of the messages and files that the local chat shows.
	inConsole chatlines.Gone
}

// matches ignores the workspace's own path, or "Sam" would match every attachment under /home/sam.
func (e *Erasure) matches(text string) bool {
	return e.phrases.In(strings.ReplaceAll(text, e.m.Workspace.Dir, ""))
}

// withoutMatches drops the lines that match.
func (e *Erasure) withoutMatches(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), e.matches), "\n")
}

// phrase returns the terms of some words, or those of the note that "#12" names.
func (m Memory) phrase(what string) (search.Phrases, error) {
	if id, isID := strings.CutPrefix(what, "#"); isID {
		number, _ := strconv.ParseInt(id, 10, 64) // No note has the id 0.
		n, err := m.Get(number)
		if err != nil {
			return nil, err
		}
		what = n.Full()
	}
	terms := search.Terms(what)
	if len(terms) == 0 {
		return nil, m.refuse(lang.Errorf("Say what to forget, as in `/forget locker code`, or give a note's number, as in `/forget #12`."))
	}
	return search.Phrases{terms}, nil
}

// FindErasure finds the note with an id, or all that has every one of some words.
// files is what [FileSearch.Run] returned for them.
func (m Memory) FindErasure(what string, files []SavedFile) (*Erasure, error) {
	e := &Erasure{
		m: m, queues: map[string]bool{}, prompts: map[int64]bool{}, titles: map[string]bool{},
		sources: map[[2]int64]bool{}, said: map[string]bool{}, erased: map[[2]int64]bool{},
	}
	err := errors.Join(m.Refresh(), m.Index(0))
	if err == nil {
		e.phrases, err = m.phrase(what)
	}
	if err != nil {
		return nil, err
	}
	index, err := LockIndex(m.Tx, m.Holder, MessageIndex)
	if err != nil {
		return nil, err
	}
	matching, err := index.Documents(func(d Document) bool { return e.matches(d.Text) })
	if err == nil && len(matching) > maxForgotten {
		err = m.refuse(lang.Errorf("That matches %d messages, and I erase at most %d at once. Add a word or two.", len(matching), maxForgotten))
	}
	for _, find := range []func() error{e.findNotes, e.findTurns, e.findTalk, e.findSchedules, e.findCards, e.findLessons, e.findProfileLines} {
		if err == nil {
			err = find()
		}
	}
	if err == nil {
		files, err = e.findPassages(files)
	}
	e.findFiles(files)
	e.steps = append(e.steps, func() error { return e.eraseCopies(index) })
	return e, err
}

// Empty reports whether nothing matches.
func (e *Erasure) Empty() bool {
	return len(e.notes)+len(e.turns)+len(e.talk)+len(e.jobs)+len(e.lines)+len(e.files)+e.mentions == 0
}

// fingerprint differs if the matches do.
func (e *Erasure) fingerprint() string {
	return hashOf(fmt.Sprintf("%q", [][]string{e.notes, e.turns, e.talk, e.jobs, e.lines}))
}

// Apply erases the matches, in the transaction that found them. The files go first,
// so that after a failure the database still leads to what is left of them.
// [store.DB.Scrub] must follow the commit.
func (e *Erasure) Apply() error {
	// The copies that /undo keeps may be of any file, and are too many to search.
	dropSnapshots := func() error {
		return snapshot.Store{Dir: e.m.Workspace.Snapshots(e.m.Person.ID)}.Clear(context.Background())
	}
	for _, step := range append(slices.Clip(e.fileSteps), dropSnapshots) {
		if err := step(); err != nil {
			return e.m.refuse(lang.Errorf("I could not erase a file, so I stopped: %s", err.Error()))
		}
	}
	for _, step := range e.steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// findNotes lists the pinned ones first, since a long list is cut.
func (e *Erasure) findNotes() error {
	index, err := LockIndex(e.m.Tx, e.m.Holder, NoteIndex)
	if err != nil {
		return err
	}
	all, err := NotesOf(e.m.Tx, e.m.Holder)
	state, stateErr := StateOf(e.m.Tx, e.m.Holder)
	if err := cmp.Or(err, stateErr); err != nil {
		return err
	}
	var pinned []string
	var texts [][]string
	for _, n := range all {
		versions, err := VersionsOf(e.m.Tx, n)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(versions, func(v Note) bool { return e.matches(v.Full()) }) {
			continue
		}
		for _, v := range versions {
			// A recalled line has only the start of a long note.
			if terms := search.Terms(clip.Line(v.Text, LineLength/2)); len(terms) > 2 {
				texts = append(texts, terms[:min(len(terms), 12)])
			}
			e.sources[[2]int64{v.Conversation, v.Seq}] = true
		}
		if n.Pinned {
			pinned = append(pinned, Line(n, matchLength))
		} else {
			e.notes = append(e.notes, Line(n, matchLength))
		}
		e.steps = append(e.steps, func() error { return index.EraseNote(&n) })
		for name, file := range state.Files {
			if file.Note == n.ID && !strings.EqualFold(name, notes.IndexFile) {
				dir, _ := e.m.places()
				e.fileSteps = append(e.fileSteps, SavedFile{Dir: dir, Name: name}.remove)
			}
		}
	}
	e.notes, e.phrases = append(pinned, e.notes...), append(e.phrases, texts...)
	return nil
}

// findTalk takes what was said in the chat around the agent's conversations.
func (e *Erasure) findTalk() error {
	texts, erase, err := talk.Matching(e.m.Tx, e.m.Holder, func(text string) bool { return e.said[text] || e.matches(text) })
	for _, text := range texts {
		if !e.said[text] {
			e.talk = append(e.talk, clip.Line(text, matchLength))
		}
	}
	e.steps = append(e.steps, erase)
	return err
}

// findSchedules takes the person's own: in a group, those made there.
func (e *Erasure) findSchedules() error {
	tx := e.m.Tx
	all, err := schedule.Of(tx, e.m.Person)
	for _, s := range all {
		switch {
		case !e.m.private() && s.Scope != e.m.Holder || s.Persona() != e.m.persona():
		case s.Person != "" && e.matches(s.Name+"\n"+s.Text):
			e.jobs = append(e.jobs, clip.Line(s.Name+": "+s.Text, matchLength))
			e.steps = append(e.steps, func() error { return schedule.Remove(tx, s) })
		default:
			e.steps = append(e.steps, func() error { return schedule.EraseRunDetails(tx, s.ID, e.matches) })
		}
	}
	return err
}

func (e *Erasure) findCards() error {
	if !e.m.private() {
		return nil
	}
	tx := e.m.Tx
	queues, err := autopilot.LockQueuesOf(tx, e.m.Person.ID)
	for _, q := range queues {
		cards, err := autopilot.Cards(tx, q)
		if err != nil {
			return err
		}
		for _, c := range cards {
			progress := *cmp.Or(c.Progress, &autopilot.Progress{})
			switch {
			case !e.matches(strings.Join([]string{c.Title, c.Body, c.Note, c.Branch, progress.Report, progress.Failure}, "\n")):
			case progress.Task != 0:
				e.busy = true
			default:
				e.jobs = append(e.jobs, clip.Line(c.Name+": "+c.Title, matchLength))
				e.steps = append(e.steps, func() error { return autopilot.EraseCard(tx, q, c.Name) })
			}
		}
		e.steps = append(e.steps, func() error { return autopilot.EraseJournalLines(tx, q, e.matches) })
	}
	return err
}

// findLessons looks in every version of the skills that the person has taught.
func (e *Erasure) findLessons() error {
	if !e.m.private() {
		return nil
	}
	lines, erase, err := learning.Matching(e.m.Tx, e.m.Person.ID, e.m.persona(), e.matches)
	for _, line := range lines {
		e.lines = append(e.lines, clip.Line(line, matchLength))
	}
	e.steps = append(e.steps, erase)
	return err
}

// findProfileLines looks in user.md, its versions, and the index of the memory folder.
func (e *Erasure) findProfileLines() error {
	if !e.m.private() {
		return nil
	}
	show := func(name, text string) {
		for line := range strings.Lines(text) {
			if shown := name + ": " + clip.Line(line, matchLength); e.matches(line) && !slices.Contains(e.lines, shown) {
				e.lines = append(e.lines, shown)
			}
		}
	}
	dir, profile := e.m.places()
	paths := []string{profile}
	if e.m.ownsMemoryFolder() {
		paths = append(paths, filepath.Join(dir, notes.IndexFile))
	}
	for _, path := range paths {
		show(filepath.Base(path), readProfile(path))
		e.fileSteps = append(e.fileSteps, func() error { return e.eraseLines(path) })
	}
	versions, err := profilesOf(e.m.Tx, e.m.Holder)
	for _, v := range versions {
		if show(filepath.Base(profile), v.Text); e.withoutMatches(v.Text) != v.Text {
			v.Text = e.withoutMatches(v.Text)
			e.steps = append(e.steps, func() error { return rewriteProfile(e.m.Tx, e.m.Holder, v) })
		}
	}
	return err
}

// eraseCopies clears what only repeats the matches: the index, the local chat and the outbox.
func (e *Erasure) eraseCopies(index *Index) error {
	doomed, err := index.Documents(func(d Document) bool { return e.erased[[2]int64{d.Conversation, d.Seq}] || e.matches(d.Text) })
	if err = errors.Join(err, index.Remove(doomed...)); err == nil && e.m.private() && e.m.Person.Owner {
		err = e.m.eraseLocalChat(func(text string) bool { return text != "" && e.said[text] || e.matches(text) || e.quotesTitle(text) }, e.inConsole)
	}
	if err != nil {
		return err
	}
	err = e.m.Tx.EraseDeliveries(func(d store.Delivery) bool {
		l := d.Message
		// The owner's chat has the prompts for a member's calls.
		inTheirChat := e.queues[store.SendQueueOf(l.To)] || l.Asker != nil && e.queues[store.SendQueueOf(l.Asker.To)]
		if d.State == store.Pending {
			return false
		}
		// The copy of a file or of a tool's output may hold it where no search looks.
		return l.Text != "" && e.said[l.Text] && (inTheirChat || d.State == store.Sent) ||
			inTheirChat && e.quotesTitle(l.Text) ||
			inTheirChat && d.State != store.Undeliverable && (l.FileName() != "" || l.Call != nil) ||
			(inTheirChat || e.prompts[d.ID] || e.prompts[l.Amends]) && e.matches(l.Text+"\n"+l.FileName()+"\n"+l.IfRefused)
	})
	return cmp.Or(err, e.m.changeState(func(state *State) error {
		state.Preview, state.Forget = nil, nil
		for name, file := range state.Files {
			if n, err := NoteByID(e.m.Tx, e.m.Holder, file.Note); err != nil {
				return err
			} else if n == nil && file.Note != 0 {
				delete(state.Files, name)
			}
		}
		return nil
	}))
}
