// Package pythonimport takes in what the Python version has left in a workspace. It
// only reads the old files.
package pythonimport

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/python"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// The store keeps what is imported as the notes of a bot of this name.
const (
	noteOwner  = "import"
	doneMark   = "done"
	sessionKey = "session "
	// terminalKey stands for the sessions that had no chat.
	terminalKey = "terminal"
)

const heading = "From the Python version, whose files are left as they are:"

// ReportIn finds the import's report, with its line break, in what a gateway has printed.
func ReportIn(output string) string {
	_, rest, found := strings.Cut(output, heading)
	if !found {
		return ""
	}
	rest, _, _ = strings.Cut(rest, "\n\n")
	return heading + rest + "\n"
}

// Service imports at the gateway's first start.
type Service struct {
	memory *memory.Service
	out    io.Writer
}

// New returns a Service, which writes its report to out.
func New(m *memory.Service, out io.Writer) Service { return Service{m, out} }

// Register has the import run at start-up, and each chat's old history join it when it next writes.
func (s Service) Register(r *feature.Registry) {
	r.Addressed = append(r.Addressed, adopt)
	r.Started = append(r.Started, func(tx *store.Tx) error {
		report, err := (&Importer{Tx: tx, Memory: s.memory}).once()
		if len(report) > 0 {
			tx.AfterCommit(func() { _, _ = fmt.Fprint(s.out, md.Visible(strings.Join(report, "\n")), "\n\n") })
		}
		return err
	})
}

// Importer imports into a transaction.
type Importer struct {
	Tx     *store.Tx
	Memory *memory.Service
	// Preview writes no files. The caller rolls the transaction back.
	Preview bool
	report  []string
}

func (m *Importer) say(format string, args ...any) {
	m.report = append(m.report, fmt.Sprintf(format, args...))
}

// once is Import for start-up. It returns nothing for a workspace that is not the
// Python version's, or has been imported.
func (m *Importer) once() ([]string, error) {
	if !python.HasUsed(m.Memory.Workspace.Dir) {
		return nil, nil
	}
	if done, err := m.Tx.ChannelNote(noteOwner, doneMark); done != "" || err != nil {
		return nil, err
	}
	return m.Import()
}

// Import takes in what it has not taken before, and returns a report.
func (m *Importer) Import() ([]string, error) {
	m.report = []string{heading}
	owner, err := m.Memory.People.Owner(m.Tx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.importSessions(), m.importNotes(owner), m.importJobs(owner), m.describeSetUp(owner)); err != nil {
		return nil, err
	}
	return m.report, m.Tx.SetChannelNote(noteOwner, doneMark, "yes")
}

// isNew remembers a thing, so that it is not imported again after it has been deleted.
func (m *Importer) isNew(name string) (bool, error) {
	if seen, err := m.Tx.ChannelNote(noteOwner, "seen "+name); seen != "" || err != nil {
		return false, err
	}
	return true, m.Tx.SetChannelNote(noteOwner, "seen "+name, "yes")
}

func (m *Importer) importNotes(owner store.Person) error {
	own := m.Memory.Of(m.Tx, owner)
	if err := own.Refresh(); err != nil {
		return err
	}
	state, err := memory.StateOf(m.Tx, owner.ID)
	count := 0
	for _, name := range slices.Sorted(maps.Keys(state.Files)) {
		if file := state.Files[name]; file.Problem != "" {
			m.say("- Skipped memory/%s: %s", name, file.Problem)
		} else if file.Note != 0 {
			count++
		}
	}
	index, _ := textfile.Read(filepath.Join(m.Memory.Workspace.Dir, "memory", notes.IndexFile)) // Any problem has been named.
	if caption := notes.Caption(index.Content); caption != "" {
		m.say("- The line under MEMORY.md's heading is taken for its caption, and is not a note: %s", clip.Line(caption, 120))
	}
	groups, _ := filepath.Glob(filepath.Join(m.Memory.Workspace.Dir, "groups", "*", "*.json"))
	m.say("- Notes: %d. They are now the owner's alone.", count)
	m.say("- Managed groups: %d.", len(groups))
	return err
}

func (m *Importer) describeSetUp(owner store.Person) error {
	accounts, err := m.Tx.Accounts(owner.ID)
	if len(accounts) == 0 {
		m.say("- There is no owner in any chat app yet: send the bot the gateway's one-time code.")
	} else {
		m.say("- The owner is %s; set `owner` in gateway.json if that is wrong. Others in allow_from are members, whose commands the owner decides. /link joins your other accounts.", accounts[0].ID)
	}
	config := m.Memory.People.Config
	m.say("- These options now take effect: permission_mode (%s) and session_routing (%s).", cmp.Or(config.PermissionMode, "unset"), config.SessionRouting)
	m.say("- Commands run in a sandbox, unless you set sandbox.off to true.")
	return err
}
