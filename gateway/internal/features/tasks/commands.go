package tasks

import (
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const maxShownOutput = 3_000

func (b *Service) commands(l lang.Lang) []commands.Handler {
	return slash.Adapt(common.TaskCommands(l), func(run slash.Func[common.TaskRequest]) slash.Func[*commands.Request] {
		return commands.InConversation(func(r *commands.Request) (string, error) {
			all, tasksErr := r.Tx.Tasks(r.Conversation.ID)
			place, err := b.agents.PlaceOf(r.Tx, r.Conversation, r.Sender)
			if err := errors.Join(tasksErr, err); err != nil {
				return "", err
			}
			return run(common.TaskRequest{Input: r.Input, Tasks: chatTasks{r, b, all, place}})
		})
	})
}

// chatTasks implements [common.Tasks].
type chatTasks struct {
	*commands.Request
	service *Service
	all     []store.Task
	place   agents.Place
}

func (c chatTasks) Definitions() []work.Definition {
	return c.service.agents.Definitions(c.Conversation, c.Sender, c.place)
}

func (c chatTasks) List() (listed []work.Task, _ error) {
	for _, t := range c.all {
		listed = append(listed, t.Task)
	}
	return listed, nil
}

// task takes an id that List has returned.
func (c chatTasks) task(id string) store.Task {
	return c.all[slices.IndexFunc(c.all, func(t store.Task) bool { return t.ID == id })]
}

func (c chatTasks) Output(id string) (string, error) {
	text, err := c.service.Output(c.Tx, c.task(id))
	return work.LastLines(text, maxShownOutput), err
}

// Stop tells the task's parent if that is a subagent, which may be waiting for it.
func (c chatTasks) Stop(id string) error {
	t := c.task(id)
	return c.service.Stop(c.Tx, t.Conversation, t.Parent != c.Conversation.ID)
}
