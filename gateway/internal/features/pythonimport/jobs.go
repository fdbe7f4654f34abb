package pythonimport

import (
	"errors"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/python"
)

func (m *Importer) importJobs(owner store.Person) error {
	jobs, err := python.CronJobs(m.Tx.Now())
	if err != nil {
		m.say("- Skipped %s: %v", python.CronFile(), err)
	}
	count := 0
	for _, job := range jobs {
		if job.Err != nil {
			m.say("- Skipped the job %s: %v", job.Name, job.Err)
			continue
		}
		added, err := m.addJob(owner, job)
		switch {
		case errors.As(err, new(people.Refusal)):
			m.say("- Skipped the job %s: %v", job.Name, err)
		case err != nil:
			return err
		case added:
			count++
		}
	}
	m.say("- Schedules: %d. Stop the old `oh cron` daemon, or they will run twice. Their commands now ask first.", count)
	return nil
}

func (m *Importer) addJob(owner store.Person, job python.CronJob) (bool, error) {
	if isNew, err := m.isNew("job " + job.Name); !isNew {
		return false, err
	}
	_, c, err := m.Memory.People.OwnersChat(m.Tx)
	if err != nil {
		return false, err
	}
	// Requests go where results do, so only a chat of the owner's own will do.
	target := c.Target
	if to := (channels.Address{Channel: job.Channel, User: job.User}); to.User != "" {
		holder, err := m.Tx.PersonWith(to.Channel + ":" + to.User)
		if err != nil {
			return false, err
		}
		if holder != nil && holder.Owner {
			target = store.Target{To: to}
		} else {
			m.say("- The job %s reported to %s:%s, and now reports to the owner.", job.Name, to.Channel, to.User)
		}
	}
	return true, schedule.List{Tx: m.Tx, Person: owner}.Save(schedule.Schedule{Job: job.Job, Conversation: c.ID, Target: target})
}
