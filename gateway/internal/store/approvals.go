package store

import (
	"cmp"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// Ruling is the decision on an approval, or the lack of one.
type Ruling string

// The rulings on an approval.
const (
	Undecided      Ruling = "open"
	AllowedOnce    Ruling = "once"
	AllowedForTask Ruling = "task"
	AllowedAlways  Ruling = "always"
	Denied         Ruling = "deny"
	Replied        Ruling = "replied"
	Withdrawn      Ruling = "withdrawn"
	Expired        Ruling = "expired"
)

// Approval is a request that was put to a person.
type Approval struct {
	Token        string
	Conversation int64
	Request      harness.Request
	// Hold, if set, is what the turn waits at. Request then has only a summary.
	Hold *Hold
	// ForOwner means that the owner or an approver decides for a member.
	ForOwner bool
	Prompts  []Prompt
	Ruling   Ruling
	Answer   string
	// DecidedBy is a person's id, or empty.
	DecidedBy string
	CreatedAt int64
	// Requester and Shared are the conversation's.
	Requester string
	Shared    bool
}

// InPrivate reports whether its prompts go to private chats, and not to where it was asked.
func (a Approval) InPrivate() bool { return a.ForOwner || len(a.Request.Private) > 0 }

// HoldID is the call id of an approval with a [Hold]. No call has it.
const HoldID = ""

// Hold is a budget that is used up, or a provider's limit.
type Hold struct {
	// Reached is the budget as it stands, Used what has been spent of it, and
	// Raised what allowing makes of it.
	Reached *Cap  `json:"reached,omitempty"`
	Used    int64 `json:"used,omitempty"`
	Raised  int64 `json:"raised,omitempty"`
	// Unpriced means that Used rests on an assumed price.
	Unpriced bool `json:"unpriced,omitempty"`
	// Until is when the budget renews or the provider will answer again, and Reason the provider's refusal.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// Prompt is a message that carries an approval's buttons.
type Prompt struct {
	Delivery int64  `json:"letter"`
	Person   string `json:"person"`
}

const selectApprovals = `SELECT a.token, a.conversation_id, a.request, a.hold, a.for_owner, a.prompts, a.ruling, a.answer,
	coalesce(a.decided_by, ''), a.created_at, c.actor_id, c.shared FROM approvals a JOIN conversations c ON c.id = a.conversation_id WHERE `

func (a *Approval) fields() []any {
	return []any{
		&a.Token, &a.Conversation, JSON(&a.Request), JSON(&a.Hold), &a.ForOwner, JSON(&a.Prompts), &a.Ruling, &a.Answer,
		&a.DecidedBy, &a.CreatedAt, &a.Requester, &a.Shared,
	}
}

// AddApproval stores an open approval for c's current turn, and the job that
// expires it.
func (tx *Tx) AddApproval(c *Conversation, a Approval, lifetime time.Duration) error {
	err := tx.Exec(`INSERT INTO approvals (token, conversation_id, turn_seq, call_id, request, for_owner, prompts, created_at, hold)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		a.Token, c.ID, c.TurnSeq, a.Request.Call.ID, JSON(&a.Request), a.ForOwner, JSON(&a.Prompts), tx.NowMillis(), JSON(&a.Hold))
	for _, one := range a.Request.Calls() {
		if err == nil {
			err = tx.auditApproval(a.Token, Audit{Event: WasAsked, Detail: cmp.Or(one.Call.Args, one.Summary)}, one.Call)
		}
	}
	if err != nil {
		return err
	}
	if h := a.Hold; h != nil && h.Reached != nil && h.Until.Before(tx.Now().Add(lifetime)) {
		return tx.Enqueue(ExpiryJob{Approval: a.Token, Renewed: true}, h.Until.Sub(tx.Now()))
	}
	return tx.Enqueue(ExpiryJob{Approval: a.Token}, lifetime)
}

func (tx *Tx) auditApproval(token string, event Audit, call model.Call) error {
	event.Call, event.Tool = call.ID, call.Name
	_, err := One(tx, func(*Audit) []any { return []any{&event.Person, &event.Conversation, &event.Turn} },
		`SELECT c.actor_id, c.id, a.turn_seq FROM approvals a JOIN conversations c ON c.id = a.conversation_id WHERE a.token = $1`, token)
	if err != nil {
		return err
	}
	return tx.Audit(event)
}

// LockApproval returns an approval and its locked conversation, whose lock also
// guards the approval. Both are nil for an unknown token.
func (tx *Tx) LockApproval(token string) (*Approval, *Conversation, error) {
	c, err := tx.lockConversation(`id = (SELECT conversation_id FROM approvals WHERE token = $1)`, token)
	if c == nil {
		return nil, nil, err
	}
	a, err := First(tx, (*Approval).fields, selectApprovals+`a.token = $1`, token)
	return a, c, err
}

// OpenApproval returns the approval that a parked conversation waits for.
func (tx *Tx) OpenApproval(c *Conversation) (Approval, error) {
	return One(tx, (*Approval).fields, selectApprovals+`a.conversation_id = $1 AND a.ruling = 'open'`, c.ID)
}

// ApprovalsFor returns the open approvals that p decides, oldest first.
func (tx *Tx) ApprovalsFor(p Person) ([]Approval, error) {
	return All(tx, (*Approval).fields, selectApprovals+`a.ruling = 'open'
		AND (a.for_owner AND ($2 OR $3 AND c.actor_id <> $1 AND a.hold IS NULL) OR NOT a.for_owner AND c.actor_id = $1) ORDER BY a.id`,
		p.ID, p.Owner, p.Approver)
}

// OpenHolds returns the open approvals of turns that wait at a budget or a provider's limit.
func (tx *Tx) OpenHolds() ([]Approval, error) {
	return All(tx, (*Approval).fields, selectApprovals+`a.ruling = 'open' AND a.hold IS NOT NULL ORDER BY a.conversation_id`)
}

// LastApproval returns the latest approval that showed a call of one turn, alone or with others, or nil.
func (tx *Tx) LastApproval(conversation, turn int64, callID string) (*Approval, error) {
	all, err := All(tx, (*Approval).fields, selectApprovals+`a.conversation_id = $1 AND a.turn_seq = $2
		AND (a.call_id = $3 OR a.request LIKE '%"also":[%') ORDER BY a.id DESC`, conversation, turn, callID)
	for _, a := range all {
		if _, shown := a.Request.Find(callID); shown {
			return &a, err
		}
	}
	return nil, err
}

// DecidedWithin reports whether a conversation has had a decision on a call in the last while.
func (tx *Tx) DecidedWithin(conversation int64, callID string, while time.Duration) (bool, error) {
	return One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM approvals WHERE conversation_id = $1 AND call_id = $2 AND decided_at > $3)`,
		conversation, callID, tx.NowMillis()-while.Milliseconds())
}

// Settle stores a's ruling and answer. decider is empty if nobody decided.
func (tx *Tx) Settle(a Approval, decider string) error {
	for _, one := range a.Request.Calls() {
		if err := tx.auditApproval(a.Token, Audit{Event: WasDecided, Decider: decider, Result: string(a.Ruling)}, one.Call); err != nil {
			return err
		}
	}
	if a.Request.Picture != nil {
		// It is large, and only an open request shows it.
		a.Request.Picture = nil
		if err := tx.Exec(`UPDATE approvals SET request = $2 WHERE token = $1`, a.Token, JSON(&a.Request)); err != nil {
			return err
		}
	}
	return tx.Exec(`UPDATE approvals SET ruling = $2, answer = $3, decided_by = nullif($4, ''), decided_at = $5 WHERE token = $1`,
		a.Token, a.Ruling, a.Answer, decider, tx.NowMillis())
}

// Unit is what a budget counts.
type Unit string

// The units of a budget.
const (
	Micros Unit = "micros"
	Tokens Unit = "tokens"
)

// Cap is a budget for one day or month.
type Cap struct {
	// Period is "2026-01-31" or "2026-01", and Person is empty for everyone together.
	Period string `json:"period"`
	Person string `json:"person,omitempty"`
	Unit   Unit   `json:"unit"`
	Amount int64  `json:"amount"`
}
