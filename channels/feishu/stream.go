package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	larkcardkit "github.com/larksuite/oapi-sdk-go/v3/service/cardkit/v1"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/feishu/internal/cardmd"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

const (
	textElement = "text"
	// finishing is added to the sequence of a stream's last calls, so that they
	// outrank its previews whichever replica's clock numbered those. It is also
	// the oldest, in milliseconds, that a card can be and still be numbered.
	finishing = 1 << 30
)

var errNoStream = errors.New("the app cannot stream cards")

// sentID is what a message's id holds. Only a streaming card has more than message.
type sentID struct {
	message, card string
	opened        int64 // Unix milliseconds
}

func (s sentID) String() string { return fmt.Sprintf("%s/%s/%d", s.message, s.card, s.opened) }

func parseID(id string) (s sentID) {
	s.message, id, _ = strings.Cut(id, "/")
	s.card, id, _ = strings.Cut(id, "/")
	s.opened, _ = strconv.ParseInt(id, 10, 64)
	return s
}

// streams is what all of a channel's streaming cards share.
type streams struct {
	mu          sync.Mutex
	tick        int64
	deniedUntil time.Time
}

func (s *streams) available() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().After(s.deniedUntil)
}

// deny stops streaming for a while, after which the scope may have been granted.
func (s *streams) deny() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deniedUntil = time.Now().Add(10 * time.Minute)
}

// sequence numbers a call by the card's age, which rises across restarts with
// nothing stored.
func (s *streams) sequence(id sentID, preview bool) *int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tick = max(s.tick+1, time.Now().UnixMilli())
	// A clock that is an hour behind the one that opened the card still counts upwards.
	n := int(min(max(s.tick-id.opened+time.Hour.Milliseconds(), 1), finishing-1))
	if !preview {
		n += finishing
	}
	return &n
}

// openStream posts a streaming card, or returns errNoStream.
func (c *Channel) openStream(ctx context.Context, m channels.Outgoing) (string, error) {
	card := cardOf(element{Tag: "markdown", ID: textElement, Content: streamed(m.Part)}, m)
	card.Config.Streaming = true
	id := sentID{opened: time.Now().UnixMilli()}
	err := c.call(ctx, m.To, pace.Cost{Optional: true}, func(ctx context.Context) error {
		resp, err := c.cardKit.Card.Create(ctx, larkcardkit.NewCreateCardReqBuilder().
			Body(&larkcardkit.CreateCardReqBody{Type: new("card_json"), Data: new(encode(card))}).Build())
		if err == nil {
			id.card, err = required(value(resp.Data).CardId)
		}
		return err
	})
	switch {
	case lacksRights(err):
		c.log.Warn("replies on Feishu stream less smoothly without the scope cardkit:card:write")
		c.streams.deny()
		return "", errNoStream
	case refused(err):
		return "", errNoStream
	case err != nil:
		return "", err
	}
	// The uuid is the card's: with m's, Feishu could answer with a message that shows another card.
	l := messageBody{"interactive", `{"type":"card","data":{"card_id":` + encode(id.card) + `}}`, uuidOf(id.card)}
	if id.message, err = c.deliver(ctx, m, l); err != nil {
		return "", err
	}
	return id.String(), nil
}

// streamed returns a part as Markdown, since a stream takes nothing else.
func streamed(p channels.Part) string {
	if p.Markup != "" {
		return p.Markup
	}
	return cmp.Or(cardmd.Render(markdown.Document{{Text: p.Plain}}), "…")
}

func (c *Channel) editStream(ctx context.Context, id sentID, m channels.Outgoing) error {
	if time.Since(time.UnixMilli(id.opened)) > finishing*time.Millisecond-time.Hour {
		return channels.ErrGone
	}
	err := c.callCard(ctx, id.card, m, func(ctx context.Context) (err error) {
		if sequence := c.streams.sequence(id, m.Preview); m.Preview {
			_, err = c.cardKit.CardElement.Content(ctx, larkcardkit.NewContentCardElementReqBuilder().CardId(id.card).ElementId(textElement).
				Body(&larkcardkit.ContentCardElementReqBody{Content: new(streamed(m.Part)), Sequence: sequence}).Build())
		} else {
			_, err = c.cardKit.Card.Settings(ctx, larkcardkit.NewSettingsCardReqBuilder().CardId(id.card).
				Body(&larkcardkit.SettingsCardReqBody{Settings: new(`{"config":{"streaming_mode":false}}`), Sequence: sequence}).Build())
		}
		return err
	})
	// A stream ends by itself after ten minutes, and its card can then be replaced whole.
	if !hasCode(err, codeStreamTimedOut, codeStreamOff) && (err != nil || m.Preview) {
		return err
	}
	err = c.rewrite(m, func(card string) error {
		return c.callCard(ctx, id.card, m, func(ctx context.Context) error {
			_, err := c.cardKit.Card.Update(ctx, larkcardkit.NewUpdateCardReqBuilder().CardId(id.card).Body(&larkcardkit.UpdateCardReqBody{
				Card: &larkcardkit.Card{Type: new("card_json"), Data: &card}, Sequence: c.streams.sequence(id, m.Preview),
			}).Build())
			return err
		})
	})
	if err != nil || m.Preview {
		return err
	}
	// A card outlives its message, and an answer on a recalled one would reach nobody.
	if e, err := c.fetch(ctx, id.message); messageGone(err) || err == nil && e.deleted {
		return channels.ErrGone
	}
	return nil
}
