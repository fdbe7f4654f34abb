// Package oh is the command line of the oh program.
package oh

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/accountcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/mcpcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/plugin"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/secretcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/skillcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/dryrun"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	root := Root()
	root.SetArgs(fillValues(root, os.Args[1:]))
	return cmdline.Run(root)
}

// Root returns the program's commands.
func Root() *cobra.Command {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	if name != "openharness" && name != "openh" {
		name = "oh"
	}
	a := &app{format: "text", config: session.Config{Secrets: new(redact.Secrets)}}
	root := &cobra.Command{
		Use: name, Short: "A coding agent for terminals and scripts", RunE: a.run,
		Example: fmt.Sprintf("  %-30s work in this folder\n  %-30s print an answer, and exit\n  %-30s go on with the last session", name, "git diff | "+name+" -p 'Review'", name+" -c"),
	}
	a.addFlags(root)
	a.addModelFlags(root)
	root.AddCommand(
		setupCommand(), a.acpCommand(), configCommand(), auth.New(nil), profiles.New(nil), mcpcmd.New(nil),
		plugin.New(func() (string, string, error) { return "", "", nil }),
		skillcmd.New(settings.Dir),
		secretcmd.New("oh", secretsDir),
		forward("cron", "Manage schedules, through ohmo"), forward("autopilot", "Manage a repository's queue of cards, through ohmo"),
	)
	root.AddCommand(accountcmd.New(accountcmd.Program{Name: "oh", Dir: secretsDir})...)
	return root
}

func secretsDir() (string, error) {
	dir, err := settings.Dir()
	return settings.SecretsDir(dir), err
}

// app is what the flags say.
type app struct {
	config                                       session.Config
	prompt, format, resume, name                 string
	theme, dir                                   string
	overlays, servers                            []string
	version, continueLatest, dry, verbose, debug bool
	skipPermissions, backendOnly, asWorker       bool
}

// oneOf makes a flag's function that takes only some values.
func oneOf(values []string, set func(string) error) func(string) error {
	return func(value string) error {
		if !slices.Contains(values, value) {
			return errors.New("choose from " + strings.Join(values, ", "))
		}
		return set(value)
	}
}

func (a *app) addFlags(root *cobra.Command) {
	f := root.Flags()
	f.BoolVarP(&a.version, "version", "v", false, "print the version")
	f.StringVarP(&a.prompt, "print", "p", "", "print the answer to a `prompt`, and exit; with none, or -, it is read from standard input")
	f.Func("output-format", "the `format` of -p and --dry-run: text, json or stream-json", oneOf(dryrun.Formats, func(v string) error { a.format = v; return nil }))
	f.BoolVar(&a.dry, "dry-run", false, "say what would happen, and do none of it")
	f.BoolVarP(&a.continueLatest, "continue", "c", false, "go on with this folder's last session")
	f.StringVarP(&a.resume, "resume", "r", "", "go on with a `session`, by id, name or tag; with none, choose from a list")
	f.StringVarP(&a.name, "name", "n", "", "give the session a `name`")
	f.Func("permission-mode", "the `mode`: default, plan or full_auto", oneOf([]string{"default", "plan", "full_auto"}, func(v string) error {
		a.config.Mode = permission.Mode(v)
		return nil
	}))
	f.BoolVar(&a.skipPermissions, "dangerously-skip-permissions", false, "the same as --permission-mode full_auto")
	for _, list := range []struct {
		name, usage string
		into        *[]string
	}{{"allowed-tools", "run without asking", &a.config.Allowed}, {"disallowed-tools", "are refused", &a.config.Denied}} {
		f.Func(list.name, "`tools` that "+list.usage+", with commas between", func(v string) error {
			*list.into = append(*list.into, splitRules(v)...)
			return nil
		})
	}
	f.StringVarP(&a.config.Prompt, "system-prompt", "s", "", "`text` to replace the built-in system prompt")
	f.StringVar(&a.config.MorePrompt, "append-system-prompt", "", "`text` to add to the system prompt")
	f.StringArrayVar(&a.overlays, "settings", nil, "settings for this run, as a `file` or JSON")
	f.StringArrayVar(&a.servers, "mcp-config", nil, "MCP servers for this run, as a `file` or JSON")
	f.BoolVar(&a.config.Bare, "bare", false, "leave out hooks, plugins and MCP servers")
	f.StringVar(&a.theme, "theme", "", "choose the colours by `name`, and keep the choice")
	f.BoolVar(&a.verbose, "verbose", false, "with -p, show tools' output on standard error")
	f.BoolVarP(&a.debug, "debug", "d", false, "log in detail: with -p to standard error, otherwise to logs/oh.log")
	f.StringVar(&a.dir, "cwd", "", "the `folder` to work in")
	f.BoolVar(&a.backendOnly, "backend-only", false, "")
	f.BoolVar(&a.asWorker, "task-worker", false, "")
	_ = errors.Join(f.MarkHidden("backend-only"), f.MarkHidden("task-worker")) // Both exist.
	root.MarkFlagsMutuallyExclusive("continue", "resume")
	root.MarkFlagsMutuallyExclusive("permission-mode", "dangerously-skip-permissions")
}

// addModelFlags adds the flags that set environment variables.
func (a *app) addModelFlags(root *cobra.Command) {
	sets := func(variable string) func(string) error {
		return func(value string) error { return os.Setenv("OPENHARNESS_"+variable, value) }
	}
	f := root.Flags()
	f.FuncP("model", "m", "the model's `name`", sets("MODEL"))
	f.Func("profile", "the model's profile, by `name`", sets("PROFILE"))
	f.Func("base-url", "the model's `address`", sets("BASE_URL"))
	f.FuncP("api-key", "k", "its `key`; OPENHARNESS_API_KEY keeps that out of the process list", sets("API_KEY"))
	f.Func("api-format", "the wire `format`: openai, responses, anthropic or copilot", oneOf([]string{"openai", "openai_compat", "responses", "anthropic", "copilot"}, sets("API_FORMAT")))
	f.Func("effort", "the `level` of reasoning: low, medium, high, xhigh or max", oneOf(append(settings.Efforts(), "max"), sets("EFFORT")))
	f.Func("max-turns", "the most model `calls` for one message", func(value string) error {
		if n, err := strconv.Atoi(value); err != nil || n < 1 {
			return errors.New("give a number from 1 up")
		}
		return sets("MAX_TURNS")(value)
	})
}

// splitRules splits at commas and spaces, but not within a rule such as "Bash(git add:*)".
func splitRules(list string) []string {
	depth := 0
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth <= 0 && (r == ',' || r == ' '):
			return '\n'
		}
		return r
	}, list), func(r rune) bool { return r == '\n' })
}

// fillValues lets -p and -r stand alone, which the flag parser would not: it would take the next flag for the value.
func fillValues(root *cobra.Command, args []string) []string {
	isFlag := func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		long, isLong := strings.CutPrefix(name, "--")
		return isLong && root.Flags().Lookup(long) != nil || len(name) == 2 && name[0] == '-' && root.Flags().ShorthandLookup(name[1:]) != nil
	}
	filled := []string{}
	for i, arg := range args {
		value, optional := map[string]string{"-p": "-", "--print": "-", "-r": "", "--resume": ""}[arg]
		if filled = append(filled, arg); optional && isFlag(args[0]) && (i+1 == len(args) || isFlag(args[i+1])) {
			filled = append(filled, value)
		}
	}
	return filled
}
