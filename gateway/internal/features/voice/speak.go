package voice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/speech"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	toolName = "speak"
	toolDoc  = "Say something aloud: send the user a voice note. It costs money, so use it when they want to listen. Write plain spoken sentences."
)

type speakTool struct {
	*Service
	person  store.Person
	persona string
}

type speakArgs struct {
	Text string `json:"text" jsonschema:"up to 4096 characters"`
}

// prepare counts as a read, as send_file does: the note is committed with the call's result, so it goes once.
func (t speakTool) prepare(ctx context.Context, env tool.Env, a speakArgs) (tool.Action, error) {
	text := t.speakable(a.Text)
	if n := utf8.RuneCountInString(text); n > speech.MaxCharacters {
		return tool.Action{}, fmt.Errorf(`invalid arguments: "text" has %d characters, and a voice note takes %d; send several`, n, speech.MaxCharacters)
	} else if strings.TrimSpace(text) == "" {
		return tool.Action{}, errors.New(`invalid arguments: "text" has nothing to say; code and tables are not read out`)
	}
	return tool.Action{Summary: lang.From(ctx).T("Recording a voice note"), ReadOnly: true, Run: func(ctx context.Context) (string, error) {
		name, audio, err := t.record(ctx, t.person, t.persona, text, env.Spent)
		if err == nil {
			err = send(env, name, audio)
		}
		if err != nil {
			return "", err
		}
		return "The voice note is on its way to the chat.", nil
	}}, nil
}

func send(env tool.Env, name string, audio []byte) error {
	dir, err := os.MkdirTemp("", "ohmo-voice")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, name), audio, 0o600); err != nil {
		return err
	}
	return env.Send(filepath.Join(dir, name))
}
