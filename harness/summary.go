package harness

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed summary.md
var summaryPrompt string

const (
	// summarisedBytes is how much of a result or a call goes to the summariser.
	summarisedBytes  = 3_000
	maxSummaryTokens = 4_000
	maxPieceTokens   = 100_000
)

// summarise returns the entry that stands for all before the position cut, and any from hooks.
// The history goes as plain text, in as many pieces as the model's window needs.
func (r *run) summarise(ctx context.Context, cut int, limits sizeLimits, focus string) ([]Entry, error) {
	v := r.history.view()
	if err := r.beforeSummary(ctx, v); err != nil {
		return nil, err
	}
	summary := Entry{Kind: SummaryEntry, Mark: &Mark{Keep: len(r.history) - cut, Doubts: r.history.unknownOutcomes(), Tools: r.history.addedTools()}}
	var record strings.Builder
	for _, i := range v.positions() {
		if e := v.entries[i]; i < cut || i == v.summary {
			summary.Outside, summary.FromFiles = summary.Outside || e.Outside, summary.FromFiles || e.FromFiles
			record.WriteString(e.forSummary())
		}
	}
	var task []string
	for i := len(r.history) - len(r.history.turn()); i < cut; i++ {
		if e := v.entries[i]; e.Kind == UserEntry {
			task = append(task, e.message().Text)
		}
	}
	summary.Mark.Task = strings.Join(task, "\n\n")

	length := min(limits.soft/8, maxSummaryTokens)
	pieceBytes := min(limits.hard/2, maxPieceTokens) * bytesPerToken
	for rest := record.String(); rest != ""; {
		piece := clip.Head(rest, pieceBytes)
		text, err := r.summarisePiece(ctx, summary.Text, piece, focus, length)
		switch {
		case kindOf(err) == model.TooLong && len(piece) > summarisedBytes:
			pieceBytes = len(piece) / 2
		case err != nil:
			return nil, err
		default:
			summary.Text, rest = text, rest[len(piece):]
		}
	}
	return r.afterSummary(ctx, v, summary), nil
}

func (r *run) summarisePiece(ctx context.Context, soFar, piece, focus string, tokens int) (string, error) {
	text := "<conversation>\n" + piece + "</conversation>\n\n"
	if soFar != "" {
		text = "<earlier-summary>\n" + soFar + "\n</earlier-summary>\n\n" + text
	}
	text += fmt.Sprintf("Write the summary, in at most %d words.", tokens/2)
	if focus != "" {
		text += " The user asks you to dwell on this: " + focus
	}
	req := model.Request{System: summaryPrompt, Messages: []model.Message{{Role: model.User, Text: text}}}
	reply, err := r.askWithRetries(ctx, "summary", req, nil)
	summary := clip.Valid(strings.TrimSpace(reply.Text))
	// A summary that was cut off would lose the latest events, and one that saves no room is of no
	// use.
	if err == nil && (reply.Cut || summary == "" || len(summary) > 4*tokens*bytesPerToken) {
		err = &model.Error{Kind: model.Refused, Advice: lang.From(ctx).T("The model's summary was not usable; try /compact again, or send /new.")}
	}
	return summary, err
}

func (e Entry) forSummary() string {
	m := e.message()
	switch e.Kind {
	case SummaryEntry:
		return "Earlier summary:\n" + m.Text + "\n\n"
	case ResultEntry:
		return fmt.Sprintf("Tool result (%s): %s\n\n", e.Outcome, bothEnds(m.Text, summarisedBytes))
	case UserEntry, HookEntry:
		return "User: " + m.Text + "\n\n"
	}
	text := "Agent: " + m.Text + "\n"
	for _, call := range m.Calls {
		text += "Calls " + call.Name + " " + bothEnds(call.Args, summarisedBytes) + "\n"
	}
	return text + "\n"
}
