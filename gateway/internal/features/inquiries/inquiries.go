// Package inquiries lets another agent of the owner's tell them something in their chat, or ask them a question there.
// No model takes part, and the text stays a quotation under the program's name.
package inquiries

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	button = "inquiry"
	// A question fits one message of every app.
	maxNoticeBytes, maxQuestionBytes = 16_000, 1_500
	maxChoices, maxChoiceLength      = 8, 60
	// maxUnsent is the backlog of the owner's chat at which more is refused.
	maxUnsent = 20
	keptFor   = 7 * 24 * time.Hour
)

// answerCommand finds a question's id in its text, where the last line has it.
var answerCommand = regexp.MustCompile(`(?s).*answer ([a-z2-7]{6}) `)

// Service posts inquiries, and takes the answers.
type Service struct {
	people people.Directory
	outbox *outbox.Outbox
}

// New returns a Service.
func New(directory people.Directory, out *outbox.Outbox) *Service { return &Service{directory, out} }

// Register adds the three ways to answer: a button, a reply and /answer.
func (s *Service) Register(r *feature.Registry) {
	r.Buttons[button], r.Claims = s.click, append(r.Claims, s.claimReply)
	r.Commands = append(r.Commands, func(l lang.Lang) []commands.Handler {
		return []commands.Handler{slash.Handle(s.command, slash.Command{
			Name: "answer", Usage: "ID TEXT", Description: l.T("Answer a question from another program"), Who: slash.Owner,
		})}
	})
	r.Pruned = append(r.Pruned, func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM questions WHERE created_at < $1`, tx.Now().Add(-keptFor).UnixMilli())
	})
}

// question is a row. Its JSON form is stored.
type question struct {
	Choices []string `json:"choices,omitempty"`
	Prompt  int64    `json:"prompt"`
	Answer  string   `json:"answer,omitempty"`
}

func (q *question) fields() []any { return []any{store.JSON(q)} }

const selectQuestion = `SELECT record FROM questions WHERE id = $1 AND person_id = $2`

// Tell posts a notice.
func (s *Service) Tell(tx *store.Tx, owner store.Person, in chatapi.Inquiry) error {
	_, err := s.post(tx, owner, in, maxNoticeBytes, store.OutboxMessage{})
	return err
}

// Ask posts a question.
func (s *Service) Ask(tx *store.Tx, owner store.Person, in chatapi.Inquiry) (chatapi.Question, error) {
	asked, m := chatapi.Question{ID: strings.ToLower(rand.Text()[:6])}, store.OutboxMessage{}
	if len(in.Choices) > maxChoices || slices.ContainsFunc(in.Choices, func(c string) bool { return c == "" || clip.Line(c, maxChoiceLength) != c }) {
		return asked, people.Refusal(fmt.Sprintf("A question may have %d choices, each one line of up to %d characters.", maxChoices, maxChoiceLength))
	}
	for i, choice := range in.Choices {
		m.Buttons = append(m.Buttons, []channels.Button{{Label: s.outbox.Secrets.Remove(choice), Data: fmt.Sprint(button, ":", asked.ID, ":", i)}})
	}
	to, err := s.people.ReachNow(tx, owner)
	if err != nil {
		return asked, err
	}
	m.Text = "\n\n" + s.people.Language(owner).T("Reply to this message, or send %s.", md.Code(s.people.Config.Sign(to.Channel)+"answer "+asked.ID+" …"))
	q := question{Choices: in.Choices}
	if q.Prompt, err = s.post(tx, owner, in, maxQuestionBytes, m); err != nil {
		return asked, err
	}
	return asked, tx.Exec(`INSERT INTO questions (id, person_id, record, created_at) VALUES ($1, $2, $3, $4)`, asked.ID, owner.ID, store.JSON(&q), tx.NowMillis())
}

// post puts the inquiry before any text that m has.
func (s *Service) post(tx *store.Tx, owner store.Person, in chatapi.Inquiry, limit int, m store.OutboxMessage) (_ int64, err error) {
	if in.Text = strings.TrimSpace(in.Text); in.Text == "" || len(in.Text) > limit {
		return 0, people.Refusal(fmt.Sprintf("It needs a text, of up to %d bytes.", limit))
	}
	if m.To, err = s.people.ReachNow(tx, owner); err != nil {
		return 0, err
	}
	if unsent, err := tx.Unsent(store.SendQueueOf(m.To)); err != nil || unsent >= maxUnsent {
		return 0, cmp.Or(err, error(people.Refusal("The owner's chat has too many messages still to send. Try again later.")))
	}
	l := s.people.Language(owner)
	m.Text = l.T("🤖 From the program %s:", md.Code(cmp.Or(clip.Line(in.From, 60), "?"))) + "\n\n" + md.Quote(s.outbox.Secrets.Remove(in.Text)) + m.Text
	return s.outbox.Post(tx, m)
}

// Find returns a question of the owner's, or nil.
func Find(tx *store.Tx, owner store.Person, id string) (*chatapi.Question, error) {
	q, err := store.First(tx, (*question).fields, selectQuestion, id, owner.ID)
	if q == nil {
		return nil, err
	}
	return &chatapi.Question{ID: id, Answer: q.Answer}, nil
}

var errNotOpen = errors.New("the question is not open")

// settle stores the first answer that a question gets.
func (s *Service) settle(tx *store.Tx, by store.Person, id string, answer func(question) string) error {
	q, err := store.First(tx, (*question).fields, selectQuestion+tx.ForUpdate(), id, by.ID)
	if q == nil || q.Answer != "" || answer(*q) == "" {
		return cmp.Or(err, errNotOpen)
	}
	q.Answer = s.outbox.Secrets.Remove(answer(*q))
	verdict := s.people.Language(by).T("You answered: %s", md.Text(clip.Line(q.Answer, 200)))
	return errors.Join(tx.Exec(`UPDATE questions SET record = $2 WHERE id = $1`, id, store.JSON(q)), s.outbox.Conclude(tx, q.Prompt, verdict))
}

func outcome(l lang.Lang, err error) (string, error) {
	if errors.Is(err, errNotOpen) {
		return l.T("There is no such open question."), nil
	}
	return l.T("I have passed your answer on."), err
}

func (s *Service) click(tx *store.Tx, by store.Person, data string) (string, error) {
	id, number, _ := strings.Cut(data, ":")
	return outcome(s.people.Language(by), s.settle(tx, by, id, func(q question) string {
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(q.Choices) {
			return q.Choices[i]
		}
		return ""
	}))
}

func (s *Service) command(r *commands.Request) (string, error) {
	if r.Rest == "" {
		return "", r.Misuse()
	}
	return outcome(r.Lang, s.settle(r.Tx, r.Sender, r.Verb, func(question) string { return r.Rest }))
}

// claimReply takes a reply to an open question as its answer.
func (s *Service) claimReply(r *commands.Request) (bool, error) {
	quote := r.Message.Quote
	if quote == nil || !quote.FromBot || r.Message.Group || len(r.Message.Attachments) > 0 {
		return false, nil
	}
	id := answerCommand.FindStringSubmatch(quote.Text)
	if id == nil {
		return false, nil
	}
	err := s.settle(r.Tx, r.Sender, id[1], func(question) string { return strings.TrimSpace(r.Message.Text) })
	if errors.Is(err, errNotOpen) {
		return false, nil
	}
	return true, errors.Join(err, r.Reply(r.T("I have passed your answer on.")))
}
