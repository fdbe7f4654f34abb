package editor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// view is one session, shown as updates to the editor. It implements [session.View].
type view struct {
	conn    *acp.AgentSideConnection
	id      acp.SessionId
	runtime *session.Runtime
	redact  func(string) string
	// started is closed once session is set.
	session *session.Session
	started chan struct{}
	asking  sync.WaitGroup

	// mu guards what follows. The session holds its own lock as it calls the view, so it is never called with this one held.
	mu sync.Mutex
	// held are the updates from before the editor knew the session.
	held      []acp.SessionUpdate
	announced bool
	// written is what has been sent of the message under way, and spoke means that the next needs a paragraph of its own.
	written string
	spoke   bool
	ending  harness.Ending
	mode    string
	dir     string
	// calls are those that have no result yet, and edited is the file that the one under way changes.
	calls  map[string]model.Call
	edited *change
	// open ends the wait for each request that is with the editor.
	open map[string]context.CancelFunc
	// endPrompt cancels the latest prompt, and returns once it has ended.
	endPrompt func()
}

func newView(conn *acp.AgentSideConnection, rt *session.Runtime, saved *sessionfile.Session) *view {
	v := &view{
		conn: conn, id: acp.SessionId(saved.ID), runtime: rt, redact: rt.Secrets.Remove, started: make(chan struct{}),
		dir: rt.Dir, calls: map[string]model.Call{}, open: map[string]context.CancelFunc{}, endPrompt: func() {},
	}
	v.session = session.Start(rt, v, session.Options{Resume: saved})
	close(v.started)
	return v
}

func (v *view) close() {
	v.session.Close()
	v.asking.Wait()
	v.runtime.Close()
}

func (v *view) locked(f func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	f()
}

// send needs mu.
func (v *view) send(update acp.SessionUpdate) {
	if !v.announced {
		v.held = append(v.held, update)
		return
	}
	_ = v.conn.SessionUpdate(context.Background(), acp.SessionNotification{SessionId: v.id, Update: update}) // The editor has gone, which ends the session.
}

// announce sends the list of commands, and all that was held.
func (v *view) announce() {
	commands := []acp.AvailableCommand{}
	for _, c := range v.session.Commands() {
		if _, forScreens := slash.Find(slash.Describe(common.TerminalCommands()), c.Name); forScreens {
			continue
		}
		command := acp.AvailableCommand{Name: c.Name, Description: clip.Line(c.Description, 200)}
		if c.Usage != "" {
			command.Input = &acp.AvailableCommandInput{Unstructured: &acp.UnstructuredCommandInput{Hint: c.Usage}}
		}
		commands = append(commands, command)
	}
	v.locked(func() {
		held := v.held
		v.announced, v.held = true, nil
		for _, update := range append(held, acp.SessionUpdate{AvailableCommandsUpdate: &acp.SessionAvailableCommandsUpdate{AvailableCommands: commands}}) {
			v.send(update)
		}
	})
}

func (v *view) prompt(ctx context.Context, text string, pictures [][]byte) (acp.StopReason, error) {
	select {
	case <-v.session.Done():
		return "", errors.New("this session has been ended; start a new one")
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan struct{})
	defer close(ended)
	v.locked(func() { v.spoke, v.ending, v.endPrompt = false, "", func() { cancel(); <-ended } })
	v.announce() // Skills and MCP servers may have added commands.
	err := v.session.Prompt(ctx, text, pictures)
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return acp.StopReasonCancelled, nil
	case v.ending == harness.CutShort:
		return acp.StopReasonMaxTokens, err
	case v.ending == harness.GaveUp:
		return acp.StopReasonMaxTurnRequests, err
	}
	return acp.StopReasonEndTurn, err
}

// extend sends what text adds to the message under way. Nothing can be taken back, so one that starts over follows as a paragraph.
func (v *view) extend(text string) {
	more, goesOn := strings.CutPrefix(text, v.written)
	if strings.HasPrefix(v.written, text) {
		return
	}
	if v.spoke && (!goesOn || v.written == "") {
		more = "\n\n" + more
	}
	v.written, v.spoke = text, true
	v.send(acp.UpdateAgentMessageText(more))
}

// say sends a whole message.
func (v *view) say(text string) {
	v.extend(text)
	v.written = ""
}

func (v *view) Text(soFar string)      { v.locked(func() { v.extend(soFar) }) }
func (v *view) Tool(string, string)    {}
func (v *view) Answer(markdown string) { v.locked(func() { v.say(markdown) }) }
func (v *view) Note(markdown string)   { v.Answer(markdown) }
func (v *view) Fail(markdown string)   { v.Answer(markdown) }
func (v *view) Entry(e harness.Entry)  { v.locked(func() { v.show(e) }) }

func (v *view) Reset(history []harness.Entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.announced {
		return // An editor cannot be told to clear its thread, and the command says what it has done.
	}
	for _, e := range history {
		if e.Text = v.redact(e.Text); e.Kind == harness.UserEntry && e.From == "" && !e.Expanded {
			v.spoke = false
			v.send(acp.UpdateUserMessageText(e.Text))
		}
		v.show(e)
	}
}

func (v *view) show(e harness.Entry) {
	id := acp.ToolCallId(e.CallID)
	switch v.ending = e.Ending; e.Kind {
	case harness.StartEntry:
		if v.edited = nil; v.announced {
			v.edited = beforeChange(v.calls[e.CallID], v.dir)
		}
		v.send(acp.UpdateToolCall(id, acp.WithUpdateTitle(e.Text), acp.WithUpdateStatus(acp.ToolCallStatusInProgress)))
	case harness.ResultEntry:
		v.send(acp.UpdateToolCall(id, v.result(e)...))
		delete(v.calls, e.CallID)
	case harness.AssistantEntry, harness.NoticeEntry, harness.NoteEntry, harness.SetAsideEntry:
		if e.Ending == harness.RanDirectly {
			e.Text = md.Block("", e.Text)
		}
		v.say(e.Text)
	}
	for _, call := range e.Calls {
		v.calls[call.ID], v.spoke = call, false
		v.send(acp.StartToolCall(acp.ToolCallId(call.ID), call.Name, acp.WithStartKind(kindOf(call.Name)), acp.WithStartStatus(acp.ToolCallStatusPending)))
	}
}

func (v *view) result(e harness.Entry) []acp.ToolCallUpdateOpt {
	status, content := acp.ToolCallStatusCompleted, []acp.ToolCallContent{acp.ToolContent(acp.TextBlock(md.Block("", e.Text)))}
	if e.Outcome != harness.Succeeded {
		status = acp.ToolCallStatusFailed
	}
	changes := []acp.ToolCallUpdateOpt{acp.WithUpdateStatus(status), acp.WithUpdateTitle(v.redact(cmp.Or(e.Summary, v.calls[e.CallID].Name)))}
	if edit := v.edited; edit != nil && edit.call == e.CallID && e.Outcome == harness.Succeeded {
		content = diffsOf(edit.path, v.redact(edit.unified()))
		changes = append(changes, acp.WithUpdateLocations([]acp.ToolCallLocation{{Path: edit.path}}))
	}
	return append(changes, acp.WithUpdateContent(content))
}

func (v *view) Event(e backend.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if e.Status != nil {
		v.dir = cmp.Or(e.Status.Dir, v.dir)
	}
	switch item := e.Item; {
	case e.Status != nil && e.Status.Mode != v.mode:
		if v.mode != "" {
			v.send(acp.SessionUpdate{CurrentModeUpdate: &acp.SessionCurrentModeUpdate{CurrentModeId: acp.SessionModeId(e.Status.Mode)}})
		}
		v.mode = e.Status.Mode
	case e.Picker != nil:
		lines := []string{md.Text(e.Picker.Title)}
		for _, c := range e.Picker.Choices {
			lines = append(lines, "- "+md.Code(c.Value)+" "+md.Text(c.Label))
		}
		v.say(v.redact(strings.Join(lines, "\n")))
	case item == nil || item.Kind != backend.Request:
	case len(item.Choices) > 0:
		ctx, cancel := context.WithCancel(context.Background())
		v.open[item.ID] = cancel
		endPrompt := v.endPrompt
		v.asking.Go(func() { v.ask(ctx, *item, endPrompt) })
	case v.open[item.ID] != nil:
		v.open[item.ID]()
		delete(v.open, item.ID)
	}
}

// ask puts a request to the editor. Any answer but one of its choices denies it.
func (v *view) ask(ctx context.Context, item backend.Item, endPrompt func()) {
	<-v.started
	request := acp.RequestPermissionRequest{SessionId: v.id, ToolCall: acp.ToolCallUpdate{ToolCallId: acp.ToolCallId(item.ID), Title: acp.PatchSet(item.Title)}}
	content := []acp.ToolCallContent{acp.ToolContent(acp.TextBlock(item.Text))}
	for i, call := range v.session.Calls(item.ID) {
		v.locked(func() {
			// A subagent's call is not one that the editor has been told of.
			if i == 0 && v.calls[call.Call.ID].Name == call.Call.Name {
				request.ToolCall.ToolCallId = acp.ToolCallId(call.Call.ID)
			}
		})
		if i == 0 {
			request.ToolCall.Kind = acp.PatchSet(kindOf(call.Call.Name))
		}
		if call.Diff != "" {
			content = append(content, diffsOf(call.Path, md.Visible(v.redact(call.Diff)))...)
		}
	}
	request.ToolCall.Content = acp.PatchSet(content)
	for _, c := range item.Choices {
		kind := acp.PermissionOptionKindRejectOnce
		if allows, lasts := session.ChoiceOf(c); lasts {
			kind = acp.PermissionOptionKindAllowAlways
		} else if allows {
			kind = acp.PermissionOptionKindAllowOnce
		}
		request.Options = append(request.Options, acp.PermissionOption{OptionId: acp.PermissionOptionId(c.Value), Name: c.Label, Kind: kind})
	}
	answer, err := v.conn.RequestPermission(ctx, request)
	if err == nil && answer.Outcome.Cancelled != nil {
		// The library may pass this answer on before the editor's session/cancel, and a denial would call the model again.
		endPrompt()
	}
	chosen := item.Choices[len(item.Choices)-1]
	if picked := answer.Outcome.Selected; err == nil && picked != nil {
		if i := slices.IndexFunc(item.Choices, func(c slash.Choice) bool { return c.Value == string(picked.OptionId) }); i >= 0 {
			chosen = item.Choices[i]
		}
	}
	v.session.Choose(item.ID, chosen)
}
