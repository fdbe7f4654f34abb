package ohmo

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// personaCommand shows and edits the workspace's name.md.
func (a *app) personaCommand(name, subject string) *cobra.Command {
	file := name + ".md"
	withPath := func(action func(cmd *cobra.Command, path string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			w, err := a.initialised()
			if err != nil {
				return err
			}
			return action(cmd, filepath.Join(w.Dir, file))
		}
	}
	edit := &cobra.Command{Use: "edit", Short: "Open " + file + " in $VISUAL or $EDITOR", Args: cobra.NoArgs, RunE: withPath(editPersona)}
	edit.Flags().String("set", "", "replace the file with this `text`")
	cmd := &cobra.Command{Use: name, Short: fmt.Sprintf("Show or edit %s: %s", file, subject)}
	cmd.AddCommand(&cobra.Command{Use: "show", Short: "Print " + file, Args: cobra.NoArgs, RunE: withPath(showPersona)}, edit)
	return cmd
}

func showPersona(cmd *cobra.Command, path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(text.Content))
	return nil
}

func editPersona(cmd *cobra.Command, path string) error {
	if set := cmd.Flags().Lookup("set"); set.Changed {
		if err := textfile.Write(path, strings.TrimSpace(set.Value.String())+"\n", 0o600); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Saved", path)
		return nil
	}
	if !cmdline.HasTerminal() {
		// An editor would wait for ever.
		fmt.Fprintf(cmd.ErrOrStderr(), "With no terminal, %s is only shown. Change it with --set TEXT.\n", path)
		return showPersona(cmd, path)
	}
	words := editorCommand()
	editor := exec.CommandContext(cmd.Context(), words[0], append(words[1:], path)...)
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("cannot edit %s (%w); name an editor in EDITOR, or use --set TEXT", path, err)
	}
	return nil
}

// editorCommand allows for arguments, as in EDITOR="code --wait".
func editorCommand() []string {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), fallback)
	if _, err := exec.LookPath(editor); err != nil {
		if words, err := shell.Fields(editor, nil); err == nil && len(words) > 0 {
			return words
		}
	}
	return []string{editor}
}
