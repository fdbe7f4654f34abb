package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/workspace"
)

// ampleBudget, in dollars, is never reached, but is still checked before each call.
const ampleBudget = "1000000"

const owner = "1"

// chat is a channel with no platform behind it.
type chat struct {
	listening chan channels.Receiver
	// sent holds a channel of outgoing messages for each address that awaits one.
	sent sync.Map
}

func (*chat) Name() string { return "telegram" }

func (c *chat) Listen(ctx context.Context, r channels.Receiver) error {
	c.listening <- r
	<-ctx.Done()
	return ctx.Err()
}

func (*chat) Split(markdown string) []channels.Part { return []channels.Part{{Plain: markdown}} }

func (c *chat) Send(_ context.Context, m channels.Outgoing) (string, error) {
	if waiter, ok := c.sent.LoadAndDelete(m.To); ok {
		waiter.(chan channels.Outgoing) <- m
	}
	return m.Key, nil
}

// load is a gateway on SQLite, with a model that keeps nothing and costs little.
type load struct {
	*testing.B
	chat
	receiver channels.Receiver
	model    *httptest.Server
	messages atomic.Int64
	// asked, if set, runs before each of the model's answers.
	asked func()
}

func newLoad(b *testing.B, environ ...string) *load {
	l := &load{B: b, chat: chat{listening: make(chan channels.Receiver, 1)}}
	l.model = httptest.NewServer(http.HandlerFunc(l.answer))
	b.Cleanup(l.model.Close)
	home, proxy := b.TempDir(), loopback.Proxy(b)
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		b.Setenv(name, "")
	}
	for _, pair := range append(environ, "HOME="+home, "TELEGRAM_BOT_TOKEN=1:unused-token", "OPENAI_API_KEY=bench-key", "OPENAI_BASE_URL="+l.model.URL,
		"OHMO_OWNER=telegram:"+owner, "OHMO_HTTP_LISTEN=127.0.0.1:0", "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL) {
		name, value, _ := strings.Cut(pair, "=")
		b.Setenv(name, value)
	}
	w := workspace.Workspace{Dir: home}
	if err := w.Set(map[string]string{
		"channel_configs.telegram.allow_from": "*", "budget.daily_usd": ampleBudget, "budget.per_member.daily_usd": ampleBudget,
	}); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		ended <- gateway.Run(b.Context(), gateway.Options{Workspace: w, Channels: []channels.Channel{&l.chat}})
	}()
	select {
	case l.receiver = <-l.listening:
	case err := <-ended:
		b.Fatal(err)
	}
	b.Cleanup(func() {
		if err := <-ended; err != nil {
			b.Error(err)
		}
	})
	b.ReportMetric(0, "ns/op")
	return l
}

const (
	// wantsACommand makes the model call a tool, if it ends a request.
	wantsACommand = "Touch it."
	answerText    = "Here you are. So it goes, and so it goes on, for about as long as a short answer in a chat is."
)

func (l *load) answer(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost { // A server on this machine is asked about its models first.
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	if l.asked != nil {
		l.asked()
	}
	delta := `{"content": "` + answerText + `"}`
	if bytes.HasSuffix(bytes.TrimRight(body, "\"}]\n"), []byte(wantsACommand)) {
		delta = `{"tool_calls": [{"id": "a", "function": {"name": "bash", "arguments": "{\"command\": \"touch it\"}"}}]}`
	}
	fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": %s, \"finish_reason\": \"stop\"}]}\n\ndata: [DONE]\n\n", delta)
}

// exchange sends a message, and returns the next one that goes to its place.
func (l *load) exchange(user, thread, text string) channels.Outgoing {
	id, in := strconv.FormatInt(l.messages.Add(1), 10), channels.Address{Channel: "telegram", Chat: user, Thread: thread}
	reply := make(chan channels.Outgoing, 1)
	l.sent.Store(in, reply)
	if err := l.receiver.Message(l.Context(), channels.Message{In: in, ID: id, Key: id, From: channels.Sender{ID: user}, Text: text}); err != nil {
		l.Error(err)
		return channels.Outgoing{}
	}
	return <-reply
}

// turn is an exchange that must end in the model's answer.
func (l *load) turn(user, text string) {
	if got := l.exchange(user, "", text).Part.Plain; got != answerText {
		l.Errorf("the turn ended with %q", got)
	}
}

// spread calls do with each number below n, from several goroutines.
func spread(n, goroutines int, do func(i int)) {
	var all sync.WaitGroup
	for first := range goroutines {
		all.Go(func() {
			for i := first; i < n; i += goroutines {
				do(i)
			}
		})
	}
	all.Wait()
}

// held is the live heap and the stacks, in MB.
func held() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc+stats.StackInuse) / (1 << 20)
}
