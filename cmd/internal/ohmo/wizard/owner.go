package wizard

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"sync"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/connect"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// learnOwner listens for a code, and makes its sender's account the owner's.
//
// Listening acknowledges messages, and the wizard cannot answer them. So it is
// done only for a channel that was not in use, and so has none waiting for ohmo.
func (w *wizard) learnOwner(ctx context.Context, p channels.Platform, bot connect.Bot) error {
	known := slices.ContainsFunc(w.config.Owner, func(account string) bool { return strings.HasPrefix(account, p.Name+":") })
	used := w.hasRun && slices.Contains(w.config.EnabledChannels, p.Name)
	if known || used || w.channels[p.Name].Summary().Webhook {
		return nil
	}
	// An owner who came by the gateway's code or by allow_from is only in the database, and would be displaced.
	mayAppoint := os.Getenv("OHMO_OWNER") == "" && (!w.hasRun || len(w.config.Owner) > 0)
	l := &codeListener{code: rand.Text()[:8], say: w.say, connected: p.Setup.WhileConnected}
	question := "Send the bot this code in a private chat: " + l.code
	if !mayAppoint {
		w.say("If ohmo has no owner yet, it prints a code for the bot when it starts. If you are the owner in another app, send /link there.")
		if question, l.code = "The connection is open.", ""; p.Setup.WhileConnected == "" {
			return nil
		}
	}
	if err := l.listen(ctx, bot.Channel, question); err != nil || l.sender.ID == "" {
		return err
	}
	account := p.Name + ":" + l.sender.ID
	w.say("✓ %s (%s) is the owner.", md.Visible(clip.Line(l.sender.Name, 60)), account)
	if inferred := w.config.InferredOwner(); inferred != "" {
		return w.changes.AddTo(w.Workspace, "owner", inferred, account)
	}
	return w.changes.AddTo(w.Workspace, "owner", account)
}

// codeListener is a [channels.Receiver] that waits for one code.
type codeListener struct {
	code, connected string
	say             func(format string, args ...any)
	heard           context.CancelFunc

	mu      sync.Mutex
	sender  channels.Sender
	chat    channels.Address
	problem error
}

// listen holds the connection open until the code comes, or the user goes on.
func (l *codeListener) listen(ctx context.Context, channel channels.Channel, question string) error {
	waiting, heard := context.WithCancel(ctx)
	l.heard = heard
	defer heard()
	listening, stop := context.WithCancel(ctx)
	var listener sync.WaitGroup
	listener.Go(func() { _ = channel.Listen(listening, l) }) // only ever its context's error
	if l.connected != "" {
		l.say("%s", l.connected)
	}
	err := form.Ask(waiting, huh.NewNote().Title(question).Next(true).NextLabel("Go on without"))
	l.mu.Lock()
	found, chat, problem := l.sender.ID != "", l.chat, l.problem
	l.mu.Unlock()
	if found {
		// This also gives the channel time to acknowledge the code.
		err = confirmInChat(ctx, channel, chat)
	}
	stop()
	listener.Wait()
	if found && err != nil {
		l.say("✗ The bot hears you, but could not answer: %v", err)
		return nil
	}
	if !found && problem != nil {
		l.say("✗ %v", problem)
	}
	return err
}

func confirmInChat(ctx context.Context, channel channels.Channel, chat channels.Address) error {
	ctx, cancel := context.WithTimeout(ctx, configure.CheckTimeout)
	defer cancel()
	_, err := channel.Send(ctx, channels.Outgoing{To: chat, Key: rand.Text()[:20], Part: channel.Split("✓")[0]})
	return err
}

func (l *codeListener) Message(_ context.Context, m channels.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.code != "" && l.sender.ID == "" && !m.Group && strings.EqualFold(strings.TrimSpace(m.Text), l.code) {
		l.sender, l.chat = m.From, m.In
		l.heard()
	}
	return nil
}

func (l *codeListener) Health(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.problem = err
}

func (*codeListener) Click(context.Context, channels.Click) (string, error)     { return "", nil }
func (*codeListener) Remember(context.Context, string, string) error            { return nil }
func (*codeListener) Recall(context.Context, string) (map[string]string, error) { return nil, nil }
