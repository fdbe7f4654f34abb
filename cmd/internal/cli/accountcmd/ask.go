package accountcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts/setup"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type nextStep int

const (
	retypePassword nextStep = iota
	startOver
	giveUp
)

// Ask asks on the terminal for what a form lacks, and tries the account. It returns nil if the user gives up.
func Ask(ctx context.Context, out io.Writer, f setup.Form) (*setup.Entered, error) {
	q := &questions{Form: f, ctx: ctx}
	for next := retypePassword; next != giveUp; {
		if next == startOver {
			q.Form = setup.Form{Kind: f.Kind, Name: q.Name}
		}
		account, provider, err := q.complete()
		options := []huh.Option[nextStep]{huh.NewOption("Start over", startOver), huh.NewOption("Skip it", giveUp)}
		if err == nil && account.Feed == "" {
			q.text(&account.Password, huh.NewInput().Title("The password for "+account.User).Description(provider.Password).EchoMode(huh.EchoModePassword))
			options = append([]huh.Option[nextStep]{huh.NewOption("Enter the password again", retypePassword)}, options...)
		}
		if q.err != nil {
			return nil, q.err
		}
		if err == nil {
			fmt.Fprintf(out, "Checking %s…\n", setup.Host(account))
			var entered *setup.Entered
			if entered, err = q.Try(ctx, account.Password); err == nil {
				fmt.Fprintln(out, "✓", entered.Found)
				return entered, nil
			}
		}
		fmt.Fprintln(out, "✗", err)
		next = options[0].Value
		if q.ask(huh.NewSelect[nextStep]().Title("What now?").Options(options...).Value(&next)); q.err != nil {
			return nil, q.err
		}
	}
	return nil, nil
}

// questions asks nothing more after its first error.
type questions struct {
	setup.Form
	ctx context.Context
	err error
}

func (q *questions) ask(field huh.Field) {
	if q.err == nil {
		q.err = form.Ask(q.ctx, field)
	}
}

func (q *questions) text(answer *string, input *huh.Input) { q.ask(input.Value(answer)) }

func (q *questions) complete() (vault.Account, setup.Provider, error) {
	switch {
	case q.Address == "" && q.Kind == vault.Mail:
		q.text(&q.Address, huh.NewInput().Title("Your mail address"))
		if q.Name == "" {
			q.text(&q.Name, huh.NewInput().Title("Your name, as recipients see it"))
		}
	case q.Address == "":
		q.askCalendar()
	case q.IsURL() && q.User == "" && !strings.HasPrefix(q.Address, "webcal") && !strings.Contains(q.Address, ".ics"):
		q.text(&q.User, huh.NewInput().Title("Your user name there").Description("Leave it empty if the address is that of an ICS file."))
	}
	if _, _, err := q.Account(); errors.Is(err, setup.ErrUnknownProvider) {
		q.askServers()
	}
	return q.Account()
}

func (q *questions) chooseProvider(title string, more ...huh.Option[string]) {
	var options []huh.Option[string]
	for _, p := range setup.Offered(lang.English, q.Kind) {
		options = append(options, huh.NewOption(p.Name, p.ID))
	}
	q.Provider = options[0].Value
	q.ask(huh.NewSelect[string]().Title(title).Options(append(options, more...)...).Value(&q.Provider))
}

func (q *questions) askCalendar() {
	const feed = "feed"
	q.chooseProvider("Where is the calendar?", huh.NewOption("Another CalDAV server, such as Nextcloud", ""), huh.NewOption("Google, Outlook or another ICS address, read-only", feed))
	switch q.Provider {
	case feed:
		var help []string
		for _, p := range setup.Providers(lang.English) {
			if p.Feed != "" {
				help = append(help, p.Feed)
			}
		}
		q.Provider = ""
		q.text(&q.Address, huh.NewInput().Title("Its ICS address").Description(strings.Join(help, "\n")).EchoMode(huh.EchoModePassword))
	case "":
		q.askCalDAV()
	default:
		q.text(&q.Address, huh.NewInput().Title("The address that you sign in with"))
	}
}

func (q *questions) askCalDAV() {
	q.User, q.Address = q.Address, ""
	q.text(&q.Address, huh.NewInput().Title("The server's address").Description("Such as https://dav.example.com"))
	q.text(&q.User, huh.NewInput().Title("Your user name there"))
}

func (q *questions) askServers() {
	if q.IMAP+q.SMTP == "" {
		q.chooseProvider("Who keeps that account?", huh.NewOption("Another service", ""))
	}
	switch {
	case q.Provider != "":
	case q.Kind == vault.Calendar:
		q.askCalDAV()
	default:
		const help = "With a port, as in mail.example.com:587, if it is not the usual one for TLS."
		q.text(&q.IMAP, huh.NewInput().Title("Its IMAP server").Description(strings.Replace(help, "587", "143", 1)))
		q.text(&q.SMTP, huh.NewInput().Title("Its SMTP server").Description(help))
		q.text(&q.User, huh.NewInput().Title("Your user name there").Description("Leave it empty if it is your address."))
	}
}
