package gateway

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const member, neighbour = 2002, 2003

// crowd is a gateway with a clock that stands still, and a model that answers
// "ping" at once and nothing else until the test ends.
type crowd struct {
	*testing.T
	*receiver
	chat    directChat
	seconds atomic.Int64
	sent    int
}

func newCrowd(t *testing.T, f fixture) *crowd {
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{
		"channel_configs.direct.allow_from": "*", "busy_mode": "queue", "send_progress": "false",
		// Calls that never end would keep the default budgets reserved, and hold back the others.
		"budget.daily_usd": "0", "budget.per_member.daily_usd": "0",
	}))
	// Slow answers are held until the gateway has stopped, or it would have them all to commit.
	stopped := make(chan struct{})
	t.Cleanup(func() { close(stopped) })
	f.model.Script(func(r modeltest.Request) modeltest.Reply {
		if !strings.HasSuffix(r.LastText("user"), "ping") {
			<-stopped
		}
		return modeltest.Say("pong")
	})
	c, start := &crowd{T: t, chat: directChat{make(chan channels.Receiver, 1), make(chan string, 1_000)}}, time.Now()
	f.start(t, timing{now: func() time.Time { return start.Add(time.Duration(c.seconds.Load()) * time.Second) }}, c.chat)
	c.receiver = (<-c.chat.listening).(*receiver)
	return c
}

func (c *crowd) say(from, times int, m channels.Message) {
	c.Helper()
	for range times {
		c.sent++
		m.ID, m.Key, m.From.ID = strconv.Itoa(c.sent), strconv.Itoa(c.sent), strconv.Itoa(from)
		m.In.Channel, m.In.Chat = "direct", cmp.Or(m.In.Chat, m.From.ID)
		must(c, c.Message(c.Context(), m))
	}
}

// hears fails unless these are the next things that the bot says.
func (c *crowd) hears(wanted ...string) {
	c.Helper()
	for _, want := range wanted {
		if got := <-c.chat.sent; !strings.Contains(got, want) {
			c.Fatalf("the bot said %q, want %q", got, want)
		}
	}
}

func text(words string) channels.Message { return channels.Message{Text: words} }

func TestAFloodIsRefusedOnceAndHoldsUpNobodyElse(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newCrowd(t, f)
		c.say(member, 1, text("slow"))
		f.model.Wait(1)
		c.say(member, 1_050, text("more"))
		c.hears("too many messages at once")
		c.say(neighbour, 1, text("ping"))
		c.hears("pong")

		c.seconds.Add(60)
		c.say(member, 20, text("more"))
		c.say(member, 1, text("/run true"))
		c.hears("Too many of your messages are waiting")
		c.say(member, 50, text("more"))
		c.hears("too many messages at once")
		c.say(member, 5, text("/stop"))
		c.hears("left unanswered: 1000.")

		c.seconds.Add(60)
		c.say(member, 1, text("ping"))
		c.hears("pong")
	})
}

func TestAnInboxIsBoundedInBytesAndAMessageInSize(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newCrowd(t, f)
		c.say(owner, 1, text("slow"))
		f.model.Wait(1)
		c.say(owner, 3, text(strings.Repeat("a", 1<<20+1)))
		c.say(owner, 1, channels.Message{Attachments: make([]channels.Attachment, 101)})
		c.say(owner, 20, text(strings.Repeat("a", 1<<20)))
		c.say(owner, 1, text("/stop"))
		c.hears("over 1 MB", "over 100 attachments", "Too many of your messages are waiting", "left unanswered: 16.")
	})
}

func TestAMemberKeepsOnlySoManyThreadsBusy(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newCrowd(t, f)
		inThread := func(n int, words string) channels.Message {
			return channels.Message{Text: words, Group: true, In: channels.Address{Chat: "-5", Thread: strconv.Itoa(n)}}
		}
		for n := range 210 {
			c.say(member, 1, inThread(n, "slow"))
		}
		c.hears("busy in 200 of your conversations")
		c.say(neighbour, 1, inThread(0, "ping"))
		c.hears("pong")
		c.say(member, 1, inThread(0, "/stop"))
		c.hears("Stopped.")
		c.say(member, 1, inThread(300, "ping"))
		c.hears("pong")
	})
}

func TestCommandsCannotFillAGroupsChat(t *testing.T) {
	c := newCrowd(t, newFixture(t, ""))
	group := channels.Message{Text: "/version", Group: true, In: channels.Address{Chat: "-5"}}
	c.say(member, 100, group)
	group.Text = "ping"
	c.say(member, 1, group)
	c.hears(append(slices.Repeat([]string{"ohmo"}, 20), "too many commands", "pong")...)
}

func TestFrequentRemindersDoNotPileUp(t *testing.T) {
	f, seconds, start := newFixture(t, ""), atomic.Int64{}, time.Now()
	f.model.Queue(modeltest.Use("tool_search", `{"query": "cron_create"}`),
		modeltest.Use("cron_create", `{"name": "often", "schedule": "every 10s", "reminder": "often"}`),
		modeltest.Use("cron_create", `{"name": "once", "schedule": "in 45m", "reminder": "once"}`), modeltest.Use("bash", `{"command": "touch a"}`))
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"send_progress": "false"}))
	chat := directChat{make(chan channels.Receiver, 1), make(chan string)}
	f.start(t, timing{now: func() time.Time { return start.Add(time.Duration(seconds.Load()) * time.Second) }, approvalLifetime: time.Hour}, chat)
	c := &crowd{T: t, chat: chat, receiver: (<-chat.listening).(*receiver)}
	c.say(owner, 1, text("remind me"))
	c.hears("touch a")
	ring := func() {
		seconds.Add(10)
		must(t, c.gateway.features.Scheduler.RunDue(t.Context(), schedule.AlarmJob{}))
	}
	for range 150 {
		ring()
		c.hears("often")
	}
	for range 150 {
		ring() // Nothing is sent meanwhile.
	}
	backlog, err := c.gateway.db.Read(t.Context()).Backlog()
	if must(t, err); backlog.Outbox != 101 || backlog.Inbox != 200 {
		t.Errorf("the backlog is %+v", backlog)
	}
	for range backlog.Outbox - 1 {
		<-chat.sent
	}
	c.hears("once")
}

func TestASecondStopKeepsTheNoticeOfTheFirst(t *testing.T) {
	f := newFixture(t, "")
	c := newCrowd(t, f)
	c.say(owner, 1, text("slow"))
	f.model.Wait(1)
	c.say(owner, 2, text("more"))
	// With the chat's buffer full, nothing is sent until the test reads.
	for range cap(c.chat.sent) {
		c.chat.sent <- "earlier"
	}
	c.say(owner, 1, text("/version"))
	c.say(owner, 2, text("/stop"))
	c.hears(append(slices.Repeat([]string{"earlier"}, cap(c.chat.sent)), "ohmo", "left unanswered: 2.", "Nothing is running.")...)
}
