package console

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

type taskList struct {
	Tasks []task `json:"tasks"`
}

// task is a row of the page of tasks. Its ID is that of its conversation.
type task struct {
	ID          int64        `json:"id"`
	Description string       `json:"description"`
	Person      string       `json:"person"`
	Kind        work.Kind    `json:"kind"`
	Source      store.Source `json:"source"`
	State       work.State   `json:"state"`
	Progress    int          `json:"progress"`
	Note        string       `json:"note"`
	At          time.Time    `json:"at"`
}

func (v *apiCall) tasks() (taskList, error) {
	list := taskList{[]task{}}
	latest, err := v.tx.LatestTasks(maxListed)
	names, namesErr := v.names()
	for _, t := range latest {
		list.Tasks = append(list.Tasks, task{
			ID: t.Conversation, Description: v.show(t.Description, maxToolBytes), Person: names[t.Person], Kind: t.Kind, Source: t.Source,
			State: t.State, Progress: t.Progress, Note: v.show(t.Note, maxToolBytes), At: moment(t.StartedAt),
		})
	}
	list.Tasks = list.Tasks[:fitting(list.Tasks)]
	return list, errors.Join(err, namesErr)
}

type taskOutput struct {
	Text  string     `json:"text"`
	State work.State `json:"state"`
	// Exit is set once a command has ended by itself.
	Exit *int `json:"exit_status,omitempty"`
}

func (v *apiCall) taskOutput() (taskOutput, error) {
	t, err := v.tx.PeekTask(v.id())
	if t == nil {
		return taskOutput{}, cmp.Or(err, missing("task"))
	}
	text, err := v.Tasks.Output(v.tx, *t)
	// A code within a secret would hide it from the first removal, so that comes after.
	text = strings.ReplaceAll(ansi.Strip(clip.Tail(text, 4*maxMessageBytes)), "\r\n", "\n")
	output := taskOutput{Text: work.LastLines(v.Secrets.Remove(text), maxMessageBytes), State: t.State}
	if t.Kind == work.ShellWork {
		output.Exit = exitStatus(*t)
	}
	return output, err
}

// exitStatus reads a failed command's from its result, which has it after the output.
func exitStatus(t store.Task) *int {
	const words = "the command failed with exit status "
	var status int
	if at := strings.LastIndex(t.Result, words); t.State == work.Failed && at >= 0 {
		if _, err := fmt.Sscanf(t.Result[at:], words+"%d", &status); err == nil {
			return &status
		}
	}
	if t.State == work.Completed {
		return &status
	}
	return nil
}

func (v *apiCall) stopTask() (done, error) {
	t, err := v.tx.PeekTask(v.id())
	if t == nil {
		return done{}, cmp.Or(err, missing("task"))
	}
	if t.State != work.Running {
		return done{v.T("It has already ended.")}, nil
	}
	// A subagent that waits for this one must hear of it.
	if err := v.Tasks.Stop(v.tx, t.Conversation, t.Parent != t.Root); err != nil {
		return done{}, err
	}
	return done{v.T("Stopped.")}, v.tellOfStop(*t)
}

// tellOfStop lets a task's chat and its agent know, with no call of the model.
func (v *apiCall) tellOfStop(t store.Task) error {
	chat, err := v.tx.Conversation(t.Root)
	if err != nil {
		return err
	}
	if t.Person != v.owner.ID {
		p, err := v.tx.Person(t.Person)
		own, ownErr := v.tx.Conversation(t.Conversation)
		if err := cmp.Or(err, ownErr); err != nil {
			return err
		}
		if err := v.Outbox.Tell(v.tx, chat, store.Target{To: own.Target.To}, v.People.Language(p).T("⏹ The owner has stopped **%s**.", md.Text(t.Description))); err != nil {
			return err
		}
	}
	record := harness.Entry{Kind: harness.NoticeEntry, Ending: harness.Posted, Text: fmt.Sprintf("The owner has stopped the task %s, %q. No result will come.", t.ID, t.Description)}
	return errors.Join(v.tx.Accept(chat, store.Item{Source: store.FromSchedule, Pace: store.Alone, Entries: []harness.Entry{record}}), v.tx.Save(chat))
}
