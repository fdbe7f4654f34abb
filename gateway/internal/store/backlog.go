package store

// Backlog counts the work in hand.
type Backlog struct {
	Running, Parked, Inbox, Outbox int
}

// Backlog counts the work in hand, across all replicas.
func (tx *Tx) Backlog() (Backlog, error) {
	return One(tx, func(b *Backlog) []any { return []any{&b.Running, &b.Parked, &b.Inbox, &b.Outbox} }, `SELECT
		(SELECT count(*) FROM conversations WHERE state <> 'idle' AND state <> 'parked'),
		(SELECT count(*) FROM approvals WHERE ruling = 'open'),
		(SELECT count(*) FROM inbox),
		(SELECT count(*) FROM outbox WHERE state = 'pending')`)
}

// Waiting is what waits at one step of a message's path.
type Waiting struct {
	Name  string
	Depth int64
	// Oldest is when the first of it began to wait, in Unix milliseconds, or nil.
	Oldest *int64
}

// AllWaiting measures what waits at each step, across all replicas.
func (tx *Tx) AllWaiting() ([]Waiting, error) {
	return All(tx, func(q *Waiting) []any { return []any{&q.Name, &q.Depth, &q.Oldest} }, `
		SELECT 'inbox', count(*), min(created_at) FROM inbox UNION ALL
		SELECT 'jobs', j.* FROM (`+tx.db.jobs.SelectOverdue()+`) j UNION ALL
		SELECT 'approvals', count(*), min(created_at) FROM approvals WHERE ruling = 'open' UNION ALL
		SELECT 'outbox', count(*), min(created_at) FROM outbox WHERE state = 'pending'`)
}
