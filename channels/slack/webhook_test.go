package slack

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

const signingSecret = "signing-secret"

func useEvents(c *Config) { c.Events, c.SigningSecret, c.AppToken = true, signingSecret, "" }

func signedRequest(secret string, at time.Time, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/channels/slack", strings.NewReader(body))
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	r.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	r.Header.Set("X-Slack-Request-Timestamp", fmt.Sprint(at.Unix()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(body, "{") {
		r.Header.Set("Content-Type", "application/json")
	}
	return r
}

func (f *fixture) wantAnswer(r *http.Request, status int) string {
	f.t.Helper()
	w := httptest.NewRecorder()
	if f.Handler(f).ServeHTTP(w, r); w.Code != status {
		f.t.Errorf("the answer is %d %q, want %d", w.Code, w.Body, status)
	}
	return w.Body.String()
}

func (f *fixture) call(body string) string {
	f.t.Helper()
	return f.wantAnswer(signedRequest(signingSecret, time.Now(), body), http.StatusOK)
}

func eventBody(chat, text string) string {
	pass(time.Millisecond)
	return fmt.Sprintf(`{"type":"event_callback","event":{"type":"message","channel":%q,"user":"U00000007","ts":%q,"text":%q}}`, chat, stampOf(time.Now()), text)
}

func TestBadWebhookCallsAreRefusedUnread(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		if f.Handler(f) != nil {
			t.Error("Socket Mode has a webhook")
		}
		f.configure(useEvents)
		body, now := eventBody(f.dm.Chat, "hello"), time.Now()
		unsigned := signedRequest(signingSecret, now, body)
		unsigned.Header.Del("X-Slack-Signature")
		altered := signedRequest(signingSecret, now, body+" ")
		altered.Header = signedRequest(signingSecret, now, body).Header
		for _, r := range []*http.Request{
			unsigned, altered, signedRequest("another", now, body), signedRequest("another", now, `{"type":"url_verification","challenge":"x"}`),
			signedRequest(signingSecret, now.Add(-6*time.Minute), body), signedRequest(signingSecret, now.Add(6*time.Minute), body),
		} {
			f.wantAnswer(r, http.StatusUnauthorized)
		}
		f.wantAnswer(signedRequest(signingSecret, now, body+strings.Repeat(" ", 1<<20)), http.StatusRequestEntityTooLarge)
		f.wantHeard()
		f.call(body)
		f.wantHeard("hello")
	})
}

func TestOneWebhookTakesEveryKindOfCall(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(useEvents)
		if got := f.call(`{"type":"url_verification","challenge":"abc"}`); got != `{"challenge":"abc"}` {
			t.Errorf("the challenge came back as %s", got)
		}
		for _, unknown := range []string{`{"type":"app_rate_limited"}`, `{"event":{"type":"teapot"}}`, `{broken`, "ssl_check=1"} {
			f.call(unknown)
		}
		f.call("command=/ohmo&text=stop&user_id=U00000007&trigger_id=1&channel_id=" + f.dm.Chat)
		if got := f.call("command=/ohmo&user_id=U00000007&trigger_id=2&channel_id=DHUMANS"); !strings.Contains(got, `"ephemeral"`) {
			t.Errorf("the answer is %s", got)
		}
		f.wantHeard("/stop")
		f.call("payload=" + url.QueryEscape(`{"type":"block_actions","user":{"id":"U00000007"},"container":{"channel_id":"`+f.dm.Chat+`"},"actions":[{"value":"1:yes"}]}`))
		if toasts := f.slack.Calls("chat.postEphemeral"); len(f.clicks) != 1 || f.clicks[0].Data != "1:yes" || len(toasts) != 1 || toasts[0].Error != "" {
			t.Errorf("the clicks are %+v, and the toasts %+v", f.clicks, toasts)
		}
		f.refuse(errors.New("the disk is full"))
		f.wantAnswer(signedRequest(signingSecret, time.Now(), eventBody(f.dm.Chat, "unstorable")), http.StatusServiceUnavailable)
	})
}

func TestAStandbyReplicasWebhookHidesNoGap(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(useEvents)
		f.stopped(f.start(), func() { f.say(f.dm, "missed") })
		f.call(eventBody(f.dm.Chat, "live"))
		f.start()
		f.wantHeard("live", "missed")
		f.wantHealth("")
	})
}

func TestWhatTheWebhookMissedIsFoundThoughALaterMessageArrived(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(useEvents)
		f.start()
		f.say(f.dm, "missed")
		f.call(eventBody(f.dm.Chat, "live"))
		f.wantHeard("live")
		pass(sweepEvery)
		f.wantHeard("missed")
	})
}
