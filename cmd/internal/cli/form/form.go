// Package form asks questions on a terminal.
package form

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"github.com/charmbracelet/x/ansi"
)

// Plain reports whether questions are asked in plain lines. They then cannot be withdrawn.
func Plain() bool { return os.Getenv("TERM") == "dumb" }

// Ask shows one field, and leaves a line with its answer. It has the field quit when ctx ends:
// one that ctx killed would leave a reader behind, which swallows the next key.
func Ask(ctx context.Context, field huh.Field) error {
	form := huh.NewForm(huh.NewGroup(field))
	if Plain() {
		return cmp.Or(form.Run(), ctx.Err())
	}
	form.SubmitCmd, form.CancelCmd = tea.Quit, tea.Quit
	q := &question{form: form}
	program := tea.NewProgram(q, tea.WithOutput(os.Stderr))
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	if q.height > 1 {
		// The program has left the cursor on the frame's last line.
		fmt.Fprint(os.Stderr, ansi.CursorUp(q.height-1), ansi.EraseScreenBelow, q.title, " ", answer(field), "\n")
	}
	if form.State == huh.StateAborted || errors.Is(err, tea.ErrInterrupted) {
		return huh.ErrUserAborted
	}
	return cmp.Or(err, ctx.Err())
}

// question is a form whose frame never shrinks, since the renderer would leave the
// top of the taller one on the screen.
type question struct {
	form   *huh.Form
	title  string
	height int
}

func (q *question) Init() tea.Cmd { return q.form.Init() }

func (q *question) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, cmd := q.form.Update(msg)
	return q, cmd
}

func (q *question) View() tea.View {
	frame := q.form.View() + " "
	q.title = cmp.Or(q.title, plainLines(frame)[0])
	lines := strings.Count(frame, "\n") + 1
	q.height = max(q.height, lines)
	return tea.NewView(frame + strings.Repeat("\n ", q.height-lines))
}

// answer is what stands at a field's cursor, so a secret stays masked.
func answer(field huh.Field) string {
	if yes, ok := field.GetValue().(bool); ok {
		return map[bool]string{true: "Yes", false: "No"}[yes]
	}
	for _, line := range plainLines(field.View()) {
		if answer, ok := strings.CutPrefix(line, "> "); ok {
			return answer
		}
	}
	return ""
}

func plainLines(frame string) []string {
	lines := strings.Split(ansi.Strip(frame), "\n")
	for i, line := range lines {
		lines[i] = strings.Trim(line, "┃ ")
	}
	return lines
}
