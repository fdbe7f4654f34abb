package autopilot

import (
	"encoding/json"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

const (
	// fromCard is the source of the autopilot's tasks.
	fromCard store.Source = "autopilot"
	// AutopilotWork is a schedule that scans a repository and starts its next card.
	scheduleKind work.Kind = "autopilot"

	keptJournalLines = 2_000
)

// cardStep ties a task to the card whose step it is, or else to a scan.
type cardStep struct {
	Queue int64  `json:"queue"`
	Card  string `json:"card,omitempty"`
	// Then, if set, has the next card started after the scan.
	Then *Limits `json:"then,omitempty"`
}

func (s cardStep) Encode() json.RawMessage {
	encoded, _ := json.Marshal(s) // It holds only numbers and strings.
	return encoded
}

// Limits bind a card's agent.
type Limits struct {
	Model    string `json:"model,omitempty"`
	MaxTurns int    `json:"max_turns,omitempty"`
}

// Queue is one repository's cards.
type Queue struct {
	ID     int64  `json:"-"`
	Person string `json:"-"`
	Dir    string `json:"-"`
	// Scanning is set while a scan is under way.
	Scanning bool `json:"scanning,omitempty"`
	// Trouble is what the latest scan or start met with, so that it is told once.
	Trouble string `json:"trouble,omitempty"`
}

// Card is a piece of work that is to become a pull request.
type Card struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Body   string `json:"body,omitempty"`
	Origin string `json:"origin"`
	Score  int    `json:"score"`
	// Outside means that strangers may have written its text.
	Outside bool `json:"outside,omitempty"`
	// Issue is the one that it closes. Adopted means that its pull request was there before it.
	Issue   int    `json:"issue,omitempty"`
	Adopted bool   `json:"adopted,omitempty"`
	State   string `json:"state"`
	Note    string `json:"note,omitempty"`
	// Wanted cards start as soon as the repository is free.
	Wanted bool `json:"wanted,omitempty"`
	// Pull is its pull request's number, and Branch the branch of that.
	Pull   int    `json:"pull,omitempty"`
	URL    string `json:"url,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Progress is set once it has started.
	Progress *Progress `json:"flight,omitempty"`
}

// Progress is how far a card has come.
type Progress struct {
	// Policy is as it was when the card started. Agreed means that a person allowed all that follows from it.
	Policy Policy `json:"policy"`
	Agreed bool   `json:"agreed,omitempty"`
	// Step is what the task with the conversation Task is doing. Task is 0 at the end.
	Step string `json:"step"`
	Task int64  `json:"task,omitempty"`
	// Steps counts the tasks so far, and Losses those that a restart cut off.
	Steps   int `json:"steps"`
	Losses  int `json:"losses,omitempty"`
	Attempt int `json:"attempt,omitempty"`
	Check   int `json:"check,omitempty"`
	// Start, Head and Pushed are commits: the first, the one being checked, and the remote's.
	Start  string `json:"start,omitempty"`
	Head   string `json:"head,omitempty"`
	Pushed string `json:"pushed,omitempty"`
	// Report is the agent's last, and Failure what its next attempt must put right.
	Report  string `json:"report,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Watched is when the wait for CI began, and Seen when it first had checks.
	Watched time.Time `json:"watched,omitzero"`
	Seen    time.Time `json:"seen,omitzero"`
	// Merge is who lets it be merged, if anyone: "policy" or "button".
	Merge string `json:"merge,omitempty"`
}

// Policy is what a repository's policy files say.
type Policy struct {
	Limits
	Base     string   `json:"base"`
	Prefix   string   `json:"prefix"`
	Attempts int      `json:"attempts"`
	Checks   []string `json:"checks,omitempty"`
	// Merge is "pr_only", "label_gated" or "fully_auto".
	Merge   string        `json:"merge"`
	Label   string        `json:"label"`
	Poll    time.Duration `json:"poll"`
	Timeout time.Duration `json:"timeout"`
	Grace   time.Duration `json:"grace"`
	Settle  time.Duration `json:"settle"`
}

const selectQueues = `SELECT record, id, person_id, dir FROM card_queues WHERE `

func (q *Queue) fields() []any { return []any{store.JSON(q), &q.ID, &q.Person, &q.Dir} }

// queueAt locks a person's queue for a repository, creating it if need be.
func queueAt(tx *store.Tx, person, dir string) (Queue, error) {
	if err := tx.Exec(`INSERT INTO card_queues (person_id, dir, record) VALUES ($1, $2, '{}') ON CONFLICT DO NOTHING`, person, dir); err != nil {
		return Queue{}, err
	}
	return store.One(tx, (*Queue).fields, selectQueues+`person_id = $1 AND dir = $2`+tx.ForUpdate(), person, dir)
}

// LockQueue returns a queue that exists.
func LockQueue(tx *store.Tx, id int64) (Queue, error) {
	return store.One(tx, (*Queue).fields, selectQueues+`id = $1`+tx.ForUpdate(), id)
}

// saveQueue writes back a locked queue.
func saveQueue(tx *store.Tx, q Queue) error {
	return tx.Exec(`UPDATE card_queues SET record = $2 WHERE id = $1`, q.ID, store.JSON(&q))
}

// Cards returns a queue's cards, oldest first.
func Cards(tx *store.Tx, q Queue) ([]Card, error) {
	return store.All(tx, store.WholeJSON[Card], `SELECT record FROM cards WHERE queue_id = $1 ORDER BY id`, q.ID)
}

// cardNamed returns a queue's card by its name, or nil.
func cardNamed(tx *store.Tx, q Queue, name string) (*Card, error) {
	return store.First(tx, store.WholeJSON[Card], `SELECT record FROM cards WHERE queue_id = $1 AND name = $2`, q.ID, name)
}

// saveCard stores a new or changed card of a locked queue.
func saveCard(tx *store.Tx, q Queue, c *Card) error {
	return tx.Exec(`INSERT INTO cards (queue_id, name, record) VALUES ($1, $2, $3)
		ON CONFLICT (queue_id, name) DO UPDATE SET record = $3`, q.ID, c.Name, store.JSON(c))
}

// JournalLine is one thing that happened in a queue.
type JournalLine struct {
	Text      string
	CreatedAt int64
}

// addJournalLine records a line, and forgets the oldest.
func addJournalLine(tx *store.Tx, q Queue, text string) error {
	if err := tx.Exec(`INSERT INTO card_journal (queue_id, line, created_at) VALUES ($1, $2, $3)`, q.ID, text, tx.NowMillis()); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM card_journal WHERE queue_id = $1 AND id <
		(SELECT id FROM card_journal WHERE queue_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, q.ID, keptJournalLines-1)
}

// Journal returns a queue's latest lines, the latest first.
func Journal(tx *store.Tx, q Queue, limit int) ([]JournalLine, error) {
	return store.All(tx, func(l *JournalLine) []any { return []any{&l.Text, &l.CreatedAt} },
		`SELECT line, created_at FROM card_journal WHERE queue_id = $1 ORDER BY id DESC LIMIT $2`, q.ID, limit)
}

// Queues returns the autopilot's repositories.
func Queues(tx *store.Tx) ([]Queue, error) {
	return store.All(tx, (*Queue).fields, selectQueues+`TRUE ORDER BY dir`)
}

// LockQueuesOf returns a person's autopilot queues.
func LockQueuesOf(tx *store.Tx, person string) ([]Queue, error) {
	return store.All(tx, (*Queue).fields, selectQueues+`person_id = $1 ORDER BY id`+tx.ForUpdate(), person)
}

// EraseCard removes a card from a locked queue.
func EraseCard(tx *store.Tx, q Queue, name string) error {
	return tx.Exec(`DELETE FROM cards WHERE queue_id = $1 AND name = $2`, q.ID, name)
}

// EraseJournalLines removes the lines of a queue's journal that match.
func EraseJournalLines(tx *store.Tx, q Queue, matches func(string) bool) error {
	return store.EraseMatching[int64](tx, matches, `SELECT id, line FROM card_journal WHERE queue_id = $1`, `DELETE FROM card_journal WHERE queue_id = $1 AND id = $2`, q.ID)
}
