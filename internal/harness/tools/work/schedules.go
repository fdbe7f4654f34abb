package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// MaxJobs is how many schedules one person may have.
	MaxJobs = 200

	minAgentInterval = time.Minute
	minInterval      = 10 * time.Second
	maxNameBytes     = 100
	maxTextBytes     = 16_000
)

const cronCreateDoc = `Schedule a job, or replace the one of that name. Its results go to this chat. Give one of:
reminder, which is sent as it is, with no model; message, a prompt that an agent with no memory of this chat carries out; or command, for the shell.
To act when a page, feed or command's output changes, or on new mail, give watch with message: the agent then starts only on a change, and is given the difference.
List the hosts and secrets that its runs need, so that they ask nothing.`

type cronCreateArgs struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule" jsonschema:"cron such as 0 9 * * 1-5; or: every 2h; or once: in 20m, 07:15, 2031-03-01 07:15"`
	Reminder string `json:"reminder,omitempty"`
	Message  string `json:"message,omitempty"`
	Command  string `json:"command,omitempty"`
	Watch    *Watch `json:"watch,omitempty"`
	Timezone string `json:"timezone,omitempty" jsonschema:"default the user's"`
	Cwd      string `json:"cwd,omitempty"`
	Enabled  *bool  `json:"enabled,omitempty"`
	// Sites become the permit's Acts.
	Sites []string `json:"sites,omitempty" jsonschema:"hosts on which a message's runs click and type in the browser"`
	Access
}

type nameArgs struct {
	Name string `json:"name"`
}

type toggleArgs struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

// ScheduleTools returns cron_create, cron_list, cron_delete, cron_toggle and remote_trigger.
func ScheduleTools(s Schedules) []tool.Tool {
	summary := func(ctx context.Context, name string) string {
		return lang.From(ctx).T("Changing the schedule %s", clip.Line(name, 60))
	}
	return []tool.Tool{
		tool.New("cron_create", cronCreateDoc, scheduleTools{s}.prepareCreate),
		tool.New("cron_list", "List the user's schedules and reminders.", scheduleTools{s}.prepareJobs),
		tool.New("cron_delete", "Delete a schedule or reminder.", func(ctx context.Context, _ tool.Env, a nameArgs) (tool.Action, error) {
			action, _ := own(summary(ctx, a.Name), "Deleted.", func(ctx context.Context) error { return s.Delete(ctx, a.Name) })
			all, err := s.Jobs(ctx)
			for _, job := range all {
				if strings.EqualFold(job.Name, a.Name) && job.Kind != Reminder && !job.Next.IsZero() {
					action.Proposal = lang.From(ctx).T("Delete the schedule %s", job.Name) + "\n" + job.When.InWords(lang.From(ctx)) + ": " + clip.Line(job.Text, 300)
				}
			}
			return action, err
		}),
		tool.New("cron_toggle", "Pause or resume a schedule.", func(ctx context.Context, _ tool.Env, a toggleArgs) (tool.Action, error) {
			action, err := own(summary(ctx, a.Name), "Done.", func(ctx context.Context) error { return s.Toggle(ctx, a.Name, a.Enabled) })
			action.Guarded = a.Enabled
			return action, err
		}),
		tool.New("remote_trigger", "Run a schedule now. Its result goes to the chat.", func(ctx context.Context, _ tool.Env, a nameArgs) (tool.Action, error) {
			// A command was agreed to for its own times, so a further run asks.
			return tool.Action{Summary: lang.From(ctx).T("Running the schedule %s", clip.Line(a.Name, 60)), Guarded: true, Run: func(ctx context.Context) (string, error) {
				if err := s.Trigger(ctx, a.Name); err != nil {
					return "", err
				}
				return "Started.", nil
			}}, nil
		}),
	}
}

type scheduleTools struct{ Schedules }

func (a cronCreateArgs) job(now time.Time) (job Job, err error) {
	job = Job{Name: strings.TrimSpace(a.Name), Enabled: a.Enabled == nil || *a.Enabled, Watch: a.Watch}
	for kind, text := range map[Kind]string{Reminder: a.Reminder, AgentWork: a.Message, ShellWork: a.Command} {
		if strings.TrimSpace(text) != "" {
			if job.Kind != "" {
				return job, errors.New("give only one of reminder, message and command")
			}
			job.Kind, job.Text = kind, text
		}
	}
	if job.Kind == Reminder && (a.Cwd != "" || len(a.Hosts)+len(a.Secrets) > 0) {
		return job, errors.New("a reminder runs nothing, so it takes no cwd, hosts or secrets")
	}
	if len(a.Sites) > 0 && job.Kind != AgentWork || len(a.Sites) > maxAccess {
		return job, fmt.Errorf("only a job with a message takes sites, and up to %d", maxAccess)
	}
	if job.Command() != "" {
		job.Access = a.Access
	}
	if a.Timezone != "" {
		zone, err := time.LoadLocation(a.Timezone)
		if err != nil {
			return job, fmt.Errorf("%q is not a time zone; write one like Asia/Kolkata", a.Timezone)
		}
		now = now.In(zone)
	}
	if job.When, err = ParseWhen(a.Schedule, now); err != nil {
		return job, err
	}
	job.Next = job.When.Next(now)
	return job, job.Check()
}

// Check reports what is wrong with a job.
func (j Job) Check() error {
	switch every := j.When.Every; {
	case j.Name == "" || len(j.Name) > maxNameBytes || strings.ContainsFunc(j.Name, unicode.IsControl):
		return fmt.Errorf("a job needs a name of one line and up to %d bytes", maxNameBytes)
	case j.Watch != nil && j.Kind != AgentWork:
		return errors.New(`a watch needs a message, such as "Tell me what has changed."`)
	case j.Watch != nil && j.Watch.check() != nil:
		return j.Watch.check()
	case j.Kind == "" || len(j.Text) > maxTextBytes:
		return fmt.Errorf("a job needs a reminder, a message or a command, of up to %d bytes", maxTextBytes)
	case j.Kind == AgentWork && every > 0 && every < minAgentInterval:
		return errors.New(`an agent's job may run at most once a minute, as in "every 1m"`)
	case every > 0 && every < minInterval:
		return errors.New(`a job may run at most every 10 seconds, as in "every 10s"`)
	}
	return nil
}

func (s scheduleTools) prepareCreate(ctx context.Context, env tool.Env, a cronCreateArgs) (tool.Action, error) {
	job, err := a.job(s.Now())
	if err != nil {
		return tool.Action{}, err
	}
	if job.Dir, err = folder(env, a.Cwd); err != nil {
		return tool.Action{}, err
	}
	uses, err := a.Uses()
	if err != nil {
		return tool.Action{}, err
	}
	if uses.Acts, err = permit.ParseHosts(a.Sites); err != nil {
		return tool.Action{}, err
	}
	old, err := s.Namesake(ctx, job.Name)
	if err != nil {
		return tool.Action{}, err
	}
	replaces := old != nil && !old.Next.IsZero()
	action := tool.Action{
		Summary: lang.From(ctx).T("Scheduling %s for %s", clip.Line(job.Name, 60), job.When), Own: job.Kind == Reminder,
		Run: func(ctx context.Context) (string, error) {
			if env.Permit != nil && env.Permit() != nil {
				job.Permit = *env.Permit()
			}
			if err := s.Save(ctx, env.Call, job); err != nil {
				return "", err
			}
			done := "Scheduled. Tell the user the next run: " + describeJob(job, s.Now().Location())
			if replaces {
				done += fmt.Sprintf("\nTell them too that it replaced this, which /undo brings back: %s; %s: %q", old.When, old.Kind, clip.Line(old.Text, 200))
			}
			return done, nil
		},
	}
	if job.Kind != Reminder {
		action.Guarded, action.Dir, action.Uses = true, job.Dir, uses.With(sitesIn(job.Text))
		action.Job, action.Command = describeNew(lang.From(ctx), job, s.Now().Location()), job.Command()
	}
	if job.Watch != nil && job.Watch.URL != "" {
		address, _ := webclient.ParseURL(job.Watch.URL) // The job has been checked.
		action.Uses = action.Uses.With(sitesIn(address.String()))
	}
	if replaces && (old.Kind != Reminder || old.Text != job.Text) {
		action.Proposal = describeReplacement(lang.From(ctx), *old, job, a.Schedule)
	}
	return action, nil
}

// describeNew is a job as its prompt shows it. The prompt adds any command.
func describeNew(l lang.Lang, job Job, zone *time.Location) string {
	next := l.T("Next run: %s", momentInWords(l, job.Next.In(zone)))
	if !job.Enabled {
		next = l.T("It starts paused.")
	}
	lines := []string{l.T("“%s”: %s", job.Name, job.When.InWords(l)), next}
	if job.Watch != nil && job.Watch.Command != "" {
		lines = append(lines, l.T("Only when the command's output changes"))
	} else if job.Watch != nil {
		lines = append(lines, job.Watch.Describe(l))
	}
	if job.Kind == AgentWork {
		lines = append(lines, l.T("Task: %s", job.Text))
	}
	return strings.Join(lines, "\n")
}

// describeReplacement shows all of the new job, since agreeing to it is the consent to its command.
// A time such as "in 2h" is shown as written: the moment that it means moves while the
// prompt waits, and a proposal that has changed is asked again.
func describeReplacement(l lang.Lang, old, next Job, written string) string {
	nextWhen := next.When.String()
	if words := strings.Fields(strings.ToLower(written)); words[0] == "in" {
		nextWhen = strings.Join(words, " ")
	}
	describe := func(job Job, when, text string) string {
		switch job.Kind {
		case Reminder:
			return l.T("%s, the reminder: %s", when, text)
		case ShellWork:
			return l.T("%s, in %s, the command: %s", when, job.Dir, text)
		}
		if job.Watch != nil {
			text += "\n" + job.Watch.Describe(l)
		}
		return l.T("%s, the task: %s", when, text)
	}
	return l.T("Replace the schedule “%s”.", old.Name) + "\n" + l.T("It is now: %s", describe(old, old.When.String(), clip.Line(old.Text, 300))) +
		"\n" + l.T("It would be: %s", describe(next, nextWhen, next.Text))
}

func (s scheduleTools) prepareJobs(ctx context.Context, _ tool.Env, _ struct{}) (tool.Action, error) {
	return tool.Action{Summary: lang.From(ctx).T("Listing the schedules"), ReadOnly: true, Run: func(ctx context.Context) (string, error) {
		jobs, err := s.Jobs(ctx)
		var lines []string
		for _, job := range jobs {
			lines = append(lines, fmt.Sprintf("%s; %s: %q", describeJob(job, s.Now().Location()), job.Kind, clip.Line(job.Text, 200)))
		}
		return cmp.Or(strings.Join(lines, "\n"), "There are none."), err
	}}, nil
}

func describeJob(job Job, zone *time.Location) string {
	next := "next run " + job.Next.In(zone).Format(timeLayout)
	if !job.Enabled {
		next = "paused"
	} else if job.Next.IsZero() {
		next = "finished"
	}
	if job.Watch != nil {
		next += "; " + clip.Line(job.Watch.Describe(lang.English), 200)
	}
	if job.Last != "" {
		next += "; last run " + job.Last
	}
	return fmt.Sprintf("%q, %s; %s", job.Name, job.When, next)
}
