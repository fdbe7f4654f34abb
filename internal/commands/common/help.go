package common

import (
	"strings"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/version"
)

func helpCommands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(showVersion, slash.Command{Name: "version", Description: l.T("Show my version"), ReadOnly: true}),
		slash.Handle(help, slash.Command{Name: "help", Description: l.T("List the commands"), ReadOnly: true}),
	}
}

func showVersion(r Request) (string, error) { return r.Program.Product + " " + version.Number, nil }

func help(r Request) (string, error) {
	lines := []string{r.T("Tell me what you need. I ask before I change anything, and you can write while I work."), ""}
	for _, c := range r.Program.Commands {
		line := r.Program.Sign + c.Name
		if c.Usage != "" {
			line += " " + md.Code(c.Usage)
		}
		lines = append(lines, line+": "+c.Description)
	}
	return strings.Join(lines, "\n"), nil
}
