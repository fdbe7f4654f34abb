package schedule

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const heartbeatName = "heartbeat"

// start brings the heartbeat in line with the configuration, and sets the alarm.
func (k *Scheduler) start(tx *store.Tx) error {
	stored, err := Of(tx, store.Person{Owner: true})
	if err != nil {
		return err
	}
	s := Schedule{Job: work.Job{Name: heartbeatName, Kind: work.AgentWork, Text: "heartbeat.md", Enabled: true}}
	if len(stored) > 0 {
		s = stored[0]
	}
	if every := k.People.Config.Heartbeat.Every; s.When.Every != every {
		s.When = work.When{Every: every, At: tx.Now(), Zone: k.People.Config.Location.String()}
		s.Next = s.When.Next(tx.Now())
	}
	return errors.Join(Save(tx, &s), resetAlarm(tx, nil))
}

// heartbeat returns what to check now, or "" if there is nothing or the hours are quiet.
func (k *Scheduler) heartbeat(tx *store.Tx, owner store.Person) (string, error) {
	if k.People.Config.Heartbeat.Quiet(tx.Now().In(k.People.Location(owner))) {
		return "", nil
	}
	return k.Workspace.Heartbeat()
}

// refuseHeartbeat tells the owner of a file that cannot be read, once until a run has come between.
func (k *Scheduler) refuseHeartbeat(tx *store.Tx, s *Schedule, owner store.Person, c *store.Conversation, cause error) error {
	runs, err := Runs(tx, *s)
	if err != nil || len(runs) > 0 && runs[0].Detail == cause.Error() {
		return err
	}
	s.Last = string(Skipped)
	if _, err := addRun(tx, Run{Schedule: s.ID, DueAt: tx.Now().UnixMilli(), State: Skipped, Detail: cause.Error()}); err != nil {
		return err
	}
	return k.post(tx, c, store.Target{To: c.Target.To}, k.People.Language(owner).T("⚠️ **%s** failed:", heartbeatName)+"\n\n"+md.Lines(cause.Error()), false)
}
