package outbox

import (
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// streaks counts, by channel, the sends that have failed since one went through.
type streaks struct {
	mu     sync.Mutex
	counts map[string]int
	causes map[string]string
}

// note takes "" for a success.
func (s *streaks) note(channel, cause string) (inARow int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil {
		s.counts, s.causes = map[string]int{}, map[string]string{}
	}
	if s.counts[channel]++; cause == "" {
		s.counts[channel] = 0
	}
	s.causes[channel] = cause
	return s.counts[channel]
}

// SendFailure returns why this replica's latest sends to a channel have all failed, or "".
// One failure alone says more of its message than of the channel.
func (o *Outbox) SendFailure(channel string) string {
	o.streaks.mu.Lock()
	defer o.streaks.mu.Unlock()
	if o.streaks.counts[channel] < 2 {
		return ""
	}
	return o.streaks.causes[channel]
}

// tellOwnerOfChannel says once a day that a channel takes nothing: in the console, and in another app if the owner has one.
func (o *Outbox) tellOwnerOfChannel(tx *store.Tx, channel, cause string) error {
	owner, err := tx.Owner()
	if owner == nil {
		return err
	}
	if first, err := tx.FirstSight("send-failure:" + tx.Now().UTC().Format(time.DateOnly) + ":" + channel); !first {
		return err
	}
	text := o.People.Language(*owner).T("⚠️ My messages to %s do not go through. The console's Deliveries page has them. The cause: %s", md.Text(channel), md.Text(cause))
	accounts, err := tx.Accounts(owner.ID)
	for _, a := range accounts {
		if other, user, _ := strings.Cut(a.ID, ":"); other != channel && other != people.Local.Channel && o.Channels[other] != nil && err == nil {
			err = o.Say(tx, store.Target{To: channels.Address{Channel: other, User: user}}, text)
			break
		}
	}
	if err != nil {
		return err
	}
	return o.Say(tx, store.Target{To: people.Local}, text)
}
