package feishu

import (
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

const spent = "spent this month's API calls"

func TestASpentQuotaIsReportedAndAnswersWaitForIt(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		renew := f.feishu.SpendQuota()
		m := f.outgoing(f.dm, "an answer")
		m.Key, m.MaybeSentSince = "key", time.Now()
		// After 50 minutes each try begins with a search of history.
		for range 120 {
			_, err := f.Send(t.Context(), m)
			if failure := advice(t, err); failure.Permanent || failure.RetryAfter <= 0 || !strings.Contains(err.Error(), spent) {
				t.Fatalf("the advice is %+v", failure)
			}
			f.wantHealth(spent)
			pass(time.Minute)
		}
		if calls := len(f.feishu.Calls("send")) + len(f.feishu.Calls("history")) + len(f.feishu.Calls("chats")); calls > 25 {
			t.Errorf("%d calls were made in two hours", calls)
		}
		f.feishu.Disconnect()()
		pass(time.Minute)
		f.wantHealth(spent)

		renew()
		pass(quotaPause)
		f.wantHealth("")
		f.mustSend(m)
		f.wantShown(f.dm, "an answer")
	})
}

func TestMessagesAreTakenWhileTheQuotaIsSpent(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop, team := f.start(), f.feishu.Group()
		first := f.say(f.dm, "before")
		f.wantHeard("before")
		stop()
		restore := f.feishu.Disconnect()
		f.say(f.dm, "in the gap")
		restore()

		renew := f.feishu.SpendQuota()
		f.configure(func(*Config) {})
		f.start()
		f.wantHealth(spent)
		f.feishu.Say(chattest.Post{User: alice, In: f.dm, Text: "and this?", ReplyTo: first})
		f.mention(team, "in a group")
		quote := f.wantHeard("and this?", "in a group")[0].Quote
		equal(t, "the quote", quote.Attachments[0], channels.Attachment{Kind: "message", Unreadable: true})

		renew()
		pass(2 * quotaPause)
		f.wantHeard("in the gap")
		f.wantHealth("")
	})
}

func TestCheckNamesASpentQuota(t *testing.T) {
	for _, route := range []string{"bot", "chats"} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.feishu.Refuse(route, codeQuotaSpent)
			if _, err := f.Check(t.Context()); err == nil || !strings.Contains(err.Error(), spent) {
				t.Errorf("%s: got %v", route, err)
			}
		})
	}
}
