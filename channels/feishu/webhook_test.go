package feishu

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
)

const key = feishutest.EncryptKey

func (f *fixture) webhook() http.Handler {
	f.configure(func(c *Config) {
		c.Webhook, c.EncryptKey, c.VerificationToken = true, key, feishutest.VerificationToken
	})
	return f.Handler(f)
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func stamp(offset time.Duration) string { return strconv.FormatInt(time.Now().Add(offset).Unix(), 10) }

func unsigned(body string) *http.Request {
	return httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
}

func TestTheWebhookAnswersOnlyWhatIsStored(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		equal(t, "the handler beside a long connection", f.Handler(f), nil)
		h := f.webhook()
		f.start()
		f.wantHealth("")
		equal(t, "long connections", len(f.feishu.Calls("endpoint")), 0)

		f.refuse(errors.New("the disk is full"))
		f.feishu.SendUnknownEvent()
		toast := f.feishu.Click(alice, f.prompt(), "Allow")
		f.say(f.dm, "unstorable")
		equal(t, "the statuses", fmt.Sprint(f.feishu.CallWebhook(h)), "[200 200 500]")
		equal(t, "the toast", toast(), "Got <a:1>")
		f.refuse(nil)
		equal(t, "the statuses", fmt.Sprint(f.feishu.CallWebhook(h)), "[200]")
		f.wantHeard("unstorable")
	})
}

func TestAWebhookCatchesUpAfterARestart(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		f.say(f.dm, "before")
		f.feishu.CallWebhook(f.webhook())
		f.gap(func() { f.say(f.dm, "missed") })
		f.webhook()
		f.start()
		f.wantHeard("before", "missed")
	})
}

func TestTheWebhookRefusesWhatFeishuDidNotJustSend(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		h := f.webhook()
		f.say(f.dm, "hello")
		payload := f.feishu.LatestEvent()
		body := feishutest.Encrypt(key, payload)
		restamped := feishutest.Signed(key, stamp(-time.Hour), body)
		restamped.Header.Set("X-Lark-Request-Timestamp", stamp(0))
		for name, r := range map[string]*http.Request{
			"no signature":      unsigned(body),
			"short, unsigned":   unsigned(feishutest.Encrypt(key, `{"header":{"event_type":"x","token":"`+feishutest.VerificationToken+`"}}`)),
			"a wrong signature": feishutest.Signed("another key", stamp(0), body),
			"stale":             feishutest.Signed(key, stamp(-6*time.Minute), body),
			"from the future":   feishutest.Signed(key, stamp(6*time.Minute), body),
			"no timestamp":      feishutest.Signed(key, "", body),
			"stamped anew":      restamped,
			"not encrypted":     feishutest.Signed(key, stamp(0), payload),
			"another cipher":    feishutest.Signed(key, stamp(0), feishutest.Encrypt("another key", payload)),
			"cut short":         feishutest.Signed(key, stamp(0), `{"encrypt":"AAAA"}`),
			"a wrong token":     feishutest.Signed(key, stamp(0), feishutest.Encrypt(key, strings.Replace(payload, feishutest.VerificationToken, "x", 1))),
		} {
			equal(t, name, serve(h, r).Code, http.StatusUnauthorized)
		}
		equal(t, "over 1 MB", serve(h, feishutest.Signed(key, stamp(0), body+strings.Repeat(" ", 1<<20))).Code, http.StatusRequestEntityTooLarge)
		f.wantHeard()
		equal(t, "the real one", serve(h, feishutest.Signed(key, stamp(0), body)).Code, http.StatusOK)
		f.wantHeard("hello")
	})
}

func TestAClickStampedInWordsMustStillBeFresh(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		h := f.webhook()
		f.feishu.Click(alice, f.prompt(), "Allow")
		when, body := time.Now().String(), feishutest.Encrypt(key, f.feishu.LatestEvent())
		equal(t, "at once", serve(h, feishutest.Signed(key, when, body)).Code, http.StatusOK)
		pass(6 * time.Minute)
		equal(t, "replayed", serve(h, feishutest.Signed(key, when, body)).Code, http.StatusUnauthorized)
		equal(t, "clicks", len(f.clicks), 1)
	})
}

func TestOnlyTheConsolesChallengeIsEchoed(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		h := f.webhook()
		const id = "1b6aef1a-401f-406a-be41-f48911eabcef"
		asking := func(challenge string) string {
			return encode(map[string]string{"type": verification, "token": feishutest.VerificationToken, "challenge": challenge})
		}
		equal(t, "the answer", serve(h, unsigned(feishutest.Encrypt(key, asking(id)))).Body.String(), `{"challenge":"`+id+`"}`)
		for name, body := range map[string]string{
			"in clear": asking(id),
			"long":     feishutest.Encrypt(key, asking(strings.Repeat(id, 10))),
			"garbled":  feishutest.Encrypt(key, asking(`1b6a"text":"hello`)),
		} {
			equal(t, name, serve(h, unsigned(body)).Code, http.StatusUnauthorized)
		}
	})
}
