package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	messageEvent = "im.message.receive_v1"
	clickEvent   = "card.action.trigger"
	// editEvent is newer than the SDK.
	editEvent            = "im.message.updated_v1"
	recallEvent          = "im.message.recalled_v1"
	reactionEvent        = "im.message.reaction.created_v1"
	reactionRemovedEvent = "im.message.reaction.deleted_v1"

	// clickTimeout leaves time for the answer to travel. Feishu waits 3 s, and never repeats a click.
	clickTimeout = 2500 * time.Millisecond
	// clickFailed is in both languages, since only the receiver knows the person's.
	clickFailed = "Please try again. 请重试。"
)

// handlers holds the events that are taken in order, which is all but clicks. A nil error means that
// one may be acknowledged. A test gives the reason why each other event is ignored.
var handlers = map[string]func(*intake, context.Context, event) error{
	messageEvent:         (*intake).onMessage,
	editEvent:            (*intake).onEdit,
	recallEvent:          (*intake).onRecall,
	reactionEvent:        (*intake).onReaction,
	reactionRemovedEvent: (*intake).onReaction,
}

// event is what the socket or the webhook brings.
type event struct {
	Header struct {
		Type    string `json:"event_type"`
		Token   string `json:"token"`
		Created string `json:"create_time"`
	} `json:"header"`
	Event json.RawMessage `json:"event"`

	// The rest is set when the console verifies a webhook's address.
	Type      string `json:"type"`
	Token     string `json:"token"`
	Challenge string `json:"challenge"`
}

// parseEvent keeps the fields that it understands. What is not JSON has no type,
// and is skipped like any unknown event.
func parseEvent(payload []byte) (ev event) {
	_ = json.Unmarshal(payload, &ev)
	return ev
}

// unixSeconds returns the event's own time, which comes in milliseconds or microseconds.
func (ev event) unixSeconds() string {
	t, _ := strconv.ParseInt(ev.Header.Created, 10, 64)
	for t >= 1e11 {
		t /= 1000
	}
	return strconv.FormatInt(t, 10)
}

func (ev event) changesMessage() bool {
	return ev.Header.Type == editEvent || ev.Header.Type == recallEvent
}

func (ev event) message() envelope {
	var data larkim.P2MessageReceiveV1Data
	_ = json.Unmarshal(ev.Event, &data)
	return fromEvent(data)
}

// reply answers a click. The zero value answers any other event.
type reply struct {
	Toast *toast `json:"toast,omitempty"`
}

type toast struct {
	Type    string `json:"type"`
	Content string `json:"content"`
}

// click hands over a press of one of the bot's buttons, and returns in time to answer it.
// It first waits for after, unless that is nil.
func (in *intake) click(ctx context.Context, ev event, after <-chan struct{}) reply {
	var data struct {
		Operator struct {
			OpenID string `json:"open_id"`
		}
		Action  struct{ Value buttonValue }
		Context struct {
			Message string `json:"open_message_id"`
		}
	}
	if json.Unmarshal(ev.Event, &data) != nil || data.Operator.OpenID == "" || data.Action.Value.Data == "" {
		return reply{}
	}
	from := channels.Sender{ID: data.Operator.OpenID}
	from.Name, _ = in.c.names.Get(from.ID)

	ctx, cancel := context.WithTimeout(ctx, clickTimeout)
	defer cancel()
	var words string
	if after != nil {
		select {
		case <-after:
		case <-ctx.Done():
		}
	}
	err := cmp.Or(ctx.Err(), in.findEdits(ctx, envelope{id: data.Context.Message}))
	if err == nil {
		err = in.call(ctx, func() (err error) {
			words, err = in.r.Click(ctx, channels.Click{From: from, Data: data.Action.Value.Data})
			return err
		})
	}
	switch {
	case err != nil:
		in.c.log.Warn("could not take a click from Feishu", "error", err)
		return reply{&toast{"error", clickFailed}}
	case words == "":
		return reply{}
	}
	return reply{&toast{"info", words}}
}
