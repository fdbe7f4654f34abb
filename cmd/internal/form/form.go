// Package form asks questions on a terminal.
package form

import (
	"cmp"
	"context"
	"os"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
)

// Ask shows one field, and has it quit when ctx ends. One that ctx killed would leave a reader
// behind, which swallows the next key.
func Ask(ctx context.Context, field huh.Field) error {
	asking, done := context.WithCancel(ctx)
	defer done()
	quitWhenDone := func(p *tea.Program) { context.AfterFunc(asking, p.Quit) }
	return cmp.Or(huh.NewForm(huh.NewGroup(field)).WithProgramOptions(tea.WithOutput(os.Stderr), quitWhenDone).Run(), ctx.Err())
}
