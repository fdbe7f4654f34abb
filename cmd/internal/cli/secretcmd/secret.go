// Package secretcmd is the secret command: the values that the agent's commands use, and that it never sees.
package secretcmd

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// New returns the command for a program. dir finds the folder of its secrets.
func New(program string, dir func() (string, error)) *cobra.Command {
	root := &cobra.Command{Use: "secret", Short: "Store keys that the agent's commands use, and that it never sees"}
	add := func(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, *vault.Vault, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := dir()
			if err != nil {
				return err
			}
			return run(cmd, vault.Open(folder), args)
		}}
		root.AddCommand(cmd)
		return cmd
	}
	example := vault.Command(program, "GITHUB_TOKEN", []string{"api.github.com"})
	// Cobra's own check would repeat the arguments, and one may be the value.
	oneName := func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return cmdline.Misuse(errors.New("give one name, and the value on standard input or when asked, as in: " + example))
		}
		return nil
	}
	var hosts []string
	cmd := add("set NAME --host HOST", "Store a secret; the value comes from standard input, or is asked for", oneName, func(cmd *cobra.Command, v *vault.Vault, args []string) error {
		name, parsed, err := vault.Check(args[0], hosts)
		if err != nil {
			return cmdline.Misuse(fmt.Errorf("%w\nFor example: %s", err, example))
		}
		return set(cmd, v, vault.Secret{Name: name, Hosts: parsed})
	})
	cmd.Example = "  " + example
	cmd.Flags().StringArrayVar(&hosts, "host", nil, "a `host` that may be sent the value; repeat it for more")
	add("list", "List the secrets' names and hosts", cobra.NoArgs, func(cmd *cobra.Command, v *vault.Vault, _ []string) error { return list(cmd, v, example) })
	add("remove NAME", "Delete a secret", cobra.ExactArgs(1), func(cmd *cobra.Command, v *vault.Vault, args []string) error {
		err := v.Remove(vault.Owner, args[0])
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", args[0])
		}
		return err
	})
	return root
}

func set(cmd *cobra.Command, v *vault.Vault, s vault.Secret) (err error) {
	hosts := strings.Join(s.Hosts, ", ")
	if term.IsTerminal(int(os.Stdin.Fd())) {
		err = form.Ask(cmd.Context(), huh.NewInput().Title("The value of "+s.Name).Description("It is sent only to "+hosts+". Pipe in a value of several lines.").
			EchoMode(huh.EchoModePassword).Value(&s.Value))
	} else {
		s.Value, err = cmdline.Input(os.Stdin)
	}
	if err == nil {
		s, err = v.Set(s)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Stored %s, for %s.\n", s.Name, hosts)
	var masked redact.Secrets
	if masked.Add(s.Value); masked.Remove(s.Value) == s.Value {
		fmt.Fprintln(cmd.ErrOrStderr(), "The value is so short or plain that it cannot be told from other text, so it is not masked where a command prints it.")
	}
	return nil
}

func list(cmd *cobra.Command, v *vault.Vault, example string) error {
	secrets, err := v.Of(vault.Owner)
	if err != nil {
		return err
	}
	if len(secrets) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "There are no secrets. To store one:", example)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, s := range secrets {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, strings.Join(s.Hosts, ", "), s.Set.Local().Format(time.DateOnly))
	}
	return table.Flush()
}
