package openclaw

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

type jobJSON struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Agent   string `json:"agentId"`
	Enabled *bool  `json:"enabled"`
	// Declaration is set on the jobs that OpenClaw or a plugin makes for itself.
	Declaration string `json:"declarationKey"`
	Schedule    struct {
		Kind   string `json:"kind"`
		At     string `json:"at"`
		AtMs   int64  `json:"atMs"`
		Every  int64  `json:"everyMs"`
		Anchor int64  `json:"anchorMs"`
		Cron   string `json:"expr"`
		Zone   string `json:"tz"`
	} `json:"schedule"`
	Created int64           `json:"createdAtMs"`
	Trigger json.RawMessage `json:"trigger"`
	Payload struct {
		Kind    string            `json:"kind"`
		Text    string            `json:"text"`
		Message string            `json:"message"`
		Argv    []string          `json:"argv"`
		Dir     string            `json:"cwd"`
		Env     map[string]string `json:"env"`
		Input   string            `json:"input"`
	} `json:"payload"`
	Delivery struct {
		To string `json:"to"`
	} `json:"delivery"`
}

// Job is one of the user's schedules.
type Job struct {
	work.Job
	// ID is OpenClaw's. Agent is empty for the default one.
	ID, Agent string
	// Recipient is where it reported, if it named a place.
	Recipient string
}

// Jobs returns those that can be brought over, and adds the others to Left. now has the zone of those that name none.
func (h *Home) Jobs(now time.Time) (jobs []Job) {
	for i, raw := range h.state.jobs {
		var j jobJSON
		err := json.Unmarshal(raw, &j)
		if err == nil && (j.Declaration != "" || j.Payload.Kind == "heartbeat") {
			continue
		}
		job := Job{ID: cmp.Or(j.ID, j.Name), Agent: j.Agent, Recipient: j.Delivery.To}
		if job.Agent == h.Agents[0].ID {
			job.Agent = ""
		}
		if err == nil {
			job.Job, err = j.job(now)
		}
		if err != nil {
			h.leave("the job %s: %v", cmp.Or(j.Name, fmt.Sprint("number ", i+1)), err)
		} else {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (j jobJSON) job(now time.Time) (job work.Job, err error) {
	job = work.Job{Name: clip.Head(clip.Line(cmp.Or(j.Name, j.ID), 90), 90), Kind: work.AgentWork, Enabled: j.Enabled == nil || *j.Enabled}
	switch p := j.Payload; {
	case len(j.Trigger) > 0 && string(j.Trigger) != "null":
		return job, errors.New("a script decides when it runs; ask for a watch in its place")
	case p.Kind == "agentTurn" || p.Kind == "systemEvent":
		job.Text = cmp.Or(p.Message, p.Text)
	case p.Kind == "command" && len(p.Env) == 0 && p.Input == "":
		var words []string
		for _, arg := range p.Argv {
			words = append(words, shell.Quote(arg))
		}
		job.Kind, job.Text, job.Dir = work.ShellWork, strings.Join(words, " "), p.Dir
	default:
		return job, fmt.Errorf("its %s cannot run here as it is", cmp.Or(p.Kind, "payload"))
	}
	if job.When, err = j.when(now); err != nil {
		return job, err
	}
	if job.Next = job.When.Next(now); job.Text == "" {
		return job, errors.New("it has nothing to do")
	}
	return job, job.Check()
}

func (j jobJSON) when(now time.Time) (work.When, error) {
	s := j.Schedule
	if s.Zone != "" {
		zone, err := time.LoadLocation(s.Zone)
		if err != nil {
			return work.When{}, fmt.Errorf("%q is not a time zone", s.Zone)
		}
		now = now.In(zone)
	}
	switch s.Kind {
	case "at":
		return work.ParseWhen(cmp.Or(s.At, time.UnixMilli(s.AtMs).Format(time.RFC3339)), now)
	case "every":
		when, err := work.ParseWhen(fmt.Sprintf("every %ds", s.Every/1000), now)
		if start := cmp.Or(s.Anchor, j.Created); start > 0 {
			when.At = time.UnixMilli(start).In(now.Location())
		}
		return when, err
	case "cron":
		fields := strings.Fields(s.Cron)
		// A sixth field, in front, is the second.
		if len(fields) == 6 && strings.Trim(fields[0], "0123456789") == "" {
			fields = fields[1:]
		}
		return work.ParseWhen(strings.Join(fields, " "), now)
	}
	return work.When{}, fmt.Errorf("ohmo has no schedule of the kind %q", s.Kind)
}

// Heartbeat returns the default agent's instructions for its heartbeat, or "" if it has none or is off, and how often that is.
func (h *Home) Heartbeat() (text, every string, _ error) {
	every = h.config.Agents.Defaults.Heartbeat.Every
	if every != "" && strings.Trim(every, "0smhd") == "" {
		return "", "", nil
	}
	file, err := textfile.Read(filepath.Join(h.Agents[0].Workspace, "HEARTBEAT.md"))
	for _, raw := range h.state.jobs {
		var j jobJSON
		if json.Unmarshal(raw, &j) == nil && j.Payload.Kind == "heartbeat" && cmp.Or(j.Agent, h.Agents[0].ID) == h.Agents[0].ID && (j.Enabled == nil || *j.Enabled) {
			text = cmp.Or(text, h.state.scratch[j.ID])
		}
	}
	return cmp.Or(text, file.Content), every, err
}
