package console

import (
	"cmp"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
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
	return list, errors.Join(err, namesErr)
}

func (v *apiCall) taskOutput() (done, error) {
	t, err := v.tx.PeekTask(v.id())
	if t == nil {
		return done{}, cmp.Or(err, missing("task"))
	}
	text, err := v.Tasks.Output(v.tx, *t)
	return done{work.LastLines(v.Secrets.Remove(text), maxMessageBytes)}, err
}

func (v *apiCall) stopTask() (done, error) {
	t, err := v.tx.PeekTask(v.id())
	if t == nil {
		return done{}, cmp.Or(err, missing("task"))
	}
	// A subagent that waits for this one must hear of it.
	return done{"Stopped."}, v.Tasks.Stop(v.tx, t.Conversation, t.Parent != t.Root)
}
