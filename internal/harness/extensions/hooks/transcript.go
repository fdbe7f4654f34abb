package hooks

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/claudecode"
)

const transcriptPattern = "ohmo-transcript-*.jsonl"

// transcriptLine is a message as Claude Code's transcripts have it, which is what published hooks parse.
type transcriptLine struct {
	Type    string `json:"type"`
	Session string `json:"sessionId"`
	Cwd     string `json:"cwd"`
	Summary bool   `json:"isCompactSummary,omitempty"`
	// Meta marks a user's message that a hook wrote.
	Meta    bool `json:"isMeta,omitempty"`
	Message struct {
		Role string `json:"role"`
		// Content is a user's text, or else a list of blocks.
		Content any `json:"content"`
	} `json:"message"`
}

type contentBlock struct {
	Type    string           `json:"type"`
	Text    string           `json:"text,omitempty"`
	ID      string           `json:"id,omitempty"`
	Name    string           `json:"name,omitempty"`
	Input   claudecode.Input `json:"input,omitzero"`
	CallID  string           `json:"tool_use_id,omitempty"`
	Content string           `json:"content,omitempty"`
	Failed  bool             `json:"is_error,omitempty"`
}

func (r *Runner) lineOf(e harness.Entry) (line transcriptLine, ok bool) {
	line = transcriptLine{Type: "user", Session: r.Session, Cwd: r.Dir, Summary: e.Kind == harness.SummaryEntry, Meta: e.Kind == harness.HookEntry}
	switch e.Kind {
	case harness.UserEntry, harness.SummaryEntry, harness.HookEntry:
		line.Message.Content, ok = e.Text, e.Text != "" && e.CallID == ""
	case harness.ResultEntry:
		line.Message.Content, ok = []contentBlock{{Type: "tool_result", CallID: e.CallID, Content: e.Text, Failed: e.Outcome != harness.Succeeded}}, true
	case harness.AssistantEntry:
		blocks := []contentBlock{}
		if e.Text != "" {
			blocks = append(blocks, contentBlock{Type: "text", Text: e.Text})
		}
		for _, call := range e.Calls {
			name, input := r.theirCall(call)
			blocks = append(blocks, contentBlock{Type: "tool_use", ID: call.ID, Name: name, Input: input})
		}
		line.Type, line.Message.Content, ok = "assistant", blocks, true
	}
	line.Message.Role = line.Type
	return line, ok
}

// writeTranscript makes a file that only this user can read, for one run of a command. The caller removes it.
func (r *Runner) writeTranscript(entries []harness.Entry) (path string, err error) {
	removeLeftTranscripts()
	file, err := os.CreateTemp("", transcriptPattern)
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, e := range entries {
		if line, ok := r.lineOf(e); ok && err == nil {
			err = encoder.Encode(line)
		}
	}
	if err = errors.Join(err, out.Flush(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// removeLeftTranscripts deletes those of processes that were killed. No hook can still be reading one so old.
var removeLeftTranscripts = sync.OnceFunc(func() {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), transcriptPattern)) // A folder that cannot be listed has none.
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > 2*maxTimeout {
			_ = os.Remove(path) // It may be another user's.
		}
	}
})
