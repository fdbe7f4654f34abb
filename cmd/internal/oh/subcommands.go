package oh

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/ohmo/wizard"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

func setupCommand() *cobra.Command {
	return &cobra.Command{Use: "setup [PROFILE]", Short: "Choose a model, and enter its key", Args: cobra.MaximumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		dir, err := settings.Dir()
		if err != nil {
			return err
		}
		s, err := settings.Load(dir)
		var profile settings.Profile
		if err == nil && len(args) > 0 {
			profile, err = profiles.Find(s, args[0])
		}
		if err != nil {
			return err
		}
		if !cmdline.HasTerminal() {
			return errors.New("the wizard needs a terminal; in a script, use `oh provider edit PROFILE --model MODEL --api-key -`, then `oh provider use PROFILE`")
		}
		return wizard.Model(cmd.Context(), s, cmd.OutOrStdout(), profile.Name)
	}}
}

func configCommand() *cobra.Command {
	root := &cobra.Command{Use: "config", Short: "Show and change settings.json"}
	add := func(use, short string, n int, run func(dir string, args []string) (string, error)) {
		root.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(n), RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := settings.Dir()
			if err != nil {
				return err
			}
			text, err := run(dir, args)
			if text != "" {
				fmt.Fprintln(cmd.OutOrStdout(), text)
			}
			return cmdline.ExplainKey(err, settings.Keys(), suggest.Nearest)
		}})
	}
	add("show", "Print what is set, with secrets masked", 0, func(dir string, _ []string) (string, error) { return session.ShowSettings(dir) })
	add("get KEY", "Print one key, with secrets masked", 1, func(dir string, args []string) (string, error) { return settings.Get(dir, args[0]) })
	add("set KEY VALUE", "Change one key; null unsets it, and - reads the value from standard input", 2, func(dir string, args []string) (string, error) {
		value, err := cmdline.Value(args[1], os.Stdin)
		if err != nil {
			return "", err
		}
		return "", settings.Set(dir, map[string]string{args[0]: value})
	})
	return root
}

// forward makes a subcommand that needs the gateway, and so runs the same one of ohmo.
func forward(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, DisableFlagParsing: true, RunE: func(cmd *cobra.Command, args []string) error {
		self, _ := os.Executable() // Without it, only the PATH is searched.
		program, err := exec.LookPath(filepath.Join(filepath.Dir(self), "ohmo"))
		if err != nil {
			program, err = exec.LookPath("ohmo")
		}
		if err != nil {
			return fmt.Errorf("%s is run by ohmo, which is neither beside this program nor on the PATH; install it", name)
		}
		ohmo := exec.CommandContext(cmd.Context(), program, slices.Concat([]string{name}, args)...)
		ohmo.Stdin, ohmo.Stdout, ohmo.Stderr = os.Stdin, os.Stdout, os.Stderr
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // The terminal sends it to ohmo too.
		err = ohmo.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return cmdline.Status(max(exit.ExitCode(), 1))
		}
		return err
	}}
}
