package work

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// preparing answers what the tools ask before anything runs.
type preparing struct {
	Tasks
	Schedules
}

func (preparing) Now() time.Time { return time.Now() }

func (preparing) Namesake(context.Context, string) (*Job, error) { return nil, nil }

func definitions() []Definition {
	return []Definition{{Name: "general-purpose"}, {Name: "cheap", Model: "small"}}
}

func TestAFieldThatWouldDoNothingIsRefused(t *testing.T) {
	ctx, tools := t.Context(), slices.Concat(TaskTools(preparing{}, definitions), ScheduleTools(preparing{}))
	env := tool.Env{Resolve: func(string) (string, error) { return t.TempDir(), nil }}
	const job, task = `"name": "a", "schedule": "in 1h", "reminder": "b"`, `"description": "a", "prompt": "b"`
	for _, tc := range []struct{ tool, valid, idle, want string }{
		{"cron_create", job, `"notify": {"type": "feishu_dm"}`, `unknown field "notify"`},
		{"cron_create", job, `"payload": {"deliver": true}`, `unknown field "payload"`},
		{"cron_create", job, `"cwd": "src"`, "takes no cwd"},
		{"remote_trigger", `"name": "a"`, `"timeout_seconds": 5`, "unknown field"},
		{"team_create", `"name": "a"`, `"description": "b"`, "unknown field"},
		{"agent", task, `"mode": "remote_agent"`, "unknown field"},
		{"agent", task, `"command": "ls"`, "unknown field"},
		{"agent", task + `, "subagent_type": "cheap"`, `"model": "large"`, "always uses the model small"},
		{"task_create", task + `, "type": "local_agent"`, `"cwd": "src"`, "takes no command or cwd"},
		{"task_create", `"description": "a", "command": "ls"`, `"model": "large"`, "takes no prompt or model"},
		{"task_list", `"status": "lost"`, `"status": "pending"`, "must be running"},
	} {
		called := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Declaration().Name == tc.tool })]
		if _, err := called.Prepare(ctx, env, json.RawMessage("{"+tc.valid+"}")); err != nil {
			t.Errorf("%s {%s}: %v", tc.tool, tc.valid, err)
		}
		if _, err := called.Prepare(ctx, env, json.RawMessage("{"+tc.valid+", "+tc.idle+"}")); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s with %s gave %v, want %q", tc.tool, tc.idle, err, tc.want)
		}
	}
}
