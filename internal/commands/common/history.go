package common

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// History is the conversation's transcript, and the conversations before it.
type History interface {
	// Entries returns what the next turn would read, and Transcript also what was summarised or rewound.
	Entries() ([]harness.Entry, error)
	Transcript() ([]harness.Entry, error)
	// Rewind drops the last n turns, unless one is under way, and returns how many there were.
	Rewind(n int) (dropped int, err error)
	// Export gives the user a transcript as a file, with secrets removed, and may say where it is.
	Export(markdown string) (string, error)
	// Sessions lists earlier conversations, the latest first: the id as Value, the title
	// as Label and the time as Detail. current is the id of this one, if it is among them.
	Sessions() (sessions []slash.Choice, current string, err error)
	// Resume goes back to one and returns its title. It may return [ErrNoSession].
	Resume(id string) (title string, err error)
}

// ErrNoSession makes /resume list the conversations that exist.
var ErrNoSession = errors.New("no such conversation")

const maxSummaryMessages = 50

func historyCommands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(showContext, slash.Command{Name: "context", Description: l.T("Show how full the model's window is"), ReadOnly: true}),
		slash.Handle(compact, slash.Command{Name: "compact", Usage: "[FOCUS]", Description: l.T("Summarise the conversation to make room")}),
		slash.Handle(summary, slash.Command{Name: "summary", Usage: "[N]", Description: l.T("Show the summary and the latest messages"), ReadOnly: true}),
		slash.Handle(rewind, slash.Command{Name: "rewind", Usage: "[N]", Description: l.T("Forget the last turns")}),
		slash.Handle(resume, slash.Command{Name: "resume", Usage: "[ID]", Description: l.T("List earlier conversations, or go back to one")}),
		slash.Handle(export, slash.Command{Name: "export", Aliases: []string{"share"}, Description: l.T("Export this conversation as a file")}),
	}
}

func showContext(r Request) (string, error) {
	entries, err := r.History.Entries()
	if err != nil {
		return "", err
	}
	size, window, err := r.Models.Measure(entries)
	if window == 0 {
		return describeModel(r), err
	}
	return r.T("About %s of %s tokens: %s for the prompt, %s for the tools and %s for the messages. I make room at %s, or on /compact.",
		lang.Count(size.Total()), lang.Count(window), lang.Count(size.System), lang.Count(size.Tools),
		lang.Count(size.Messages), lang.Count(size.CompactAt)), err
}

func compact(r Request) (string, error) {
	focus := clip.Valid(r.Args)
	if _, isNumber := r.Number(1); isNumber {
		focus = "" // The Python version took the number of messages to keep.
	}
	return "", r.Conversation.Queue(harness.Entry{Kind: harness.CompactEntry, Text: focus})
}

func summary(r Request) (string, error) {
	n, ok := r.Number(8)
	if !ok {
		return "", slash.Refusal(r.T("Give a number, as in %s.", md.Code("/summary 4")))
	}
	entries, err := r.History.Entries()
	var lines, latest []string
	for _, e := range harness.Context(entries) {
		switch text := md.Text(clip.Line(e.Text, 200)); {
		case e.Kind == harness.SummaryEntry:
			lines = []string{r.T("**Summary**"), e.Text, ""}
		case e.Kind == harness.UserEntry:
			latest = append(latest, r.T("**You:** %s", text))
		case e.Kind == harness.AssistantEntry && text != "":
			latest = append(latest, r.T("**Me:** %s", text))
		}
	}
	lines = append(lines, latest[max(0, len(latest)-min(n, maxSummaryMessages)):]...)
	return cmp.Or(strings.Join(lines, "\n"), r.T("This conversation is empty.")), err
}

func rewind(r Request) (string, error) {
	n, ok := r.Number(1)
	if !ok {
		return "", slash.Refusal(r.T("Give a number, as in %s.", md.Code("/rewind 2")))
	}
	dropped, err := r.History.Rewind(n)
	if dropped == 0 {
		return r.T("There is no turn to forget. /new also clears a summary."), err
	}
	return RewindNote(r.Lang, dropped), err
}

// RewindNote is the answer to /rewind, which the gateway also keeps in the transcript.
func RewindNote(l lang.Lang, dropped int) string {
	return l.T("Turns forgotten: %d. What they did is not undone.", dropped)
}

func resume(r Request) (string, error) {
	if r.Args != "" {
		title, err := r.History.Resume(strings.TrimPrefix(r.Args, "#"))
		if !errors.Is(err, ErrNoSession) {
			return r.T("We are back in “%s”.", md.Text(title)), err
		}
	}
	return ListSessions(r.Input, r.History)
}

// ListSessions is /resume with no id.
func ListSessions(in slash.Input, history History) (string, error) {
	sessions, current, err := history.Sessions()
	if len(sessions) == 0 {
		return in.T("There is no earlier conversation here."), err
	}
	if in.Pick("Resume a session", current, sessions) {
		return "", err
	}
	lines := []string{in.T("Go back to one, as in %s:", md.Code("/resume "+sessions[0].Value)), ""}
	for _, s := range sessions {
		lines = append(lines, fmt.Sprintf("**%s**: %s (%s)", md.Text(s.Value), md.Text(s.Label), s.Detail))
	}
	return strings.Join(lines, "\n"), err
}

func export(r Request) (string, error) {
	entries, err := r.History.Transcript()
	if len(entries) == 0 || err != nil {
		return r.T("This conversation is empty."), err
	}
	return r.History.Export(harness.Markdown(entries))
}
