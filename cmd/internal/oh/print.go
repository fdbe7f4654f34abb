package oh

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/python"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (a *app) print(ctx context.Context, rt *session.Runtime, options session.Options, piped string) error {
	loaded, err := rt.Settings()
	if err != nil {
		return err
	}
	p := &printer{format: a.format, verbose: a.verbose || loaded.Terminal().Verbose, redact: rt.Secrets.Remove, tools: map[string]string{}}
	s := session.Start(rt, p, options)
	s.SendWith(a.prompt, piped)
	defer context.AfterFunc(ctx, s.End)()
	s.Wait()
	s.Close()
	if a.format == "json" {
		p.emit(textEvent{"result", strings.Join(p.answers, "\n\n")})
	}
	if p.failed || ctx.Err() != nil {
		return cmdline.Status(1)
	}
	return p.err
}

// printer is the view of -p.
type printer struct {
	format  string
	verbose bool
	redact  func(string) string
	// streamed is what has gone out of the message being written.
	streamed string
	// tools has the name for each call's id.
	tools   map[string]string
	answers []string
	// outcome is that of the latest call.
	outcome harness.Outcome
	// compacting is set during /compact.
	compacting, failed bool
	err                error
}

// event is a line of JSON output.
type event interface{ isEvent() }

type textEvent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type messageEvent struct {
	Type        string `json:"type"`
	Message     string `json:"message"`
	Recoverable *bool  `json:"recoverable,omitempty"`
	Phase       string `json:"phase,omitempty"`
	Trigger     string `json:"trigger,omitempty"`
	Attempt     int    `json:"attempt,omitempty"`
}

type toolEvent struct {
	Type   string          `json:"type"`
	Name   string          `json:"tool_name"`
	Input  json.RawMessage `json:"tool_input,omitempty"`
	Output *string         `json:"output,omitempty"`
	Failed *bool           `json:"is_error,omitempty"`
}

func (textEvent) isEvent()    {}
func (messageEvent) isEvent() {}
func (toolEvent) isEvent()    {}

func (p *printer) emit(e event) {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	p.err = errors.Join(p.err, encoder.Encode(e))
}

// stream reports whether the format has such events.
func (p *printer) stream(e event) bool {
	if p.format == "stream-json" {
		p.emit(e)
	}
	return p.format == "stream-json"
}

// write spells control characters out for a terminal, and leaves them to a pipe.
func (p *printer) write(to *os.File, text string) {
	if term.IsTerminal(int(to.Fd())) {
		text = md.Visible(text)
	}
	if _, err := io.WriteString(to, strings.TrimRight(text, "\n")+"\n"); to == os.Stdout {
		p.err = errors.Join(p.err, err)
	}
}

func (*printer) Reset([]harness.Entry) {}
func (*printer) Event(backend.Event)   {}

func (p *printer) Text(soFar string) {
	delta, goesOn := strings.CutPrefix(soFar, p.streamed)
	if !goesOn {
		p.stream(messageEvent{Type: "status", Message: "The message starts over."})
	}
	if p.streamed = soFar; delta != "" {
		p.stream(textEvent{"assistant_delta", delta})
	}
}

func (p *printer) Tool(_, summary string) {
	if p.format == "text" {
		p.write(os.Stderr, "· "+summary)
	}
}

func (p *printer) answer(text string) {
	if p.answers = append(p.answers, text); p.format == "text" {
		p.write(os.Stdout, text)
	}
}

func (p *printer) Answer(markdown string) {
	text := plain(markdown)
	p.stream(messageEvent{Type: "system", Message: text})
	p.answer(text)
}

func (p *printer) Note(markdown string) {
	if !p.stream(messageEvent{Type: "status", Message: plain(markdown)}) {
		p.write(os.Stderr, plain(markdown))
	}
}

func (p *printer) Fail(markdown string) {
	if p.failed = true; !p.stream(messageEvent{Type: "error", Message: plain(markdown), Recoverable: new(false)}) {
		p.write(os.Stderr, "oh: "+plain(markdown))
	}
}

func (p *printer) Entry(e harness.Entry) {
	switch e.Kind {
	case harness.AssistantEntry:
		p.assistant(e)
	case harness.ResultEntry:
		p.outcome = e.Outcome
		if !p.stream(toolEvent{Type: "tool_completed", Name: p.tools[e.CallID], Output: &e.Text, Failed: new(e.Outcome != harness.Succeeded)}) && p.verbose {
			p.write(os.Stderr, e.Text)
		}
	case harness.CompactEntry:
		p.compacting = p.stream(messageEvent{Type: "compact_progress", Phase: "compact_start", Trigger: "manual", Attempt: 1, Message: "Summarising."})
	case harness.SummaryEntry:
		p.stream(messageEvent{Type: "compact_progress", Phase: "compact_end", Trigger: map[bool]string{true: "manual", false: "auto"}[p.compacting], Attempt: 1, Message: "Summarised."})
	case harness.NoticeEntry, harness.NoteEntry, harness.SetAsideEntry:
		p.notice(e)
	}
}

func (p *printer) assistant(e harness.Entry) {
	if rest, ok := strings.CutPrefix(e.Text, strings.TrimLeft(p.streamed, " \t\n")); ok && rest != "" {
		p.stream(textEvent{"assistant_delta", rest})
	}
	if p.streamed = ""; !e.Direct {
		p.stream(textEvent{"assistant_complete", e.Text})
	}
	if e.Text != "" {
		p.answer(e.Text)
	}
	for _, call := range e.Calls {
		p.tools[call.ID] = call.Name
		p.stream(toolEvent{Type: "tool_started", Name: call.Name, Input: python.Input(p.redact(call.Args))})
	}
	if e.Ending == harness.CutShort {
		p.Fail("The answer was cut off at the output limit; raise max\\_tokens.")
	}
}

func (p *printer) notice(e harness.Entry) {
	switch {
	case e.Ending == harness.RanDirectly:
		p.failed = p.failed || p.outcome != harness.Succeeded
		p.answer(e.Text)
	case e.Ending == harness.Compacted:
		p.Answer(e.Text)
	case e.Ending == harness.ModelFailed || e.Ending == harness.Interrupted:
		p.Fail(e.Text)
	case e.Text != "":
		p.Note(e.Text)
	}
}

// plain takes the escapes and fences out of our own Markdown.
func plain(markdown string) string {
	var out strings.Builder
	fence := ""
	for line := range strings.Lines(markdown) {
		ticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		switch {
		case fence == "" && len(ticks) >= 3 && !strings.Contains(line[len(ticks):], "`"):
			fence = ticks
		case fence != "" && strings.TrimSpace(line) == fence:
			fence = ""
		case fence != "":
			out.WriteString(line)
		default:
			out.WriteString(escaped.ReplaceAllStringFunc(line, func(found string) string { return strings.TrimPrefix(found, `\`) }))
		}
	}
	return strings.TrimRight(out.String(), "\n")
}

// escaped also matches inline code, so that its backslashes stay.
var escaped = regexp.MustCompile("\\\\[[:punct:]]|``.*?``|`[^`]*`")
