package schedule

import (
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// jobEnded records and posts the end of a task that a schedule or a trigger started.
func (k *Scheduler) jobEnded(tx *store.Tx, job *store.Conversation, t *store.Task) error {
	p, err := tx.Person(t.Person)
	if err != nil {
		return err
	}
	s, err := scheduleOfRun(tx, t.Run)
	if err != nil {
		return err
	}
	if s != nil && t.Kind == work.Check {
		if started, err := k.checkEnded(tx, p, s, t); started || err != nil {
			return err
		}
	}
	text, err := k.recordEnd(tx, p, s, t)
	if text == "" || err != nil {
		return err
	}
	c, err := tx.Conversation(t.Parent)
	if err != nil {
		return err
	}
	return k.post(tx, c, job.Target, text+k.lateNote(p, t.Late), t.Outside)
}

// recordEnd returns what is to be posted, if anything. s is nil for a trigger, and for a schedule that is gone.
func (k *Scheduler) recordEnd(tx *store.Tx, p store.Person, s *Schedule, t *store.Task) (text string, err error) {
	failures, reportedFailure := 0, 1
	if s != nil {
		if failures, err = countFailure(tx, s, t); err != nil {
			return "", err
		}
		// A site that is down for a moment is no news, but an address that never worked is.
		if seen, err := sightOf(tx, s); err != nil {
			return "", err
		} else if seen != nil && t.Kind == work.Check {
			reportedFailure += quietFailures
		}
	}
	l, name, text := k.People.Language(p), md.Text(t.Description), t.Result
	if t.Kind == work.ShellWork || t.Kind == work.Check {
		text = md.Block("", text)
	}
	switch completed := t.State == work.Completed; {
	case failures == maxFailures && t.Kind != work.Check:
		return l.T("I have paused **%s**, since it failed %d times running. %s resumes it. The last failure:", name, maxFailures, md.Code("/cron on "+t.Description)) + "\n\n" + text, nil
	case t.State == work.Killed, failures > 0 && failures != reportedFailure, t.Quiet && !completed:
		return "", nil
	case !completed && t.Kind == work.Check:
		return l.T("⚠️ I cannot check **%s**, and will keep trying:", name) + "\n\n" + text, nil
	case !completed:
		return l.T("⚠️ **%s** failed:", name) + "\n\n" + text, nil
	case t.Kind == work.Check, isSilence(t.Result), t.Kind == work.ShellWork && t.Result == l.T("(no output)"):
		return "", nil
	case t.Quiet:
		return text, nil
	}
	return "⏰ **" + name + "**\n\n" + text, nil
}

// isSilence lets a few words pass with the marker, but never drops a real finding.
func isSilence(answer string) bool {
	return strings.Contains(answer, nothingToReport) && len(answer) < len(nothingToReport)+24
}

// countFailure ends a run, and returns how many times running its schedule has now failed.
func countFailure(tx *store.Tx, s *Schedule, t *store.Task) (failures int, err error) {
	if err = endRun(tx, t.Run, t.State, clip.Line(t.Result, 200)); err == nil && t.Kind == work.AgentWork {
		err = dealtWith(tx, s, t)
	}
	if s.Last = string(t.State); t.ModelDown {
		return 0, errors.Join(err, Save(tx, s)) // An outage is no fault of the job's.
	}
	if t.State == work.Completed || t.State == work.Killed {
		s.Failures = 0
	} else if s.Failures++; s.Failures >= maxFailures && t.Kind != work.Check {
		s.Enabled = false
	}
	return s.Failures, errors.Join(err, Save(tx, s))
}

// postsOutput keeps the sandbox's advice for models out of a job whose output is posted as it is.
func postsOutput(a *harness.Agent) {
	if config, ok := a.Sandbox.(sandbox.Config); ok {
		config.ForPerson = true
		a.Sandbox = config
	}
}
