package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// BenchmarkConsole reports the size of what each page first asks for, and fails over 200 KB. Half of the 50,000
// messages are the owner's, in 500 sessions. 500 members have the rest, and each has spent on each of 30 days.
func BenchmarkConsole(b *testing.B) {
	chat := directChat{make(chan channels.Receiver, 1), make(chan string, 1)}
	newFixture(b, "").start(b, timing{now: time.Now, drain: time.Second}, chat)
	r := (<-chat.listening).(*receiver)
	must(b, r.Message(b.Context(), channels.Message{Key: "1", Text: "hello", From: channels.Sender{ID: "1001"}, In: channels.Address{Channel: "direct", Chat: "1001"}}))
	<-chat.sent
	g, routes := r.gateway, chi.NewRouter()
	must(b, g.db.Update(b.Context(), g.fill))
	for path, handler := range g.api() {
		routes.Mount(path, handler)
	}
	for route := range strings.FieldsSeq(`overview chat/current chat/conversations approvals permits conversations conversations/1 memory persona secrets
		schedules tasks autopilot browser people spend?top=5 health deliveries setup setup/keys`) {
		b.Run(route, func(b *testing.B) {
			var answer *httptest.ResponseRecorder
			for b.Loop() {
				answer = httptest.NewRecorder()
				routes.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/api/v1/"+route, nil))
			}
			if b.ReportMetric(float64(answer.Body.Len())/1000, "KB"); answer.Code != http.StatusOK || answer.Body.Len() > 200_000 {
				b.Errorf("status %d, with %d bytes", answer.Code, answer.Body.Len())
			}
		})
	}
}

func (g *gateway) fill(tx *store.Tx) error {
	var messages []harness.Entry
	for i := range 25 {
		messages = append(messages, harness.Entry{Kind: harness.UserEntry, Text: fmt.Sprint("Question ", i, strings.Repeat(" and some words", 10))},
			harness.Entry{Kind: harness.AssistantEntry, Ending: harness.Answered, Text: strings.Repeat("A line with **bold** text and `code`, as answers have.\n\n", 20)})
	}
	owners, err := tx.Conversation(1)
	if err != nil {
		return err
	}
	owner, err := tx.Person(owners.Actor)
	for i := 0; i < 500 && err == nil; i++ {
		member, err := tx.AddPerson(fmt.Sprint("Member ", i), store.Account{ID: fmt.Sprint("direct:", i)})
		if err != nil {
			return err
		}
		in := channels.Address{Channel: "direct", Chat: fmt.Sprint(i)}
		c, err := tx.ConversationAt(store.DefaultRoute(member.ID, in, false, true), store.Target{To: in})
		if err != nil {
			return err
		}
		_, err = g.features.Memory.Of(tx, owner).Save(notes.Note{Text: fmt.Sprint("Note ", i, strings.Repeat(" with a fact", 30))}, 0)
		if err := errors.Join(err, tx.Append(c, messages...), tx.Save(c), tx.CloseSession(owners), tx.Append(owners, messages...)); err != nil {
			return err
		}
	}
	for ago := range 30 {
		err = errors.Join(err, tx.Exec(`INSERT INTO daily_spend SELECT $1, id, 'earlier', 'turn', 9, 90000, 60000, 3000, 100000, 0, 0 FROM people`, tx.Now().AddDate(0, 0, -ago).Format(time.DateOnly)))
	}
	owners.TurnSeq = owners.NextSeq
	return errors.Join(err, tx.Save(owners))
}
