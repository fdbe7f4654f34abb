package pythonimport

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

type oldJob struct {
	Name, Schedule, Cwd, Timezone, TZ, Command string
	Enabled                                    *bool
	Payload                                    struct{ Message, Channel, To string }
	Notify                                     struct {
		User string `json:"user_open_id"`
	}
}

func cronFile() string {
	dir, _ := settings.Dir() // Without one there is no such file.
	return filepath.Join(cmp.Or(os.Getenv("OPENHARNESS_DATA_DIR"), filepath.Join(dir, "data")), "cron_jobs.json")
}

func (m *Importer) importJobs(owner store.Person) error {
	var written []json.RawMessage
	text, err := textfile.Read(cronFile())
	if err == nil && strings.TrimSpace(text.Content) != "" {
		err = json.Unmarshal([]byte(text.Content), &written)
	}
	if err != nil {
		m.say("- Skipped %s: %v", cronFile(), err)
	}
	count := 0
	for i, raw := range written {
		var old oldJob
		var job work.Job
		err := json.Unmarshal(raw, &old)
		if err == nil {
			job, err = old.job(m.Tx.Now())
		}
		if err != nil {
			m.say("- Skipped the job %s: %v", cmp.Or(old.Name, strconv.Itoa(i+1)), err)
			continue
		}
		added, err := m.addJob(owner, job, old.target())
		switch {
		case errors.As(err, new(people.Refusal)):
			m.say("- Skipped the job %s: %v", old.Name, err)
		case err != nil:
			return err
		case added:
			count++
		}
	}
	m.say("- Schedules: %d. Stop the old `oh cron` daemon, or they will run twice. Their commands now ask first.", count)
	return nil
}

func (m *Importer) addJob(owner store.Person, job work.Job, to *channels.Address) (bool, error) {
	if isNew, err := m.isNew("job " + job.Name); !isNew {
		return false, err
	}
	_, c, err := m.Memory.People.OwnersChat(m.Tx)
	if err != nil {
		return false, err
	}
	// Requests go where results do, so only a chat of the owner's own will do.
	target := c.Target
	if to != nil {
		holder, err := m.Tx.PersonWith(to.Channel + ":" + to.User)
		if err != nil {
			return false, err
		}
		if holder != nil && holder.Owner {
			target = store.Target{To: *to}
		} else {
			m.say("- The job %s reported to %s:%s, and now reports to the owner.", job.Name, to.Channel, to.User)
		}
	}
	return true, schedule.List{Tx: m.Tx, Person: owner}.Save(schedule.Schedule{Job: job, Conversation: c.ID, Target: target})
}

func (o oldJob) target() *channels.Address {
	switch {
	case o.Payload.Channel != "" && o.Payload.To != "":
		return &channels.Address{Channel: o.Payload.Channel, User: o.Payload.To}
	case o.Notify.User != "":
		return &channels.Address{Channel: "feishu", User: o.Notify.User}
	}
	return nil
}

func (o oldJob) job(now time.Time) (job work.Job, err error) {
	job = work.Job{Name: o.Name, Dir: o.Cwd, Enabled: o.Enabled == nil || *o.Enabled}
	if o.Command != "" {
		job.Kind, job.Text = work.ShellWork, o.Command
	} else if o.Payload.Message != "" {
		job.Kind, job.Text = work.AgentWork, o.Payload.Message
	}
	zone, err := time.LoadLocation(cmp.Or(o.Timezone, o.TZ))
	if err == nil {
		job.When, err = work.ParseWhen(o.Schedule, now.In(zone))
	}
	if err != nil {
		return job, err
	}
	job.Next = job.When.Next(now)
	return job, job.Check()
}
