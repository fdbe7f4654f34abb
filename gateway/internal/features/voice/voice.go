// Package voice sends voice notes: when the model calls speak, and in answer to someone's own once they have sent /voice.
package voice

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Service speaks.
type Service struct {
	agents  *agents.Factory
	secrets *redact.Secrets
}

// New returns a Service, which sends none of secrets to be spoken.
func New(factory *agents.Factory, secrets *redact.Secrets) *Service {
	return &Service{factory, secrets}
}

// Register adds speak and /voice.
func (s *Service) Register(r *feature.Registry) {
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		tools.Deferred = append(tools.Deferred, tool.New(toolName, toolDoc, speakTool{s, t.Person, t.Conversation.Persona}.prepare))
	})
	r.Commands = append(r.Commands, func(l lang.Lang) []commands.Handler {
		return []commands.Handler{slash.Handle(s.choose, slash.Command{Name: "voice", Usage: "[on|off|show]", Description: l.T("Have your voice notes answered with voice")})}
	})
	r.Turn.Answering = append(r.Turn.Answering, s.answerAloud)
}

func errNoSpeaker() error {
	return lang.Errorf("I have no speech service. To set one up, the owner runs `ohmo config set speech.api_key KEY` " +
		"(and sets `speech.base_url` for a service other than OpenAI), then restarts me.")
}

// record returns a recording of text, and a name for its file.
func (s *Service) record(ctx context.Context, p store.Person, persona, text string, spent func(model.Spend)) (name string, audio []byte, err error) {
	speaker := s.agents.AudioOf(p, persona).Speaker
	if speaker == nil {
		return "", nil, errNoSpeaker()
	}
	audio, extension, err := speaker.Say(ctx, text, spent)
	if refusal, ok := errors.AsType[*modelapi.Refusal](err); ok && refusal.IsNotOffered() {
		err = errors.Join(err, errNoSpeaker())
	}
	return "voice" + extension, audio, err
}

// choose is /voice, which with no argument switches.
func (s *Service) choose(r *commands.Request) (string, error) {
	on, valid := textfile.Truth(r.Args)
	switch word := textfile.Keyword(r.Args); {
	case word == "" || word == "toggle":
		on = !r.Sender.Choice.Voice
	case word == "show":
		on = r.Sender.Choice.Voice
	case !valid:
		return "", r.Misuse()
	}
	if on && s.agents.AudioOf(r.Sender, "").Speaker == nil {
		return r.Explain(errNoSpeaker()), nil
	}
	answer := r.T("I answer your voice notes in text. `/voice` adds my voice.")
	if r.Sender.Choice.Voice = on; on {
		answer = r.T("I answer your voice notes with voice as well as text. `/voice off` ends that.")
	}
	return answer, r.Tx.SavePerson(&r.Sender)
}

// answerAloud adds a recording to the answer to a voice note. Both are then stored in one commit, so each is sent once.
func (s *Service) answerAloud(ctx context.Context, a turn.Answer) (notice string) {
	if !a.Actor.Choice.Voice {
		return ""
	}
	before, err := a.Before(ctx)
	text := opening(s.speakable(a.Text))
	if err != nil || text == "" || !awaitsVoice(before) {
		return ""
	}
	name, audio, err := s.record(ctx, a.Actor, a.Persona, text, a.Spent)
	if err == nil {
		name, err = s.agents.Spool(name, bytes.NewReader(audio))
	}
	if l := lang.From(ctx); err != nil {
		return l.T("I could not say that aloud: %s", md.Lines(l.Explain(err)))
	}
	a.Files = append(a.Files, name)
	return ""
}

// awaitsVoice reports whether the person last spoke in the turn under way, and the model has not called speak since.
func awaitsVoice(entries []harness.Entry) bool {
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Ending != "" || slices.ContainsFunc(e.Calls, func(c model.Call) bool { return c.Name == toolName }):
			return false
		case e.Kind == harness.UserEntry && e.From == "":
			return intake.IsSpoken(e)
		}
	}
	return false
}
