package commands

import (
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (o *Request) link(code string) error {
	switch {
	case o.message.Group:
		return o.Reply(o.T("Use /link in a private chat: whoever has the code can become you."))
	case code != "":
		return o.Reply(o.T("That code is wrong, or has expired. Send /link from your other account for a new one."))
	}
	code, err := people.OfferLink(o.tx, o.sender)
	if err != nil {
		return err
	}
	return o.Reply(o.T("Within %d minutes, send me this in a private chat from your other account (on Slack, with ! for the slash):\n\n%s\n\nIt works once. Give it to nobody else.",
		int(people.LinkLifetime.Minutes()), md.Code("/link "+code)))
}

func (o *Request) unlink(account string) error {
	if account == "" {
		account = people.AccountOf(o.message.In.Channel, o.message.From)
	}
	done, err := people.Unlink(o.tx, &o.sender, account)
	if err != nil {
		return err
	}
	if !done {
		return o.Reply(o.T("%s was not added with /link. /whoami lists your accounts; name one, as in `/unlink slack:U01`.", md.Code(account)))
	}
	if err := o.cutOff(account); err != nil {
		return err
	}
	return o.Reply(o.T("%s is no longer linked to you.", md.Code(account)))
}

// cutOff keeps all that is under way, or scheduled, from reaching the app of an account that has been unlinked.
func (o *Request) cutOff(account string) error {
	channel, _, _ := strings.Cut(strings.ToLower(account), ":")
	home, homeErr := o.People.Reach(o.tx, o.sender)
	ids, idsErr := o.tx.ConversationsOf("", o.sender.ID)
	schedules, err := schedule.Of(o.tx, o.sender)
	if err := errors.Join(homeErr, idsErr, err); err != nil {
		return err
	}
	unsent, err := o.tx.AllUnsent()
	if err == nil {
		_, err = o.Outbox.DismissAll(o.tx, unsent, func(l store.OutboxMessage) bool {
			return l.To.Channel == channel && slices.Contains(ids, l.Conversation)
		})
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		c, err := o.tx.Conversation(id)
		switch {
		case err != nil:
		case c.Background:
			err = o.Tasks.Stop(o.tx, c.ID, false)
		case c.State != store.Idle:
			err = o.Turns.Halt(o.tx, c)
		}
		if err != nil {
			return err
		}
		if !c.Shared && c.Target.To.Channel == channel {
			c.Target = store.Target{To: home}
		}
		if err := o.tx.Save(c); err != nil {
			return err
		}
	}
	for _, s := range schedules {
		if s.Scope == "" && s.Target.To.Channel == channel {
			s.Enabled, s.Target = false, store.Target{To: home}
			err = errors.Join(err, schedule.Save(o.tx, &s))
		}
	}
	return err
}

func (o *Request) whoami(string) error {
	accounts := []string{md.Code(people.AccountOf(o.message.In.Channel, o.message.From))}
	if !o.message.Group {
		held, err := o.tx.Accounts(o.sender.ID)
		if err != nil {
			return err
		}
		accounts = nil
		for _, a := range held {
			accounts = append(accounts, md.Code(a.ID))
		}
	}
	lines := []string{
		o.T("You are %s, %s.", md.Text(o.sender.Name), people.Role(o.Lang, o.sender)),
		o.T("Accounts: %s", strings.Join(accounts, ", ")),
		o.T("Language: %s. Time zone: %s.", o.Lang, md.Code(o.localTime())),
	}
	if o.message.Group {
		lines = append(lines, o.T("This group: %s", md.Code(store.GroupHolder(o.message.In))))
	}
	return o.Reply(strings.Join(lines, "\n"))
}

func (o *Request) localTime() string {
	zone := o.People.Location(o.sender)
	return zone.String() + o.tx.Now().In(zone).Format(", 15:04")
}

func (o *Request) setLanguage(name string) error {
	chosen, ok := lang.Parse(name)
	if !ok {
		return o.Reply(o.T("Choose with `/language en` for English, or `/language zh` for 简体中文."))
	}
	o.Lang, o.sender.Language = chosen, string(chosen)
	if err := o.tx.SavePerson(&o.sender); err != nil {
		return err
	}
	return o.Reply(o.T("I will use English from now on."))
}

func (o *Request) setTimezone(name string) error {
	zone, err := config.ParseTimezone(name)
	if err != nil || name == "" {
		return o.Reply(o.T("Your time zone is %s. Change it by name, as in `/timezone Asia/Shanghai`.", md.Code(o.localTime())))
	}
	o.sender.Timezone = zone.String()
	if err := o.tx.SavePerson(&o.sender); err != nil {
		return err
	}
	return o.Reply(o.T("Your time zone is now %s.", md.Code(o.localTime())))
}

// managePeople serves /people, which is `ohmo people` in chat.
func (o *Request) managePeople(args string) error {
	name, rest := slash.CutWord(args)
	who, what := slash.CutWord(rest)
	if who == "here" && o.message.Group {
		who = store.GroupHolder(o.message.In)
	}
	var usage []string
	for _, order := range people.Subcommands(o.Lang) {
		usage = append(usage, md.Code("/people "+order.Usage)+": "+order.Description)
		given := len(strings.Fields(rest))
		if !strings.EqualFold(order.Name(), name) || min(given, 2) != order.Arguments() {
			continue
		}
		if order.Name() == "list" && o.message.Group {
			return o.Reply(o.T("Ask me that in a private chat."))
		}
		answer, err := order.Run(people.Manager{Directory: o.People, Workspace: o.Workspace, Tx: o.tx, Lang: o.Lang}, who, what)
		return o.replyOrRefuse(md.Lines(answer), err)
	}
	return o.Reply(strings.Join(append(usage, "", o.T("WHO is an account. To share a folder with a group, say `here` in that group.")), "\n"))
}
