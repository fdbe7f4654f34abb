package tasks

import (
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// startedWithin counts the tasks that agents have started under a chat's conversation in the last while.
func startedWithin(tx *store.Tx, root int64, while time.Duration) (int, error) {
	return store.One(tx, store.Column[int], `SELECT count(*) FROM tasks t JOIN conversations c ON c.id = t.conversation_id
		WHERE root_id = $1 AND t.created_at > $2 AND c.route LIKE 'task:%'`, root, tx.Now().Add(-while).UnixMilli())
}

// addTeam reports whether the team is new.
func addTeam(tx *store.Tx, root int64, name string) (bool, error) {
	return tx.Changed(`INSERT INTO teams (root_id, name, description) VALUES ($1, $2, '') ON CONFLICT DO NOTHING`, root, name)
}

// removeTeam reports whether there was such a team.
func removeTeam(tx *store.Tx, root int64, name string) (bool, error) {
	return tx.Changed(`DELETE FROM teams WHERE root_id = $1 AND name = $2`, root, name)
}
