package jobs

// These return SQL on River's private tables, for the store to run in its own transactions.

// Table is the one that holds the jobs.
const Table = "river_job"

// Stored is a job of any kind, as a statement here returns it.
type Stored struct {
	Name, Args string
	// Due is in Unix milliseconds.
	Due int64
}

// Kind implements [Job].
func (j Stored) Kind() string { return j.Name }

// MarshalJSON returns the arguments as they were stored.
func (j Stored) MarshalJSON() ([]byte, error) { return []byte(j.Args), nil }

// Fields returns the scan targets.
func (j *Stored) Fields() []any { return []any{&j.Name, &j.Args, &j.Due} }

func (q *Queue) stored() string { return `kind, ` + q.args + `, ` + q.due }

// SelectUnfinished gives the [Stored] jobs that have not ended.
func (q *Queue) SelectUnfinished() string {
	return `SELECT ` + q.stored() + ` FROM river_job WHERE finalized_at IS NULL ORDER BY id`
}

// SelectOverdue gives the count of the jobs whose time has come, and the earliest such time.
func (q *Queue) SelectOverdue() string {
	return `SELECT count(*), min(` + q.due + `) FROM river_job WHERE state = 'available' AND ` + q.due + ` <= ` + q.now
}

// SelectRunning gives the ids of the jobs that are on record with the replica $1.
func (q *Queue) SelectRunning() string {
	return `SELECT id FROM river_job WHERE state = 'running' AND ` + q.worker + ` = $1`
}

// IsWorking reports whether this process is working on a job.
func (q *Queue) IsWorking(id int64) bool {
	_, ok := q.working.Load(id)
	return ok
}

// Orphans is a condition on running jobs whose worker will not finish them.
type Orphans string

// OfDeadReplicas takes a query for the ids of the living ones.
func (q *Queue) OfDeadReplicas(living string) Orphans { return Orphans(q.worker + ` NOT IN ` + living) }

// OfReplica is the job $1, if the replica $2 still has it.
func (q *Queue) OfReplica() Orphans { return Orphans(`id = $1 AND ` + q.worker + ` = $2`) }

// Take removes the orphans of some kinds, given as an SQL list, and gives them as [Stored].
func (q *Queue) Take(which Orphans, kinds string) string {
	return `DELETE FROM river_job WHERE state = 'running' AND ` + string(which) + ` AND kind IN ` + kinds + ` RETURNING ` + q.stored()
}

// Requeue lets orphans be worked again as they are.
func Requeue(which Orphans) string {
	return `UPDATE river_job SET state = 'available' WHERE state = 'running' AND ` + string(which)
}

// Disown takes from dead replicas the jobs that they kept to themselves. It also settles
// the rows that earlier releases left for River's own client to settle.
func Disown(living string) []string {
	return []string{
		`UPDATE river_job SET state = 'available' WHERE state IN ('scheduled', 'retryable')`,
		`DELETE FROM river_job WHERE state IN ('completed', 'cancelled', 'discarded')`,
		`UPDATE river_job SET queue = 'default' WHERE state = 'available' AND queue <> 'default' AND queue NOT IN ` + living,
	}
}
