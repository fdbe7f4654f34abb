// Package cmdline gives the programs the same exit statuses and the same help with slips.
package cmdline

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// Status ends the program with that status, and nothing more is printed.
type Status int

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// failure is an error from a command that was used correctly.
type failure struct{ error }

type misuse struct{ error }

// Misuse marks a usage error that only the command itself can find.
func Misuse(err error) error { return misuse{err} }

// Run runs a program, and returns its exit status.
func Run(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.InitDefaultCompletionCmd()
	root.SetFlagErrorFunc(explainFlag)
	classify(root)
	cmd, err := root.ExecuteC()
	if status, ok := errors.AsType[Status](err); ok || err == nil {
		return int(status)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	fmt.Fprintf(os.Stderr, "Run `%s --help` for usage.\n", cmd.CommandPath())
	return exitUsage
}

// classify marks what commands return as failures, so that the rest, which is
// cobra's, counts as misuse. It also makes an unknown subcommand an error, where
// cobra would print the help and succeed.
func classify(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if err == nil || errors.As(err, new(misuse)) || errors.As(err, new(Status)) {
				return err
			}
			return failure{err}
		}
	} else {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if cmd.HasSubCommands() {
		cmd.Args = noUnknownSubcommand
	}
	for _, child := range cmd.Commands() {
		classify(child)
	}
}

func noUnknownSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	return fmt.Errorf("unknown command %q; %s", args[0], suggest.OrList(args[0], names))
}

// explainFlag adds to an unknown flag the one that was probably meant.
func explainFlag(cmd *cobra.Command, err error) error {
	typed, unknown := strings.CutPrefix(err.Error(), "unknown flag: --")
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, f.Name)
		}
	})
	if meant, ok := suggest.Nearest(typed, names); ok && unknown {
		return fmt.Errorf("%w; did you mean --%s?", err, meant)
	}
	return err
}

// ExplainKey makes an unknown key a usage error. It adds the one that nearest finds among keys, or else all of them.
func ExplainKey(err error, keys []string, nearest func(typed string, keys []string) (string, bool)) error {
	unknown, ok := errors.AsType[jsonfile.UnknownKeyError](err)
	if !ok {
		return err
	}
	if meant, ok := nearest(string(unknown), keys); ok {
		return Misuse(fmt.Errorf("%w; did you mean %q?", err, meant))
	}
	return Misuse(fmt.Errorf("%w; the keys are:\n  %s", err, strings.Join(keys, "\n  ")))
}
