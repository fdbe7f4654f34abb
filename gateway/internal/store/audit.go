package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// maxDetailBytes keeps a whole command, and the start of a file that is written.
const maxDetailBytes = 8_000

// Event is the kind of a row of the audit log.
type Event string

// The events, and what each has as its result.
const (
	// WasAsked has none, and WasDecided a [Ruling].
	WasAsked   Event = "asked"
	WasDecided Event = "decided"
	// WasStarted has what let the call run, and HasEnded its outcome.
	WasStarted Event = "started"
	HasEnded   Event = "ended"
	// WasGranted has "task" or "always", and WasRevoked none.
	WasGranted Event = "granted"
	WasRevoked Event = "revoked"
	// AccessChanged has a word for the change.
	AccessChanged Event = "access"
	WasRestored   Event = "restored"
	// SignedIn is a browser's start of a session.
	SignedIn Event = "signed_in"
)

// Audit is a row of the audit log.
type Audit struct {
	ID, At int64
	Event  Event
	// Person is whom it concerns. Decider is empty unless a person chose it in a chat or the console.
	Person, Decider    string
	Conversation, Turn int64
	Call, Tool, Result string
	// Detail is the only field that may hold someone's words.
	Detail string
	// The names are as they are now.
	PersonName, DeciderName string
}

// ActFor names the person whose word the rest of the transaction carries out.
func (tx *Tx) ActFor(person string) { tx.decider = person }

// Audit appends to the audit log.
func (tx *Tx) Audit(a Audit) error {
	if tx.db.options.Redact != nil {
		a.Detail = tx.db.options.Redact(a.Detail)
	}
	return tx.Exec(`INSERT INTO audit (at, event, person, decider, conversation_id, turn_seq, call_id, tool, result, detail)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		tx.NowMillis(), a.Event, a.Person, a.Decider, a.Conversation, a.Turn, a.Call, a.Tool, a.Result, clip.Head(a.Detail, maxDetailBytes))
}

func (tx *Tx) AuditAccess(person, change, detail string) error {
	return tx.Audit(Audit{Event: AccessChanged, Person: person, Decider: tx.decider, Result: change, Detail: detail})
}

// auditCalls logs the starts among entries that have just been appended, and the
// ends of calls that were started or refused. Plain reads are left to the transcript.
func (tx *Tx) auditCalls(c *Conversation, entries []harness.Entry) error {
	if !slices.ContainsFunc(entries, func(e harness.Entry) bool { return e.CallID != "" }) {
		return nil
	}
	// A call that is open belongs to the model's last message.
	batch, err := All(tx, WholeJSON[harness.Entry],
		`SELECT entry FROM transcript WHERE conversation_id = $1 AND seq >= (SELECT seq FROM transcript
		WHERE conversation_id = $1 AND entry LIKE '{"kind":"assistant"%' ORDER BY seq DESC LIMIT 1) ORDER BY seq`, c.ID)
	if len(batch) == 0 {
		return err
	}
	for _, e := range entries {
		call, started := callIn(batch, e.CallID)
		a := Audit{Person: c.Actor, Conversation: c.ID, Turn: c.TurnSeq, Call: call.ID, Tool: call.Name}
		switch {
		case e.Kind == harness.StartEntry:
			a.Event, a.Result, a.Detail = WasStarted, string(e.Basis), call.Args
		case e.Kind == harness.ResultEntry && started:
			a.Event, a.Result = HasEnded, string(e.Outcome)
		case e.Outcome == harness.NotRun:
			a.Event, a.Result, a.Detail = HasEnded, string(e.Outcome), clip.Line(e.Text, 200)+" "+call.Args
		default:
			continue
		}
		if err := tx.Audit(a); err != nil {
			return err
		}
	}
	return nil
}

// callIn finds a call of batch[0], as any hooks left it.
func callIn(batch []harness.Entry, id string) (call model.Call, started bool) {
	if i := slices.IndexFunc(batch[0].Calls, func(c model.Call) bool { return c.ID == id }); i >= 0 {
		call = batch[0].Calls[i]
	}
	for _, e := range batch[1:] {
		if e.CallID == id {
			call.Args, started = cmp.Or(e.Args, call.Args), started || e.Kind == harness.StartEntry
		}
	}
	return call, started
}

const selectAudit = `SELECT a.id, at, event, person, decider, conversation_id, turn_seq, call_id, tool, result, detail,
	coalesce(p.name, ''), coalesce(d.name, '') FROM audit a LEFT JOIN people p ON p.id = person LEFT JOIN people d ON d.id = decider WHERE `

func (a *Audit) fields() []any {
	return []any{
		&a.ID, &a.At, &a.Event, &a.Person, &a.Decider, &a.Conversation, &a.Turn, &a.Call, &a.Tool, &a.Result, &a.Detail,
		&a.PersonName, &a.DeciderName,
	}
}

// AuditLog returns the last limit rows since a time, oldest first. person, unless
// it is empty, keeps those about them or decided by them.
func (tx *Tx) AuditLog(since time.Time, person string, limit int64) ([]Audit, error) {
	rows, err := All(tx, (*Audit).fields, selectAudit+`at >= $1 AND ($2 = '' OR $2 IN (person, decider)) ORDER BY a.id DESC LIMIT $3`,
		since.UnixMilli(), person, limit)
	slices.Reverse(rows)
	return rows, err
}

func (tx *Tx) eraseAuditDetails(conversation int64, matches func(string) bool) error {
	return EraseMatching[int64](tx, matches, `SELECT id, detail FROM audit WHERE conversation_id = $1 AND detail <> ''`,
		`UPDATE audit SET detail = '' WHERE conversation_id = $1 AND id = $2`, conversation)
}
