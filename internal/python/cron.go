package python

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// CronJob is an entry of cron_jobs.json.
type CronJob struct {
	work.Job
	// Channel and User are the account that gets its results. Both may be empty.
	Channel, User string
	// Err says why it cannot be used. One with no name is then named by its position.
	Err error
}

type cronEntry struct {
	Name, Schedule, Cwd, Timezone, TZ, Command string
	Enabled                                    *bool
	Payload                                    struct{ Message, Channel, To string }
	Notify                                     struct {
		User string `json:"user_open_id"`
	}
}

// CronFile returns the path of cron_jobs.json.
func CronFile() string {
	dir, _ := settings.Dir() // Without one there is no such file.
	return filepath.Join(cmp.Or(os.Getenv("OPENHARNESS_DATA_DIR"), filepath.Join(dir, "data")), "cron_jobs.json")
}

// CronJobs reads [CronFile], and gives each job its next run after now.
func CronJobs(now time.Time) (jobs []CronJob, err error) {
	var entries []json.RawMessage
	text, err := textfile.Read(CronFile())
	if err == nil && strings.TrimSpace(text.Content) != "" {
		err = json.Unmarshal([]byte(text.Content), &entries)
	}
	for i, raw := range entries {
		var entry cronEntry
		var job CronJob
		if job.Err = json.Unmarshal(raw, &entry); job.Err == nil {
			job.Job, job.Err = entry.job(now)
		}
		switch {
		case job.Err != nil:
			job.Name = cmp.Or(entry.Name, strconv.Itoa(i+1))
		case entry.Payload.Channel != "" && entry.Payload.To != "":
			job.Channel, job.User = entry.Payload.Channel, entry.Payload.To
		case entry.Notify.User != "":
			job.Channel, job.User = "feishu", entry.Notify.User
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

func (e cronEntry) job(now time.Time) (job work.Job, err error) {
	job = work.Job{Name: e.Name, Dir: e.Cwd, Enabled: e.Enabled == nil || *e.Enabled}
	if e.Command != "" {
		job.Kind, job.Text = work.ShellWork, e.Command
	} else if e.Payload.Message != "" {
		job.Kind, job.Text = work.AgentWork, e.Payload.Message
	}
	zone, err := time.LoadLocation(cmp.Or(e.Timezone, e.TZ))
	if err == nil {
		job.When, err = work.ParseWhen(e.Schedule, now.In(zone))
	}
	if err != nil {
		return job, err
	}
	job.Next = job.When.Next(now)
	return job, job.Check()
}
