package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
)

const (
	// positionNote has the sync token up to which the gateway has accepted every event.
	positionNote = "since"
	syncWait     = 30 * time.Second

	none       = `{"not_types":["*"]}`
	quiet      = `"presence":` + none + `,"account_data":` + none + `,"room":{"ephemeral":` + none + `,"account_data":` + none
	newsFilter = `{` + quiet + `,"timeline":{"limit":50}}}`
	// startFilter is for a sync from the start, of which only the invitations and the position are wanted.
	startFilter = `{` + quiet + `,"timeline":{"limit":1},"state":` + none + `}}`
)

// batch is the answer to a sync.
type batch struct {
	Next  string `json:"next_batch"`
	Rooms struct {
		Join   map[string]roomNews `json:"join"`
		Leave  map[string]struct{} `json:"leave"`
		Invite map[string]struct {
			State struct{ Events []event } `json:"invite_state"`
		} `json:"invite"`
	} `json:"rooms"`
	ToDevice    struct{ Events []json.RawMessage } `json:"to_device"`
	OneTimeKeys struct {
		Left int `json:"signed_curve25519"`
	} `json:"device_one_time_keys_count"`
}

type roomNews struct {
	State    struct{ Events []event } `json:"state"`
	Timeline struct {
		Events []event `json:"events"`
		// Limited means that events are missing before these, which can be read from Before.
		Limited bool   `json:"limited"`
		Before  string `json:"prev_batch"`
	} `json:"timeline"`
}

// listener is the state of one call of Listen.
type listener struct {
	*Channel
	receiver channels.Receiver
	observer channels.Observer

	// joining waits for the invitations that are being answered, and answering holds their rooms.
	joining      sync.WaitGroup
	answering    sync.Map
	strangerRate *rate.Limiter
	reactions    cache.Map[string, channels.Reaction] // by their own id
	told         cache.Map[string, struct{}]

	// The rest starts over with each connection. since runs ahead of the stored position while events wait for their keys.
	since   string
	unsaved bool
	rooms   map[string]*room
	waiting map[string]backlog
}

// Listen implements [channels.Channel].
func (c *Channel) Listen(ctx context.Context, r channels.Receiver) error {
	l := &listener{
		Channel: c, receiver: r, observer: channels.ObserverOf(r),
		strangerRate: rate.NewLimiter(rate.Every(time.Hour/strangersPerHour), strangersPerHour),
	}
	defer c.signOutUnlessAttached(ctx)
	defer l.joining.Wait()
	return supervise.Run(ctx, r, l.connect)
}

// connect syncs until something fails. The next call then goes back to the stored position.
func (l *listener) connect(ctx context.Context) error {
	l.rooms, l.waiting = map[string]*room{}, map[string]backlog{}
	device, err := l.start(ctx)
	if err != nil {
		return err
	}
	for wait := time.Duration(0); ; {
		news, err := l.sync(ctx, url.Values{"since": {l.since}, "filter": {newsFilter}, "timeout": {strconv.FormatInt(wait.Milliseconds(), 10)}})
		if statusOf(err) == http.StatusBadRequest && isPermanent(err) {
			l.log.Warn("the Matrix server no longer knows where ohmo had read up to, so what was missed must be sent again", "error", err)
			return errors.Join(err, l.services.SetNotes(ctx, map[string]string{positionNote: ""}))
		} else if err != nil {
			return err
		}
		if now, err := l.signIn(ctx); err != nil || now.Token != device.Token {
			return err // A sender has had to sign in anew.
		}
		if err := device.Receive(ctx, news.ToDevice.Events, news.OneTimeKeys.Left); err != nil {
			return fmt.Errorf("cannot store Matrix keys: %w", err)
		}
		if err := l.take(ctx, news); err != nil {
			return err
		}
		if wait == 0 {
			l.receiver.Health(nil)
		}
		if wait = syncWait; len(l.waiting) > 0 {
			wait = time.Second
		}
	}
}

// start readies the bot's device, answers the open invitations, and finds the position. At a first start, that is now.
func (l *listener) start(ctx context.Context) (device e2ee.Device, err error) {
	if device, err = l.device(ctx); err != nil {
		return device, err
	}
	now, err := l.sync(ctx, url.Values{"filter": {startFilter}, "timeout": {"0"}})
	if err != nil {
		return device, err
	}
	if err := device.Publish(ctx); err != nil {
		return device, fmt.Errorf("cannot publish the bot's Matrix keys: %w", err)
	}
	// Only a gateway can keep the keys of a new identity.
	if err := device.Sign(ctx, e2ee.Signing{Password: l.config.Password, RecoveryKey: l.config.RecoveryKey, MayCreate: l.attached}); err != nil {
		l.log.Warn("the bot's Matrix device is not verified", "error", err)
	}
	if l.since, err = l.services.Note(ctx, positionNote); err == nil && l.since == "" {
		if err = device.Receive(ctx, now.ToDevice.Events, now.OneTimeKeys.Left); err == nil {
			l.since, err = now.Next, l.services.SetNotes(ctx, map[string]string{positionNote: now.Next})
		}
	}
	if err != nil {
		return device, notStored(err)
	}
	return device, l.answerInvitations(ctx, now)
}

func (l *listener) sync(ctx context.Context, query url.Values) (news batch, err error) {
	if err = l.call(ctx, http.MethodGet, v3("sync")+"?"+query.Encode(), nil, &news); err == nil && news.Next == "" {
		err = errors.New("the Matrix server's answer to a sync has no position")
	}
	return news, err
}

// take hands over a batch, and then stores its position.
func (l *listener) take(ctx context.Context, news batch) error {
	if err := l.answerInvitations(ctx, news); err != nil {
		return err
	}
	for id := range news.Rooms.Leave {
		delete(l.rooms, id)
	}
	for id := range l.waiting {
		if _, hasNews := news.Rooms.Join[id]; !hasNews {
			if err := l.takeRoom(ctx, id, roomNews{}); err != nil {
				return err
			}
		}
	}
	for id, r := range news.Rooms.Join {
		if err := l.takeRoom(ctx, id, r); err != nil {
			return err
		}
		// The echo of the bot's own messages is not worth a commit.
		l.unsaved = l.unsaved || r.Timeline.Limited ||
			slices.ContainsFunc(r.Timeline.Events, func(e event) bool { return e.Sender != l.config.UserID || e.StateKey != nil })
	}
	if l.since = news.Next; !l.unsaved || len(l.waiting) > 0 {
		return nil
	}
	l.unsaved = false
	return notStored(l.services.SetNotes(ctx, map[string]string{positionNote: l.since}))
}

// notStored explains a failure of the gateway's, and passes nil.
func notStored(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("could not store an event, so it will be fetched again: %w", err)
}
