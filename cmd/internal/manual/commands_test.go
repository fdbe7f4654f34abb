package manual

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/ohmo"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

func commands(p *page) {
	p.say("# Commands")
	slashCommands(p)
	absentCommands(p)
	ours := ohmo.Root()
	p.say("## ohmo")
	p.say("Alone, it opens the [terminal UI](../terminal.md). Every command takes `--workspace` and `--cwd`, and explains its flags with `--help`. " +
		"`ohmo completion SHELL` prints shell completion. The exit status is 1 for a failure and 2 for a usage error; " +
		"`doctor` exits 0 whatever it finds, and so do `gateway status` and `stop` when nothing runs.")
	flags(p, ours)
	p.table("Command", "What it does", "Flags")
	subcommands(p, ours.Commands())

	p.say("## oh")
	theirs := oh.Root()
	flags(p, theirs)
	var shared []string
	own := slices.DeleteFunc(slices.Clone(theirs.Commands()), func(c *cobra.Command) bool {
		same := slices.ContainsFunc(ours.Commands(), func(o *cobra.Command) bool { return o.Name() == c.Name() && o.Short == c.Short })
		if same {
			shared = append(shared, c.Name())
		}
		return same
	})
	p.table("Command", "What it does", "Flags")
	subcommands(p, own)
	p.row(code(shared...), "As in ohmo", "")
}

func slashCommands(p *page) {
	p.say("## Slash commands")
	p.say("Chat includes the console and `ohmo` in a terminal. [Skills](../skills.md) and [MCP prompts](../mcp.md) add more. " +
		"An admin command is the owner's, and from a chat app needs [`allow_remote_admin_commands`](configuration.md#gatewayjson). " +
		"A private one is refused in groups.")
	inChat, inTerminal := chatCommands(), session.Commands()
	p.table("Command", "What it does", "For", "Differs in `oh`")
	for _, c := range inChat {
		inOh := "absent"
		if i := slices.IndexFunc(inTerminal, func(t slash.Command) bool { return t.Name == c.Name }); i >= 0 {
			if inOh = ""; inTerminal[i].Usage != c.Usage && inTerminal[i].Usage != "" {
				inOh = code(inTerminal[i].Usage)
			}
		}
		p.row(usage(c), strings.TrimSuffix(c.Description, " (owner)"), users(c), inOh)
	}
	p.table("In `oh` alone", "What it does")
	for _, c := range inTerminal {
		if _, both := slash.Lookup(common.TerminalCommands(), c.Name); both {
			c.Description += " (in `ohmo` too)"
		}
		if c.TerminalOnly {
			p.row(usage(c), c.Description)
		}
	}
}

func absentCommands(p *page) {
	p.say("These of the Python version are left out, and say what to use unless a skill has that name:")
	advice := func(where slash.Where, name string) string {
		switch use, absent := slash.Instead(where, name); {
		case !absent:
			return "itself"
		case use == "":
			return "nothing"
		default:
			return code(use)
		}
	}
	names := map[[2]string][]string{}
	var rows [][2]string
	for name := range strings.FieldsSeq(slash.PythonCommands) {
		row := [2]string{advice(slash.Chat, name), advice(slash.Terminal, name)}
		if names[row] = append(names[row], "/"+name); len(names[row]) == 1 && row != [2]string{"itself", "itself"} {
			rows = append(rows, row)
		}
	}
	p.table("Command", "In chat, use", "In `oh`, use")
	for _, row := range rows {
		p.row(code(names[row]...), row[0], row[1])
	}
}

func usage(c slash.Command) string {
	forms := []string{strings.TrimSpace("/" + c.Name + " " + c.Usage)}
	for _, alias := range c.Aliases {
		forms = append(forms, "/"+alias)
	}
	return code(forms...)
}

func users(c slash.Command) string {
	who := map[slash.Who]string{slash.Owner: "owner", slash.Admin: "admin"}[c.Who]
	if c.Viewers != nil {
		who += " to change"
	}
	if c.Private {
		who += ", private"
	}
	return who
}

func flags(p *page, c *cobra.Command) {
	p.table("Flag", "Meaning")
	c.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if _, meaning := pflag.UnquoteUsage(f); !f.Hidden {
			p.row(code(spelling(f)), capital(prose(meaning)))
		}
	})
}

func spelling(f *pflag.Flag) string {
	value, _ := pflag.UnquoteUsage(f)
	long := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
	if f.Shorthand == "" {
		return long
	}
	return "-" + f.Shorthand + ", " + long
}

// subcommands lists those that do something themselves, each with the names of its flags.
func subcommands(p *page, all []*cobra.Command) {
	first := map[string]string{} // the first command with each set of flags
	for _, c := range all {
		if c.Hidden {
			continue
		}
		var names []string
		c.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				names = append(names, "--"+f.Name)
			}
		})
		_, path, _ := strings.Cut(c.Parent().CommandPath()+" "+c.Use, " ")
		taken := strings.Join(names, " ")
		switch like := first[taken]; {
		case len(names) > 2 && like != "":
			taken = "as " + code(like)
		case len(names) > 0:
			first[taken], taken = path, code(taken)
		}
		if c.Runnable() || len(names) > 0 {
			p.row(code(path), prose(c.Short), taken)
		}
		subcommands(p, c.Commands())
	}
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
