// Package accountcmd is the mail and calendar commands, which set up the accounts of those tools.
package accountcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts/setup"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

// Program is what differs between oh and ohmo.
type Program struct {
	Name string
	// Dir finds the vault's folder.
	Dir func() (string, error)
	// Holder, if set, finds a person's name in the vault, and gives the commands --person.
	Holder func(ctx context.Context, who string) (string, error)
}

// New returns the two commands.
func New(p Program) []*cobra.Command {
	return []*cobra.Command{
		p.command(vault.Mail, "Connect the mail that the agent reads and sends for you"),
		p.command(vault.Calendar, "Connect the calendars that the agent reads and changes for you"),
	}
}

// invocation is one use of a subcommand.
type invocation struct {
	*vault.Vault
	out     io.Writer
	kind    vault.Kind
	holder  string
	program string
}

func (p Program) command(kind vault.Kind, short string) *cobra.Command {
	root, who := &cobra.Command{Use: string(kind), Short: short}, ""
	if p.Holder != nil {
		root.PersistentFlags().StringVar(&who, "person", "", "whose, as an `account` from the list of people (default the owner's)")
	}
	add := func(use, short string, args cobra.PositionalArgs, run func(context.Context, invocation, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := p.Dir()
			in := invocation{vault.Open(dir), cmd.OutOrStdout(), kind, vault.Owner, p.Name}
			if err == nil && who != "" {
				in.holder, err = p.Holder(cmd.Context(), who)
			}
			if err != nil {
				return err
			}
			return run(cmd.Context(), in, args)
		}}
		root.AddCommand(cmd)
		return cmd
	}
	// Cobra's own check would repeat the arguments, and one may be the password.
	oneAddress := func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return cmdline.Misuse(errors.New("give one address, and the password on standard input or when asked"))
		}
		return nil
	}
	form := setup.Form{Kind: kind}
	p.addFlags(&form, add("add [ADDRESS]", "Try an account and store it; the password comes from standard input, or is asked for", oneAddress,
		func(ctx context.Context, in invocation, args []string) error {
			form.Address = strings.Join(args, "")
			return in.add(ctx, form)
		}))
	add("list", "List the accounts", cobra.NoArgs, func(_ context.Context, in invocation, _ []string) error { return in.list() })
	add("remove NAME", "Forget an account and its password; nothing on its server changes", cobra.ExactArgs(1), func(_ context.Context, in invocation, args []string) error {
		err := in.RemoveAccount(in.holder, kind, strings.TrimSpace(args[0]))
		if err == nil {
			fmt.Fprintf(in.out, "Removed %s.\n", args[0])
		}
		return err
	})
	return root
}

func (p Program) addFlags(form *setup.Form, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&form.Provider, "provider", "", "the `service` that keeps an address of another domain: "+strings.Join(setup.IDs(form.Kind), ", "))
	flags.StringVar(&form.User, "user", "", "the `name` to sign in with, if it is not the address")
	examples := []string{"ann@icloud.com < password.txt", "https://dav.example.com --user ann < password.txt", "- < ics-address.txt"}
	if form.Kind == vault.Mail {
		flags.StringVar(&form.Name, "name", "", "your `name`, as recipients see it")
		flags.StringVar(&form.IMAP, "imap", "", "the IMAP server, as a `host` with or without a port")
		flags.StringVar(&form.SMTP, "smtp", "", "the SMTP server, as a `host` with or without a port")
		examples = []string{"ann@gmail.com --name 'Ann Lee' < password.txt", "ann@example.com --imap mail.example.com --smtp mail.example.com:587 < password.txt"}
	} else {
		flags.StringVar(&form.Name, "name", "", "the `name` under which it is listed")
	}
	line := fmt.Sprintf("  %s %s add", p.Name, form.Kind)
	cmd.Example = line + "\n" + line + " " + strings.Join(examples, "\n"+line+" ")
}

func (in invocation) add(ctx context.Context, form setup.Form) error {
	ask := fromInput
	if cmdline.HasTerminal() && form.Address != "-" {
		ask = Ask
	}
	entered, err := ask(ctx, in.out, form)
	if errors.Is(err, huh.ErrUserAborted) || err == nil && entered == nil {
		return errors.New("cancelled; nothing was saved")
	}
	if err == nil {
		err = entered.Save(in.Vault, in.holder)
	}
	if err == nil {
		fmt.Fprintf(in.out, "Stored %s. The agent can use it from now on.\n", entered.Name)
	}
	return err
}

func fromInput(ctx context.Context, out io.Writer, form setup.Form) (_ *setup.Entered, err error) {
	if form.Address == "" {
		return nil, cmdline.Misuse(errors.New("without a terminal to ask on, give the address; --help has examples"))
	}
	if form.Address, err = cmdline.Value(form.Address, os.Stdin); err != nil {
		return nil, err
	}
	var password string
	account, _, err := form.Account()
	switch {
	case errors.Is(err, setup.ErrUnknownProvider) && form.Kind == vault.Mail:
		err = fmt.Errorf("%w; give --imap and --smtp, or --provider", err)
	case errors.Is(err, setup.ErrUnknownProvider):
		err = fmt.Errorf("%w; give the CalDAV server's address with --user, or --provider", err)
	case err == nil && account.Feed == "":
		password, err = cmdline.Input(os.Stdin)
	}
	if err != nil {
		return nil, err
	}
	entered, err := form.Try(ctx, password)
	if err != nil && account.Feed != "" {
		err = fmt.Errorf("%w; for a CalDAV server, give --user", err)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was saved: %w", err)
	}
	fmt.Fprintln(out, "✓", entered.Found)
	return entered, nil
}

func (in invocation) list() error {
	all, err := in.Accounts(in.holder, in.kind)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Fprintf(in.out, "There is no %s account. To set one up: %s %[1]s add\n", in.kind, in.program)
	}
	table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
	for _, a := range all {
		fmt.Fprintf(table, "%s\t%s\n", a.Name, cmp.Or(strings.TrimSpace(a.IMAP+" "+a.SMTP), a.URL, setup.Host(a)+", read-only"))
	}
	return table.Flush()
}
