package cli

import (
	"cmp"
	"context"

	"github.com/ohmo-dev/ohmo/docs"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/dryrun"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// chatCommands describes the commands of chat, with no workspace behind them.
func chatCommands() []slash.Command {
	registry := feature.NewRegistry(func(agents.ToolSource) {}, jobs.NewWorkers(nil, nil))
	features.New(features.Core{}).Register(registry)
	return commands.New(commands.Core{}, registry.Commands).List(lang.English)
}

func (in *invocation) dryRun(ctx context.Context, prompt, format string) error {
	if err := cmp.Or(in.configErr, in.settingsErr); err != nil {
		return err
	}
	in.config.WorkingDir = cmp.Or(in.workingDir, in.config.WorkingDir)
	factory, err := agents.NewFactory(in.workspace, in.config, &in.secrets, nil, docs.Pages, nil)
	if err != nil {
		return err
	}
	defer factory.Loader.Close()
	in.features().Register(feature.NewRegistry(factory.AddTools, jobs.NewWorkers(nil, nil)))
	run := dryrun.Run{Settings: in.settings, Loader: factory.Loader, Commands: append(chatCommands(), slash.Describe(common.TerminalCommands())...), Prompt: prompt, Setup: "ohmo config"}
	if run.Agent, run.Toolset, err = factory.Preview(); err != nil {
		return err
	}
	run.Endpoint, run.NoModel = factory.Endpoint(store.Person{Owner: true}, "")
	return run.Examine(ctx).Write(in.out, format, in.secrets.Remove)
}
