package modelclient

import (
	"context"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/claude"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/responses"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

type connection interface {
	model.Provider
	Check(context.Context) error
	Close()
}

// subscribe needs no login yet: a request without one fails with the fix.
func subscribe(e settings.Endpoint) (connection, error) {
	if e.Login == settings.ClaudeLogin {
		return claude.New(e), nil
	}
	e, client, err := login.Connect(e)
	if err != nil {
		return nil, err
	}
	if e.Login == settings.CopilotLogin {
		return newClient(e, client)
	}
	return responses.New(e, client, responses.Codex)
}
