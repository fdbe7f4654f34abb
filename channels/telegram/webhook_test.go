package telegram

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestAWebhookUpdateIsAcknowledgedOnlyOnceStored(t *testing.T) {
	f := newFixture(t, telegramtest.New(t))
	f.webhookURL, f.webhookSecret = "https://bot.example.test/channels/telegram", "s3cret"
	server := httptest.NewServer(f.Handler(f))
	defer server.Close()
	stop := f.listen()

	f.refuse(errors.New("the disk is full"))
	said := f.tg.Say(alice, "unstorable")
	if status := f.tg.CallWebhook(server.URL); status != http.StatusServiceUnavailable {
		t.Errorf("an update that was not stored got %d", status)
	}
	f.refuse(nil)
	f.tg.PushUndecodable()
	click := f.tg.ClickData(alice, said, "yes")
	f.tg.CallWebhook(server.URL)
	if toast := click.Toast(); toast != "Got yes" || len(f.messages) != 1 {
		t.Errorf("the toast is %q, and the messages are %+v", toast, f.messages)
	}

	// Going back to polling removes the webhook, since it is our own.
	stop()
	f.webhookURL = ""
	f.listen()
	f.tg.WaitPolling()
}

func TestAWebhookRefusesBeforeParsing(t *testing.T) {
	f := newFixture(t, telegramtest.New(t))
	f.webhookURL, f.webhookSecret = "https://bot.example.test", "s3cret"
	const update = `{"update_id":1,"message":{"message_id":1,"text":"hi","from":{"id":7},"chat":{"id":7,"type":"private"}}}`
	for _, tc := range []struct {
		secret, body string
		status       int
	}{
		{"", update, http.StatusUnauthorized},
		{"wrong", update, http.StatusUnauthorized},
		{"s3cret", update + strings.Repeat(" ", 1<<20), http.StatusRequestEntityTooLarge},
	} {
		req, w := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(tc.body)), httptest.NewRecorder()
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", tc.secret)
		if f.Handler(f).ServeHTTP(w, req); w.Code != tc.status || len(f.messages) > 0 {
			t.Errorf("with the secret %q: status %d, %d messages", tc.secret, w.Code, len(f.messages))
		}
	}
}

func TestAWebhookThatTelegramCannotReachIsReported(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.webhookURL, f.webhookSecret = "https://bot.example.test", "s3cret"
		f.listen()
		_ = f.wantHealth("")
		f.tg.Say(alice, "hello?")
		f.tg.CallWebhook(f.tg.URL + "/nowhere")
		time.Sleep(watchEvery + time.Second)
		_ = f.wantHealth("webhook_url does not work")
	})
}
