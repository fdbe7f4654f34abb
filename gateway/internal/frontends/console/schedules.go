package console

import (
	"cmp"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const listedRuns, maxDetailBytes = 10, 1 << 10

type scheduleList struct {
	Schedules []job `json:"schedules"`
}

type job struct {
	ID          int64     `json:"id"`
	Name        string    `json:"name"`
	Person      string    `json:"person"`
	Heartbeat   bool      `json:"heartbeat"`
	Kind        work.Kind `json:"kind"`
	When        string    `json:"when"`
	WhenInWords string    `json:"when_in_words"`
	// Channel and Group are where it posts.
	Channel string `json:"channel"`
	Group   string `json:"group,omitempty"`
	// Done means that it had one time, which has passed.
	Done    bool      `json:"done"`
	Text    string    `json:"text"`
	Enabled bool      `json:"enabled"`
	NextAt  time.Time `json:"next_at,omitzero"`
	Runs    []run     `json:"runs"`
}

type run struct {
	At     time.Time  `json:"at"`
	State  work.State `json:"state"`
	Detail string     `json:"detail"`
}

func (v *apiCall) schedules() (scheduleList, error) {
	list := scheduleList{[]job{}}
	titles, err := v.groups()
	if err != nil {
		return list, err
	}
	everyone, err := v.tx.People()
	for _, p := range everyone {
		theirs, err := schedule.Of(v.tx, p)
		if err != nil {
			return list, err
		}
		for _, s := range theirs {
			if s.Person == "" && !v.Workspace.HasHeartbeat() {
				continue // It has nothing to do.
			}
			shown, err := v.job(s, p)
			if s.Group() != "" {
				shown.Group = cmp.Or(titles.at(s.Target.To), s.Target.To.Chat)
			}
			if list.Schedules = append(list.Schedules, shown); err != nil {
				return list, err
			}
		}
	}
	return list, err
}

func (v *apiCall) job(s schedule.Schedule, p store.Person) (job, error) {
	shown := job{
		ID: s.ID, Name: s.Name, Person: p.Name, Heartbeat: s.Person == "", Kind: s.Kind, When: s.When.String(),
		Text: md.Visible(v.show(s.Text, maxMessageBytes)), Enabled: s.Enabled, Runs: []run{},
		WhenInWords: s.When.InWords(v.Lang), Channel: s.Target.To.Channel, Done: s.Next.IsZero(),
	}
	if s.Enabled {
		shown.NextAt = s.Next.UTC()
	}
	runs, err := schedule.Runs(v.tx, s)
	for _, r := range runs[:min(len(runs), listedRuns)] {
		shown.Runs = append(shown.Runs, run{moment(r.StartedAt), r.State, v.show(r.Detail, maxDetailBytes)})
	}
	return shown, err
}

// steerSchedule pauses, resumes or runs a schedule in the name of its own person, as their /cron does.
func (v *apiCall) steerSchedule() (done, error) {
	s, err := schedule.Lock(v.tx, v.id())
	if s == nil {
		return done{}, cmp.Or(err, missing("schedule"))
	}
	schedules := schedule.List{Tx: v.tx, Scope: s.Scope, Lang: v.Lang}
	if schedules.Person, err = v.tx.Person(cmp.Or(s.Person, v.owner.ID)); err != nil {
		return done{}, err
	}
	switch v.param("action") {
	case "pause":
		return done{v.T("Paused.")}, schedules.Toggle(s.Name, false)
	case "resume":
		return done{v.T("Resumed.")}, schedules.Toggle(s.Name, true)
	case "run":
		return done{v.T("Started.")}, v.Scheduler.RunNow(schedules, s.Name, true)
	}
	return done{v.T("Deleted.")}, schedules.Delete(s.Name)
}
