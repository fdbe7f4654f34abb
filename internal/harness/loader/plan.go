package loader

import (
	"cmp"
	"context"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type exitPlanArgs struct {
	Plan string `json:"plan,omitempty" jsonschema:"all that you mean to do, for the user to agree to"`
}

// planTools count as reads, so that they work in plan mode.
func planTools() []tool.Tool {
	turn := func(env tool.Env, on bool, done string) func(context.Context) (string, error) {
		return func(context.Context) (string, error) {
			env.Switch(tool.Switch{Plan: &on})
			return done, nil
		}
	}
	return []tool.Tool{
		tool.New("enter_plan_mode", "Turn plan mode on, to explore and design before any change.", func(ctx context.Context, env tool.Env, _ struct{}) (tool.Action, error) {
			return tool.Action{
				Summary: lang.From(ctx).T("Planning"), ReadOnly: true,
				Run: turn(env, true, "Plan mode is on. When your plan is ready, call exit_plan_mode with it."),
			}, nil
		}),
		tool.New("exit_plan_mode", "Put your plan to the user. If they agree, plan mode ends.", func(ctx context.Context, env tool.Env, a exitPlanArgs) (tool.Action, error) {
			return tool.Action{
				Summary: lang.From(ctx).T("Leaving plan mode"), ReadOnly: true,
				Proposal: cmp.Or(clip.Valid(strings.TrimSpace(a.Plan)), lang.From(ctx).T("Leaving plan mode")),
				Run:      turn(env, false, "The user agrees to the plan. Carry it out."),
			}, nil
		}),
	}
}
