package dryrun

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/kit"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/redact"
	"github.com/ohmo-dev/ohmo/internal/slash"
	"github.com/ohmo-dev/ohmo/workspace"
)

// Mount gives ohmo's root command, whose RunE must be set, --dry-run and --output-format.
func Mount(root *cobra.Command, locate func() (w workspace.Workspace, dir string, err error)) {
	dry, format, run := root.Flags().Bool("dry-run", false, "say what would happen, and do none of it"), "", root.RunE
	root.Flags().Func("output-format", "the `format` of --dry-run: text, json or stream-json", func(value string) error {
		if format = value; !slices.Contains(Formats, value) {
			return errors.New("choose text, json or stream-json")
		}
		return nil
	})
	root.RunE = func(cmd *cobra.Command, args []string) error {
		switch flags := cmd.Flags(); {
		case !*dry && format != "":
			return errors.New("--output-format goes with --dry-run")
		case !*dry:
			return run(cmd, args)
		case flags.Changed("resume") || flags.Changed("continue"):
			return errors.New("--dry-run does not go with --continue or --resume")
		}
		w, dir, err := locate()
		if err != nil {
			return err
		}
		return personal(cmd, w, dir, cmp.Or(format, "text"))
	}
}

// personal examines the owner's conversation. It cannot see the gateway's own
// few lines of prompt, nor its tools for memory and files.
func personal(cmd *cobra.Command, w workspace.Workspace, dir, format string) error {
	config, configErr := w.Config()
	persona, personaErr := w.Persona()
	home, homeErr := os.UserHomeDir()
	settingsDir, err := settings.Dir()
	if err := cmp.Or(configErr, personaErr, homeErr, err); err != nil {
		return err
	}
	s, err := settings.Load(settingsDir)
	if err != nil {
		return err
	}
	var secrets redact.Secrets
	secrets.Add(s.Secrets()...)
	run := Run{Settings: s, Commands: slash.InChat(lang.English), Setup: "ohmo config", Kit: kit.New(kit.Options{Workspace: w.Dir, Secrets: secrets.Add})}
	defer run.Kit.Close()
	run.Kit.Configure(s, nil)
	run.Prompt, _ = cmd.Flags().GetString("print") // Without the flag there is no prompt.
	if run.Prompt == "-" {
		text, err := io.ReadAll(cmd.InOrStdin())
		if run.Prompt = strings.TrimSpace(string(text)); err != nil {
			return err
		}
	}
	run.Endpoint, run.NoModel = s.Endpoint(config.ProviderProfile)
	run.Agent = &harness.Agent{
		Dir: cmp.Or(dir, config.WorkingDir), MaxSteps: s.MaxTurns,
		System: strings.TrimSpace(fmt.Sprintf("%s\n\n%s\n\n%s\n\n%s\n\n%s", s.SystemPrompt, persona.Soul, persona.Identity, persona.User, persona.Bootstrap)),
		Policy: permission.Policy{Rules: s.Permission, Home: home, Closed: slices.Concat(w.SecretPaths(), s.SecretPaths())},
	}
	run.Agent.Policy.Mode = cmp.Or(permission.Mode(config.PermissionMode), s.Permission.Mode)
	run.Outfit = run.Kit.At(kit.Place{Dir: run.Agent.Dir, Resolve: run.Agent.Policy.Resolver(run.Agent.Dir)})
	run.Outfit.Equip(run.Agent)
	return run.Examine(cmd.Context()).Write(cmd.OutOrStdout(), format, secrets.Remove)
}
