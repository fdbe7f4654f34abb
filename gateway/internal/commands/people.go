package commands

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// accounts has the commands about who the sender is, and who else is admitted.
type accounts struct {
	people    people.Directory
	workspace config.Workspace
}

func (a accounts) commands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(a.whoami, slash.Command{Name: "whoami", Description: l.T("Show who I take you for"), ReadOnly: true}),
		slash.Handle(a.link, slash.Command{Name: "link", Usage: "[CODE]", Description: l.T("Join your account on another app to this one")}),
		slash.Handle(setLanguage, slash.Command{Name: "language", Usage: "en|zh", Description: l.T("Choose the language of my buttons and notices")}),
		slash.Handle(a.setTimezone, slash.Command{Name: "timezone", Usage: "NAME", Description: l.T("Set your time zone")}),
		slash.Handle(a.managePeople, slash.Command{Name: "people", Description: l.T("Admit people, name approvers and share folders (owner)"), Who: slash.Owner}),
	}
}

// link offers a code. The router redeems a valid one before the sender is admitted, so a code that gets here is wrong.
func (a accounts) link(r *Request) (string, error) {
	switch {
	case r.Message.Group:
		return r.T("Use /link in a private chat: whoever has the code can become you."), nil
	case r.Args != "":
		return r.T("That code is wrong, or has expired. Send /link from your other account for a new one."), nil
	}
	code, err := people.OfferLink(r.Tx, r.Sender)
	if err != nil {
		return "", err
	}
	var signs string
	for _, name := range a.people.Config.EnabledChannels {
		if p := a.people.Config.Platforms.Named(name); p.CommandSign != "/" {
			signs += " " + r.T("(on %s, with %s for the slash)", p.Title, p.CommandSign)
		}
	}
	return r.T("Within %d minutes, send me this in a private chat from your other account%s:\n\n%s\n\nIt works once. Give it to nobody else.",
		int(people.LinkLifetime.Minutes()), signs, md.Code("/link "+code)), nil
}

func (a accounts) whoami(r *Request) (string, error) {
	names := []string{md.Code(people.AccountOf(r.Message.In.Channel, r.Message.From))}
	if !r.Message.Group {
		held, err := r.Tx.Accounts(r.Sender.ID)
		if err != nil {
			return "", err
		}
		names = nil
		for _, account := range held {
			names = append(names, md.Code(account.ID))
		}
	}
	lines := []string{
		r.T("You are %s, %s.", md.Text(r.Sender.Name), people.Role(r.Lang, r.Sender)),
		r.T("Accounts: %s", strings.Join(names, ", ")),
		r.T("Language: %s. Time zone: %s.", r.Lang, md.Code(a.localTime(r))),
	}
	if r.Message.Group {
		lines = append(lines, r.T("This group: %s", md.Code(store.GroupHolder(r.Message.In))))
	}
	return strings.Join(lines, "\n"), nil
}

func (a accounts) localTime(r *Request) string {
	zone := a.people.Location(r.Sender)
	return zone.String() + r.Tx.Now().In(zone).Format(", 15:04")
}

func setLanguage(r *Request) (string, error) {
	chosen, ok := lang.Parse(r.Args)
	if !ok {
		return r.T("Choose with `/language en` for English, or `/language zh` for 简体中文."), nil
	}
	r.Lang, r.Sender.Language = chosen, string(chosen)
	if err := r.Tx.SavePerson(&r.Sender); err != nil {
		return "", err
	}
	return r.T("I will use English from now on."), nil
}

func (a accounts) setTimezone(r *Request) (string, error) {
	zone, err := config.ParseTimezone(r.Args)
	if err != nil || r.Args == "" {
		return "", slash.Refusal(r.T("Your time zone is %s. Change it by name, as in `/timezone Asia/Shanghai`.", md.Code(a.localTime(r))))
	}
	r.Sender.Timezone = zone.String()
	if err := r.Tx.SavePerson(&r.Sender); err != nil {
		return "", err
	}
	return r.T("Your time zone is now %s.", md.Code(a.localTime(r))), nil
}

// managePeople serves /people, which is `ohmo people` in chat.
func (a accounts) managePeople(r *Request) (string, error) {
	who, what := slash.CutWord(r.Rest)
	if who == "here" && r.Message.Group {
		who = store.GroupHolder(r.Message.In)
	}
	var usage []string
	for _, sub := range people.Subcommands(r.Lang) {
		usage = append(usage, md.Code("/people "+sub.Usage)+": "+sub.Description)
		given := len(strings.Fields(r.Rest))
		if sub.Name() != r.Verb || min(given, 2) != sub.Arguments() {
			continue
		}
		if sub.Name() == "list" && r.Message.Group {
			return r.T("Ask me that in a private chat."), nil
		}
		answer, err := sub.Run(people.Manager{Directory: a.people, Workspace: a.workspace, Tx: r.Tx, Lang: r.Lang}, who, what)
		return md.Lines(answer), err
	}
	return strings.Join(append(usage, "", r.T("WHO is an account. To share a folder with a group, say `here` in that group.")), "\n"), nil
}
