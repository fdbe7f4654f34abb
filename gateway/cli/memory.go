package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// features returns them as a subcommand can use them: on the stored data, with no gateway around them.
func (in *invocation) features() features.Set {
	return features.New(features.Core{Workspace: in.workspace, People: people.Directory{Config: in.config}, Secrets: &in.secrets, Doctor: doctorOf(in.workspace, in.workingDir)})
}

// whose names a memory. Its zero value is the owner's, with the default persona.
type whose struct{ person, persona string }

// withMemory runs a transaction on a memory.
func (in *invocation) withMemory(ctx context.Context, who whose, use func(memory.Memory) error) error {
	persona, found := in.workspace.FindPersona(cmp.Or(who.persona, config.DefaultPersona))
	if !found {
		return fmt.Errorf("there is no persona %q", who.persona)
	}
	return in.withDatabase(ctx, func(tx *store.Tx) error {
		p, err := in.people(tx).Find(who.person)
		if err != nil {
			return err
		}
		if persona != "" && !p.Owner {
			return errors.New("only the owner has a memory with each persona")
		}
		m := in.features().Memory.Of(tx, p)
		m.Holder = store.WithPersona(m.Holder, persona)
		if err := m.Refresh(); err != nil {
			return err
		}
		return use(m)
	})
}

func memoryCommand(run runner) *cobra.Command {
	parent := &cobra.Command{Use: "memory", Short: "List, search, correct, export and import what the agent remembers"}
	who := &whose{}
	parent.PersistentFlags().StringVar(&who.person, "person", "", "whose memory, as an `account` (default the owner's)")
	parent.PersistentFlags().StringVar(&who.persona, "persona", "", "the `name` of the persona that keeps it")
	add := func(use, short string, args cobra.PositionalArgs, do func(m memory.Memory, args []string) (string, error)) {
		parent.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: run(func(in *invocation, ctx context.Context) error {
			var answer string
			err := in.withMemory(ctx, *who, func(m memory.Memory) (err error) {
				answer, err = do(m, in.args)
				return err
			})
			if err == nil {
				in.say("%s", md.Visible(answer))
			}
			return err
		})})
	}
	for _, sub := range memory.Subcommands(lang.English) {
		use, separator := sub.Usage, " "
		if sub.Name() == "add" {
			use, separator = "add [TITLE] TEXT", " :: "
		}
		add(use, sub.Description, cobra.MinimumNArgs(min(1, strings.Count(use, " "))), func(m memory.Memory, args []string) (string, error) {
			if len(args) > 2 {
				return sub.Run(m, strings.Join(args, " "))
			}
			return sub.Run(m, strings.Join(args, separator))
		})
	}
	parent.AddCommand(forgetCommand(run, who))
	add("export FOLDER", "Write the notes as Markdown files into a new or empty folder", cobra.ExactArgs(1), exportNotes)
	add("import FILE|FOLDER", "Add notes from Markdown files", cobra.MinimumNArgs(1), importNotes)
	return parent
}

func exportNotes(m memory.Memory, args []string) (string, error) {
	if entries, _ := os.ReadDir(args[0]); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; name a new folder", args[0])
	}
	files, err := m.Files()
	err = errors.Join(err, os.MkdirAll(args[0], 0o700))
	for name, content := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(args[0], name), content, 0o600))
	}
	return fmt.Sprintf("Notes written to %s: %d.", args[0], len(files)-1), err
}

func importNotes(m memory.Memory, paths []string) (string, error) {
	var lines []string
	imported := 0
	for _, path := range paths {
		files := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			files = nil
			for _, e := range entries {
				if strings.EqualFold(filepath.Ext(e.Name()), ".md") {
					files = append(files, filepath.Join(path, e.Name()))
				}
			}
		} else if errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		for _, file := range files {
			switch added, err := m.Import(file); {
			case errors.As(err, new(people.Refusal)):
				lines = append(lines, fmt.Sprintf("Skipped %s: %v", file, err))
			case err != nil:
				return "", err
			case added:
				imported++
			}
		}
	}
	return strings.Join(append(lines, fmt.Sprintf("Notes imported: %d.", imported)), "\n"), nil
}
