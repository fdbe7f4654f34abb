package store

import (
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
)

// Always is the conversation of a grant that does not end with a turn.
const Always int64 = 0

// Grant is a standing consent with its holder.
type Grant struct {
	permission.Grant
	ID                 int64
	Person, PersonName string
}

// AddGrant gives person a grant, until the current turn of conversation ends.
func (tx *Tx) AddGrant(person string, conversation int64, g permission.Grant) error {
	event := Audit{Event: WasGranted, Person: person, Decider: tx.decider, Conversation: conversation, Tool: g.Tool, Result: "task", Detail: reach(g)}
	if conversation == Always {
		event.Result = "always"
	}
	if err := tx.Audit(event); err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO grants (person_id, conversation_id, tool, dir, scope, created_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, person, conversation, g.Tool, g.Dir, g.Scope, tx.NowMillis())
}

// HasGrant reports whether person holds g in a conversation.
func (tx *Tx) HasGrant(person string, conversation int64, g permission.Grant) (bool, error) {
	return One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM grants
		WHERE person_id = $1 AND conversation_id IN (0, $2) AND tool = $3 AND dir = $4 AND scope = $5)`,
		person, conversation, g.Tool, g.Dir, g.Scope)
}

// Grants returns a person's lasting grants, or everyone's, oldest first.
func (tx *Tx) Grants(person string, everyone bool) ([]Grant, error) {
	return All(tx, func(g *Grant) []any { return []any{&g.ID, &g.Person, &g.PersonName, &g.Tool, &g.Dir, &g.Scope} },
		`SELECT g.id, p.id, p.name, g.tool, g.dir, g.scope FROM grants g JOIN people p ON p.id = g.person_id
		WHERE g.conversation_id = 0 AND (p.id = $1 OR $2) ORDER BY g.id`, person, everyone)
}

// Revoke removes a grant.
func (tx *Tx) Revoke(g Grant) error {
	if err := tx.Exec(`DELETE FROM grants WHERE id = $1`, g.ID); err != nil {
		return err
	}
	tx.LogAccess(AccessChange{Kind: GrantRevoked, Holder: g.Person, Grant: &g.Grant})
	return tx.Audit(Audit{Event: WasRevoked, Person: g.Person, Decider: tx.decider, Tool: g.Tool, Detail: reach(g.Grant)})
}

func reach(g permission.Grant) string { return strings.TrimSpace(g.Scope + " in " + g.Dir) }
