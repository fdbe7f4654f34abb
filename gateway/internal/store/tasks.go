package store

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// Task is the record beside a background conversation, whose lock guards it.
type Task struct {
	work.Task
	Conversation int64  `json:"-"`
	Parent       int64  `json:"-"`
	Root         int64  `json:"-"`
	Person       string `json:"-"`
	Depth        int    `json:"depth"`
	// Turn is the parent's turn that started it, or last woke it.
	Turn int64 `json:"turn,omitempty"`
	// Source is what started it. Run is its row in a schedule's history, if any.
	Source Source `json:"source"`
	Run    int64  `json:"run,omitempty"`
	// Quiet tasks report neither failures nor that all is well.
	Quiet bool `json:"quiet,omitempty"`
	// Late is when a run that is being made up was due.
	Late time.Time `json:"late,omitzero"`

	// ModelDown marks one that failed only because no model could be reached.
	ModelDown bool `json:"model_down,omitempty"`
	// Lineage holds the definition of each subagent from the first down to this
	// one. All their limits bind it.
	Lineage []work.Definition `json:"lineage,omitempty"`
	// Swayed means that its prompt was written after reading outside text.
	Swayed bool `json:"swayed,omitempty"`
	// Consented is the command that it may run without asking again.
	Consented string `json:"consented,omitempty"`
	// Shown, if not zero, is all that this command may use, such as the remote that it pushes to.
	Shown permit.Permit `json:"shown,omitzero"`
	// Checks are the commands that a card's agent may run in its folder without asking.
	Checks []string `json:"checks,omitempty"`
	// Origin is whatever its source needs in order to go on when it ends.
	Origin json.RawMessage `json:"errand,omitempty"`

	// Opened is set once its command has started with a terminal, and Keys is what has been typed and not yet passed on.
	Opened *work.Opened `json:"opened,omitempty"`
	Keys   string       `json:"keys,omitempty"`

	// Mail counts the messages that it has been sent, and sent to its parent.
	Mail int `json:"mail,omitempty"`
	// Result is its last report, and Outside whether that may hold outside text.
	Result  string `json:"result,omitempty"`
	Outside bool   `json:"outside,omitempty"`
	// FromFiles is whether that may hold what is in the user's files.
	FromFiles bool `json:"from_files,omitempty"`
}

// Covers reports whether a request was agreed to before the task began, which works in dir.
func (t *Task) Covers(req harness.Request, dir string) bool {
	// Whoever agreed to the command also agreed to the files that it reads.
	readsFiles := req.Caution == harness.SecretFile || req.Caution == harness.PrivateFile
	isCheck := req.Dir == dir && slices.Contains(t.Checks, req.Command) && req.Uses.IsZero()
	return req.Command != "" && (req.Caution == "" || readsFiles) && (req.Command == t.Consented && (t.Shown.IsZero() || req.Within(t.Shown)) || isCheck)
}

const selectTasks = `SELECT record, conversation_id, parent_id, root_id, person_id FROM tasks WHERE `

func (t *Task) fields() []any {
	return []any{JSON(t), &t.Conversation, &t.Parent, &t.Root, &t.Person}
}

// SaveTask stores a new or changed task.
func (tx *Tx) SaveTask(t *Task) error {
	return tx.Exec(`INSERT INTO tasks (conversation_id, parent_id, root_id, person_id, state, record, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (conversation_id) DO UPDATE SET state = $5, record = $6`,
		t.Conversation, t.Parent, t.Root, t.Person, t.State, JSON(t), tx.NowMillis())
}

// TaskOf returns a conversation's task, or nil if it is a chat's.
func (tx *Tx) TaskOf(c *Conversation) (*Task, error) {
	if !c.Background {
		return nil, nil
	}
	return First(tx, (*Task).fields, selectTasks+`conversation_id = $1`, c.ID)
}

// Tasks returns those under a chat's conversation that are running or are among
// the latest hundred, oldest first. A watch's finished checks would crowd out the rest, and are left out.
func (tx *Tx) Tasks(root int64) ([]Task, error) {
	return All(tx, (*Task).fields, selectTasks+`root_id = $1 AND (state = 'running' OR conversation_id IN
		(SELECT conversation_id FROM tasks WHERE root_id = $1 AND record NOT LIKE '%"kind":"check"%' ORDER BY created_at DESC LIMIT 100)) ORDER BY conversation_id`, root)
}

// RunningTasks returns a person's running tasks, oldest first.
func (tx *Tx) RunningTasks(person string) ([]Task, error) {
	return All(tx, (*Task).fields, selectTasks+`person_id = $1 AND state = 'running' ORDER BY conversation_id`, person)
}
