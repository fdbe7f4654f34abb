package discordtest

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Types of interaction, and of the answers to one.
const (
	slashCommand = 2
	click        = 3

	answerMessage  = 4
	answerThinking = 5
	answerNothing  = 6
)

type interaction struct {
	kind   int
	token  string
	sent   time.Time
	answer int
	took   time.Duration
	told   message
}

// Locale is the language of every user's app.
const Locale = "en-GB"

func (s *Server) interact(kind int, from user, in *room, data object) (id string) {
	id = s.newID()
	i := &interaction{kind: kind, token: rand.Text(), sent: time.Now()}
	body := object{"id": id, "type": kind, "application_id": AppID, "token": i.token, "channel_id": in.ID, "locale": Locale, "data": data}
	if in.Type == roomPrivate {
		body["user"] = from
	} else {
		body["guild_id"], body["member"] = GuildID, object{"user": from}
	}
	s.interactions[id], s.events[id] = i, event{name: "INTERACTION_CREATE", data: body}
	s.dispatch(s.events[id])
	return id
}

// slash gives text as a slash command, if the app would offer it as one.
func (s *Server) slash(from user, in *room, text string) (id string) {
	name, arguments, _ := strings.Cut(text, " ")
	i := slices.IndexFunc(s.commands, func(c command) bool { return "/"+c.Name == name && (arguments == "" || len(c.Options) > 0) })
	if i < 0 || !s.listening() {
		return ""
	}
	data := object{"id": s.commands[i].ID, "type": 1, "name": s.commands[i].Name}
	if arguments != "" {
		data["options"] = []object{{"type": 3, "name": s.commands[i].Options[0].Name, "value": arguments}}
	}
	return s.interact(slashCommand, from, in, data)
}

// Click implements [chattest.Platform].
func (s *Server) Click(user int, m chattest.Message, label string) (toast func() string) {
	s.T.Helper()
	data := s.ButtonData(m, label)
	defer s.Change()()
	id := s.interact(click, s.user(user), s.roomAt(m.In), object{"component_type": 2, "custom_id": data})
	return func() string {
		s.T.Helper()
		return s.Told(id)
	}
}

// Told waits for the answer to an interaction, and returns what its user alone is shown.
func (s *Server) Told(id string) string {
	s.T.Helper()
	var i interaction
	s.Await("the answer to an interaction, within 3 s of it", func() bool {
		i = *s.interactions[id]
		return i.answer != 0 && (i.answer != answerThinking || i.told.Content != "")
	})
	if i.answer == answerNothing && i.took >= time.Second {
		// So late an answer has only bought time, and words may follow.
		ctx, cancel := context.WithTimeout(s.Ctx, 20*time.Second)
		defer cancel()
		s.Until(ctx, func() bool { i = *s.interactions[id]; return i.told.Content != "" })
	}
	if i.told.Content != "" && (i.told.Flags&flagEphemeral == 0 || i.told.notifies) {
		s.T.Errorf("the answer %q to an interaction reached others too", i.told.Content)
	}
	return Show(i.told.Content).Text
}

func (s *Server) callback(c *call) any {
	var body struct {
		Type int   `json:"type"`
		Data draft `json:"data"`
	}
	i := s.interactions[c.PathValue("id")]
	switch {
	case i != nil && i.answer != 0:
		return refuse(400, 40060, "Interaction has already been acknowledged.")
	case i == nil || i.token != c.PathValue("token") || time.Since(i.sent) > 3*time.Second:
		return refuse(404, 10062, "Unknown interaction")
	case !c.decode(&body):
		return invalid("body")
	case body.Type == answerMessage:
		if no := body.Data.apply(&i.told, flagNoEmbeds|flagEphemeral|flagSilent); no != nil {
			return no
		}
	case body.Type == answerThinking && body.Data.Flags != nil:
		i.told.Flags = *body.Data.Flags
	case body.Type != answerThinking && (body.Type != answerNothing || i.kind != click):
		return invalid("type")
	}
	i.answer, i.took = body.Type, time.Since(i.sent)
	return nil
}

func (s *Server) followUp(c *call) any {
	for _, i := range s.interactions {
		if i.token != c.PathValue("token") || i.answer == 0 || time.Since(i.sent) > 15*time.Minute {
			continue
		}
		flags := flagNoEmbeds
		if c.Method == http.MethodPost {
			flags |= flagEphemeral | flagSilent
		}
		var d draft
		if !c.decode(&d) {
			return invalid("body")
		}
		if no := d.apply(&i.told, flags); no != nil {
			return no
		}
		return i.told
	}
	return refuse(404, 10015, "Unknown Webhook")
}
