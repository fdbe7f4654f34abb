//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// completion is [world.complete] without Node. It returns the response's status and body, or the error.
func (w *world) completion(token, key string, texts ...string) string {
	var messages []map[string]string
	for i, text := range texts {
		messages = append(messages, map[string]string{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	list, _ := json.Marshal(messages)
	request, _ := http.NewRequestWithContext(w.Context(), http.MethodPost, w.address()+"/v1/chat/completions", strings.NewReader(`{"messages": `+string(list)+`}`))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Idempotency-Key": {key}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

func TestClientsChatsStayApart(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.ask(owner)
		w.model.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
		kitchen, laptop := w.addToken("kitchen"), w.addToken("laptop")
		last := func() modeltest.Request { return w.model.Wait(len(w.model.Requests())) }
		for _, topic := range []string{"zq-cats", "zq-dogs"} {
			w.completion(kitchen, topic, topic)
			w.completion(kitchen, "", topic, "Done.", "yes")
		}
		w.completion(kitchen, "", "zq-cats", "Done.", "yes", "Done.", "go")
		w.contains("a chat that ended as another did", last().Body, "zq-cats")
		w.lacks("a chat that ended as another did", last().Body, "zq-dogs", "assistant: Done.")

		w.contains("a repeat", w.completion(kitchen, "zq-cats", "zq-cats"), "taken before")
		w.contains("another question under its key", w.completion(kitchen, "zq-cats", "zq-birds"), "Done.")
		w.contains("another program's key", w.completion(laptop, "zq-cats", "zq-cats"), "Done.")
		w.completion(laptop, "", "yes", "Done.", "go on")
		w.lacks("another program's chat", last().Body, "zq-dogs")
		w.completion(kitchen, "", "yes", "Done.", "more")
		w.contains("a chat that has dropped its oldest messages", last().Body, "zq-dogs")
	})
}

func TestATurnThatFailsIsAnErrorToAClient(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.ask(owner)
	w.model.Script(func(modeltest.Request) modeltest.Reply {
		return modeltest.Fail(401, "invalid_api_key", "That key is unknown.")
	})
	token := w.addToken("kitchen")
	w.contains("the response", w.completion(token, "", "hello"), "502 Bad Gateway", `{"error":`, "That key is unknown")
}

func TestARepeatTakesOverARequestThatIsAtWork(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.ask(owner)
	hold := w.model.Hold(0)
	w.model.Queue(modeltest.Say("At last.").Held(hold))
	token, answers := w.addToken("kitchen"), make(chan string, 3)
	ask := func() { answers <- w.completion(token, "", "take your time") }
	go ask()
	hold.Wait()
	// This is what becomes of a request whose client has been silent for too long.
	w.onDatabase(func(db *sql.DB) error {
		_, err := db.Exec(`PRAGMA busy_timeout = 60000; UPDATE client_requests SET waits_until = 0`)
		return err
	})
	go ask()
	w.contains("the first try", <-answers, "arrived again")
	hold.Release()
	w.contains("the repeat", <-answers, "At last.")
	equal(w, "requests to the model", len(w.model.Requests()), 2)
}

func TestAFileForAClientGoesToThePersonsChat(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.ask(owner)
	w.write(work("list.txt"), "milk")
	w.model.Queue(modeltest.Use("send_file", `{"path": "list.txt"}`), modeltest.Say("Sent."))
	w.contains("the answer", w.completion(w.addToken("kitchen"), "", "send the list"), "Sent.")
	w.tg.WaitMessage(owner, "the file", func(m telegramtest.Message) bool { return m.File != nil })
}
