package slack

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/webhook"
)

// serveEvents is Listen's part of the Events API: it catches up.
func (c *Channel) serveEvents(ctx context.Context, r channels.Receiver) error {
	opening, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s, err := c.openSession(opening, r)
	if err != nil {
		return err
	}
	c.listening.Store(s)
	defer c.listening.CompareAndSwap(s, nil)
	r.Health(nil)
	return s.catchUp(ctx)
}

// Handler implements [channels.Webhook]. It takes events, interactivity and slash
// commands on one URL.
func (c *Channel) Handler(r channels.Receiver) http.Handler {
	if !c.events {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, ok := webhook.Body(w, req)
		if !ok {
			return
		}
		if !c.signed(req.Header, body) {
			http.Error(w, "the signature is wrong, missing or stale", http.StatusUnauthorized)
			return
		}
		kind, payload := unwrap(req.Header.Get("Content-Type"), body)
		var probe struct {
			Challenge string `json:"challenge"`
		}
		if kind == kindEvent && decode(payload, &probe) == nil && probe.Challenge != "" {
			respond(w, &probe)
			return
		}
		var to intake = directIntake{c, r}
		if s := c.listening.Load(); s != nil {
			to = s
		}
		result, err := c.dispatch(req.Context(), to, kind, payload)
		if err != nil {
			c.log.Error("could not store an event from Slack", "error", err)
			http.Error(w, "the event could not be stored", http.StatusServiceUnavailable)
			return
		}
		respond(w, result.notice)
		if result.afterAck != nil {
			result.afterAck(context.WithoutCancel(req.Context()))
		}
	})
}

func (c *Channel) signed(header http.Header, body []byte) bool {
	verifier, err := slack.NewSecretsVerifier(header, c.signingSecret)
	if err != nil || !webhook.Fresh(header.Get("X-Slack-Request-Timestamp")) {
		return false
	}
	_, err = verifier.Write(body)
	return err == nil && verifier.Ensure() == nil
}

// unwrap returns a request's payload as Socket Mode would carry it.
func unwrap(contentType string, body []byte) (kind string, payload []byte) {
	if !strings.HasPrefix(contentType, "application/x-www-form-urlencoded") {
		return kindEvent, body
	}
	form, _ := url.ParseQuery(string(body)) // what does parse is kept
	if form.Has("payload") {
		return kindInteraction, []byte(form.Get("payload"))
	}
	payload, _ = json.Marshal(slashCommand{form.Get("channel_id"), form.Get("user_id"), form.Get("text"), form.Get("trigger_id")})
	return kindCommand, payload
}

// respond completes the answer, so that Slack has it while the handler goes on.
func respond[T any](w http.ResponseWriter, answer *T) {
	var body []byte
	if answer != nil {
		body, _ = json.Marshal(answer)
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
	_ = http.NewResponseController(w).Flush()
}

// directIntake serves a replica that is not listening, and so has no history to wait for.
type directIntake struct {
	*Channel
	r channels.Receiver
}

func (b directIntake) withReceiver(_ context.Context, use func(channels.Receiver) error) error {
	return use(b.r)
}

func (b directIntake) take(ctx context.Context, m message) error {
	return b.deliver(ctx, b.r, m, b.me.Load())
}
