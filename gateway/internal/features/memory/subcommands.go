package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const listedNotes = 200

// Subcommand is one of the things that /memory and `ohmo memory` do. It answers in plain text.
type Subcommand struct {
	// Usage starts with the subcommand's name.
	Usage, Description string
	Run                func(m Memory, args string) (string, error)
}

// Name is the subcommand's first word.
func (o Subcommand) Name() string { return strings.Fields(o.Usage)[0] }

// Subcommands lists what can follow /memory and `ohmo memory`, described in l.
func Subcommands(l lang.Lang) []Subcommand {
	pin := func(pinned bool) func(Memory, string) (string, error) {
		return onNote(func(m Memory, n *Note, _ string) (string, error) {
			answer := l.T("Noted.")
			if pinned {
				total, err := m.pinnedWith(n.Note, n.ID)
				if err != nil {
					return "", err
				}
				answer = l.T("Pinned. Pinned notes now have %d of their %d bytes.", total, maxPinnedBytes)
			}
			return answer, m.Change(n.ID, func(n *notes.Note) {
				if n.Pinned = pinned; pinned {
					n.Expires = time.Time{} // It could not otherwise be always recalled.
				}
			})
		})
	}
	return []Subcommand{
		{"list", l.T("List the notes"), Memory.list},
		{"search WORDS", l.T("Search the notes and past conversations"), Memory.searchFor},
		{"show NOTE", l.T("Show a note, by its number or title"), onNote(Memory.show)},
		{"add [TITLE ::] TEXT", l.T("Add a note"), Memory.add},
		{"edit NOTE TEXT", l.T("Give a note a new text"), onNote(Memory.edit)},
		{"pin NOTE", l.T("Always recall a note"), pin(true)},
		{"unpin NOTE", l.T("Recall a note only when it matches"), pin(false)},
		{"remove NOTE", l.T("Remove a note, and keep its history"), onNote(func(m Memory, n *Note, _ string) (string, error) { return l.T("Noted."), m.Remove(n.ID) })},
		{"history NOTE|user.md", l.T("List the versions of a note, or of user.md"), Memory.history},
		{"restore NOTE|user.md VERSION", l.T("Go back to a version"), Memory.restore},
	}
}

// find takes a number, a title or a file's name from the start of args.
func (m Memory) find(args string) (n *Note, rest string, err error) {
	word, rest, _ := strings.Cut(args, " ")
	if id, err := strconv.ParseInt(strings.TrimPrefix(word, "#"), 10, 64); err == nil {
		n, err := m.Get(id)
		return n, strings.TrimSpace(rest), err
	}
	all, err := NotesOf(m.Tx, m.Holder)
	if err != nil {
		return nil, "", err
	}
	state, err := StateOf(m.Tx, m.Holder)
	for _, n := range slices.Backward(all) {
		if n.Title != "" && strings.EqualFold(n.Title, args) {
			return &n, "", err
		}
		file := strings.TrimSuffix(word, ".md") + ".md"
		if state.Files[file].Note == n.ID || strings.EqualFold(n.FileName(nil), file) || word != "" && n.Note.ID == word {
			return &n, strings.TrimSpace(rest), err
		}
	}
	return nil, "", cmp.Or(err, m.refuse(lang.Errorf("There is no note %q; give its number from the list.", args)))
}

func onNote(do func(m Memory, n *Note, rest string) (string, error)) func(Memory, string) (string, error) {
	return func(m Memory, args string) (string, error) {
		n, rest, err := m.find(args)
		if err != nil {
			return "", err
		}
		return do(m, n, rest)
	}
}

func (m Memory) list(string) (string, error) {
	live, err := m.Live()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, n := range live[max(0, len(live)-listedNotes):] {
		lines = append(lines, Line(n, 160))
	}
	if len(live) == 0 {
		lines = []string{m.lang().T("There are no notes yet.")}
	} else if len(live) > listedNotes {
		lines = append(lines, m.lang().T("These are the latest of %d notes. A search or an export has the rest.", len(live)))
	}
	state, err := StateOf(m.Tx, m.Holder)
	for _, name := range slices.Sorted(maps.Keys(state.Files)) {
		if problem := state.Files[name].Problem; problem != "" {
			lines = append(lines, m.lang().T("⚠️ %s was skipped: %s", name, problem))
		}
	}
	if state.Trouble != "" && m.People.Config.Memory.Embeddings != nil {
		lines = append(lines, m.lang().T("⚠️ Some notes are found only by their words, since the embeddings failed: %s", state.Trouble))
	}
	return strings.Join(lines, "\n"), err
}

func (m Memory) searchFor(query string) (string, error) {
	m.Conversation = nil // The user cannot see the model's context.
	lines, _, err := m.Search(Query{Text: query, Limit: 10, Typed: true}, 200)
	return cmp.Or(strings.Join(lines, "\n"), m.lang().T("I found nothing.")), err
}

func (m Memory) show(n *Note, _ string) (string, error) {
	l := m.lang()
	lines := []string{l.T("#%d, version %d, importance %d, first noted on %s", n.ID, n.Version, n.Importance, n.Created.Format(time.DateOnly))}
	if !n.Expires.IsZero() {
		lines = append(lines, l.T("It expires on %s.", n.Expires.Format(time.DateOnly)))
	}
	if n.Removed {
		lines = append(lines, l.T("It has been removed."))
	}
	source, err := m.Tx.EntriesBetween(n.Conversation, n.Seq, n.Seq+1)
	if len(source) > 0 {
		lines = append(lines, l.T("It comes from: %s", clip.Line(source[0].Text, 200)))
	}
	return strings.Join(append(lines, "", n.Full()), "\n"), err
}

func (m Memory) add(args string) (string, error) {
	note := notes.Note{Text: args}
	if title, text, ok := strings.Cut(args, " :: "); ok {
		note = notes.Note{Title: title, Text: text}
	}
	n, err := m.Save(note, 0)
	if err != nil {
		return "", err
	}
	return Line(*n, 160), nil
}

func (m Memory) edit(n *Note, text string) (string, error) {
	n.Text, n.Removed, n.Updated = text, false, time.Time{}
	n, err := m.Save(n.Note, n.ID)
	if err != nil {
		return "", err
	}
	return Line(*n, 160), nil
}

func (m Memory) history(args string) (string, error) {
	var lines []string
	if args == "user.md" && m.private() {
		versions, err := profilesOf(m.Tx, m.Holder)
		for _, v := range versions {
			lines = append(lines, fmt.Sprintf("%d: %s, %d B, %s", v.Version, time.UnixMilli(v.CreatedAt).In(m.now().Location()).Format("2006-01-02 15:04"), len(v.Text), clip.Line(v.Text, 80)))
		}
		return cmp.Or(strings.Join(lines, "\n"), m.lang().T("I found nothing.")), err
	}
	return onNote(func(m Memory, n *Note, _ string) (string, error) {
		versions, err := VersionsOf(m.Tx, *n)
		for _, v := range versions {
			if v.Removed {
				v.Title, v.Text = "", m.lang().T("It has been removed.")
			}
			lines = append(lines, fmt.Sprintf("%d: %s", v.Version, Line(v, 300)))
		}
		return strings.Join(lines, "\n"), err
	})(m, args)
}

func (m Memory) restore(args string) (string, error) {
	noSuchVersion := m.refuse(lang.Errorf("There is no such version; `history` lists them."))
	if number, ok := strings.CutPrefix(args, "user.md "); ok && m.private() {
		versions, err := profilesOf(m.Tx, m.Holder)
		i := slices.IndexFunc(versions, func(v Profile) bool { return strconv.FormatInt(v.Version, 10) == number })
		if i < 0 {
			return "", cmp.Or(err, noSuchVersion)
		}
		_, path := m.places()
		if err := textfile.Write(path, versions[i].Text, 0o600); err != nil {
			return "", m.refuse(err)
		}
		return m.lang().T("Noted."), nil
	}
	return onNote(func(m Memory, n *Note, number string) (string, error) {
		versions, err := VersionsOf(m.Tx, *n)
		i := slices.IndexFunc(versions, func(v Note) bool { return strconv.FormatInt(v.Version, 10) == number })
		if i < 0 {
			return "", cmp.Or(err, noSuchVersion)
		}
		return Line(versions[i], 160), cmp.Or(m.Change(n.ID, func(n *notes.Note) { *n = versions[i].Note }), m.writeBack(versions[i]))
	})(m, args)
}
