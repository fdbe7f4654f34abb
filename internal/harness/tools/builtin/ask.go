package builtin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed ask_user_question.md
var askDoc string

const maxChoices = 8

type askArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty" jsonschema:"up to 8 short ones, as buttons"`
}

func prepareAsk(ctx context.Context, _ tool.Env, a askArgs) (tool.Action, error) {
	question := tool.Question{Text: clip.Valid(strings.TrimSpace(a.Question))}
	if question.Text == "" {
		return tool.Action{}, emptyField("question")
	}
	if len(a.Choices) > maxChoices {
		return tool.Action{}, fmt.Errorf(`invalid arguments: "choices" may have at most %d entries, not %d`, maxChoices, len(a.Choices))
	}
	for i, choice := range a.Choices {
		if choice = clip.Valid(strings.TrimSpace(choice)); choice == "" {
			return tool.Action{}, emptyField(fmt.Sprintf("choices[%d]", i))
		}
		question.Choices = append(question.Choices, choice)
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Asking a question"), ReadOnly: true, Question: &question,
		Run: func(context.Context) (string, error) { return "", errors.New("nobody can be asked here") },
	}, nil
}
