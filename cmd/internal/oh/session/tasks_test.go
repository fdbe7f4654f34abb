package session

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func isSubagent(r modeltest.Request) bool {
	return strings.Contains(r.Text("system"), "You are the subagent")
}

// inTurn makes the nth of its replies after n results, and the last from then on.
func inTurn(r modeltest.Request, replies ...modeltest.Reply) modeltest.Reply {
	return replies[min(len(r.ByRole("tool")), len(replies)-1)]
}

func TestTeammatesWriteToEachOtherAndEndWithTheirTeam(t *testing.T) {
	d := newFixture(t, "")
	firing := d.model.Hold(0)
	join := func(name string) modeltest.Reply {
		return use("agent", args{"description": name, "prompt": "be the " + name, "name": name, "team": "studio"})
	}
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch {
		case !isSubagent(r) && r.Contains("disband"):
			if r.Last().Role == "tool" || r.Contains("disbanded") {
				return say("disbanded")
			}
			return use("team_delete", args{"name": "studio"})
		case !isSubagent(r):
			return inTurn(r, join("stray"), use("team_create", args{"name": "studio"}), join("firer"), join("potter"), say("waiting"))
		case r.Contains("be the potter"):
			return inTurn(r, use("send_message", args{"task_id": "firer@studio", "message": "the bowls are dry"}), say("thrown"))
		case r.Contains("the bowls are dry"):
			return say("fired").Held(firing)
		}
		return say("nothing to fire")
	})
	d.Send("go")
	d.sees(`there is no team "studio"`)
	firing.Wait()
	d.Send("disband")
	firing.WaitAbandoned()
	d.Wait()
	d.says("/tasks", "killed")
}

func TestTasksNestOnlySoDeep(t *testing.T) {
	d := newFixture(t, "")
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		return inTurn(r, use("agent", args{"description": "deeper", "prompt": "delegate"}), say("done"))
	})
	d.Send("go")
	d.Wait()
	d.model.WaitFor(func(r modeltest.Request) bool { return r.Contains("tasks nest only 3 deep") })
	if len(d.tasks) != maxDepth {
		t.Errorf("there were %d tasks", len(d.tasks))
	}
}

func TestOnlySoManyTasksRunAndAnInterruptEndsThem(t *testing.T) {
	d := newFixture(t, "")
	var many modeltest.Reply
	for i := range maxRunning + 1 {
		many.Calls = append(many.Calls, modeltest.Calling("agent", args{"description": "potter", "prompt": strconv.Itoa(i)}))
	}
	working := d.model.Hold(0)
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		if isSubagent(r) {
			return say("never").Held(working)
		}
		return inTurn(r, many, say("waiting"))
	})
	d.Send("go")
	d.sees("16 tasks are running, which is the limit")
	d.Interrupt()
	d.Wait()
	d.Send("/tasks")
	if listed := d.sees("killed").Text; strings.Count(listed, "killed") != maxRunning {
		t.Errorf("listed %q", listed)
	}
}

func TestACommandWithATerminalIsTypedIntoWithConsent(t *testing.T) {
	d := newFixture(t, `{"sandbox": {"off": true}}`)
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		id, _, _ := strings.Cut(strings.TrimPrefix(r.Text("tool"), "Started as task "), ".")
		return inTurn(r, modeltest.Use("task_create", `{"description": "ask", "command": "read -p 'Name? ' name; touch $name", "terminal": true}`),
			use("task_input", args{"task_id": id, "text": "pottery"}), say("done"))
	})
	d.Send("go")
	d.decide(allowOnce)
	request := d.request()
	if !strings.Contains(request.Text, "pottery") || len(request.Choices) != 2 {
		t.Errorf("the request is %+v", request)
	}
	d.has("pottery", false)
	d.Choose(request.ID, request.Choices[0])
	d.Wait()
	d.has("pottery", true)
}
