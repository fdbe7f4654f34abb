package wizard

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"charm.land/huh/v2"
	"golang.org/x/term"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/connect"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/qrcode"
)

// offerRegistration lets the user create the bot by a QR code, and returns its keys by dotted name, or nil
// if the questions must be asked. It puts the keys in the settings, and the next step in p.
func (w *wizard) offerRegistration(ctx context.Context, p *channels.Platform) (configure.Changes, error) {
	// A variable would beat the new bot's key.
	overridden := slices.ContainsFunc(p.Setup.Questions, func(q channels.Question) bool {
		_, variable := platforms.Key(w.channels[p.Name], q.Key)
		return strings.TrimSpace(os.Getenv(variable)) != ""
	})
	if p.Setup.Register == nil || overridden {
		return nil, nil
	}
	if yes, err := confirm(ctx, "Create a new bot by scanning a QR code?", true); !yes || err != nil {
		return nil, err
	}
	r, err := connect.Register(ctx, *p, w.channels[p.Name])
	var answers map[string]string
	if err == nil {
		w.showLink(r.URL)
		w.say("Scan the code with %s, or open the link, within %.0f minutes.", configure.Title(*p), time.Until(r.Expires).Minutes())
		answers, err = awaitRegistration(ctx, r)
	}
	switch {
	case errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil:
		return nil, err
	case errors.Is(err, context.Canceled):
		return nil, nil
	case err != nil:
		w.say("✗ %v\nYou can still create the bot by hand.", err)
		return nil, nil
	}
	w.secrets.Add(answers[p.CredentialKey])
	w.say("✓ The bot is created.")
	p.Setup.WhileConnected = r.WhileConnected
	keys := configure.Changes{}
	for key, answer := range answers {
		keys[configure.Key(*p, key)] = answer
	}
	return keys, keys.Fill(*p, w.channels[p.Name])
}

// showLink leaves out a QR code that the terminal would wrap, since that cannot be scanned.
func (w *wizard) showLink(link string) {
	w.say("%s", link)
	drawing, columns, err := qrcode.Terminal(link)
	width, _, _ := term.GetSize(int(os.Stdin.Fd())) // An unknown width is 0.
	if err != nil || form.Plain() || width < columns {
		w.say("This terminal cannot show the QR code, which needs colours and %d columns.", columns)
		return
	}
	w.say("%s", strings.TrimSuffix(drawing, "\n"))
}

// awaitRegistration returns [context.Canceled] if the user goes on without it.
func awaitRegistration(ctx context.Context, r channels.Registration) (answers map[string]string, err error) {
	if form.Plain() {
		return r.Wait(ctx)
	}
	waiting, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stop()
		answers, err = r.Wait(waiting)
	}()
	asked := form.Ask(waiting, huh.NewNote().Title("Waiting for you to confirm…").Next(true).NextLabel("Set it up by hand"))
	stop()
	<-done
	if asked != nil && !errors.Is(asked, context.Canceled) {
		return nil, asked
	}
	return answers, err
}
