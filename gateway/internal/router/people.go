package router

import (
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/workspace"
)

// tryLink serves "/link CODE", which may come from an account that is not
// admitted. It reports whether it answered.
func (v *visit) tryLink(code string) (bool, error) {
	account := people.AccountOf(v.message.In.Channel, v.message.From)
	former, err := v.tx.PersonWith(account)
	if err != nil {
		return false, err
	}
	result, p, err := v.People.Link(v.tx, v.message, code)
	switch {
	case err != nil || result == people.NoLink:
		return false, err
	case result == people.WrongLink:
		return true, v.reply(v.T("That code is wrong, or has expired. Send /link from your other account for a new one."))
	case result == people.AlreadyLinked:
		return true, v.reply(v.T("This account is already yours. Send a new code from the account that you want to add."))
	case result == people.CannotMove:
		return true, v.reply(v.T("This account cannot be joined to another. Send /link here, and give that code from the other account."))
	case result == people.StillBusy:
		return true, v.reply(v.T("I am still working for this account. Let that finish or /stop it, then try a new code."))
	}
	if former != nil {
		if err := v.mergeWith(*p, *former); err != nil {
			return false, err
		}
	}
	// The account that gave the code hears of it, in case the code went astray.
	home, err := v.People.Reach(v.tx, *p)
	if err != nil {
		return false, err
	}
	v.Lang = v.People.Language(*p)
	if err := v.Outbox.Say(v.tx, store.Target{To: home},
		v.T("%s is now linked to you. If that was not you, send %s.", md.Code(account), md.Code("/unlink "+account))); err != nil {
		return false, err
	}
	return true, v.reply(v.T("Linked. You are %s here too, and we can carry on where we were.", md.Text(p.Name)))
}

func (v *visit) link(code string) error {
	switch {
	case v.message.Group:
		return v.reply(v.T("Use /link in a private chat: whoever has the code can become you."))
	case code != "":
		return v.reply(v.T("That code is wrong, or has expired. Send /link from your other account for a new one."))
	}
	code, err := people.OfferLink(v.tx, v.sender)
	if err != nil {
		return err
	}
	return v.reply(v.T("Within %d minutes, send me this in a private chat from your other account (on Slack, with ! for the slash):\n\n%s\n\nIt works once. Give it to nobody else.",
		int(people.LinkLifetime.Minutes()), md.Code("/link "+code)))
}

func (v *visit) unlink(account string) error {
	if account == "" {
		account = people.AccountOf(v.message.In.Channel, v.message.From)
	}
	done, err := people.Unlink(v.tx, &v.sender, account)
	if err != nil {
		return err
	}
	if !done {
		return v.reply(v.T("%s was not added with /link. /whoami lists your accounts; name one, as in `/unlink slack:U01`.", md.Code(account)))
	}
	if err := v.cutOff(account); err != nil {
		return err
	}
	return v.reply(v.T("%s is no longer linked to you.", md.Code(account)))
}

// cutOff keeps all that is under way, or scheduled, from reaching the app of an account that has been unlinked.
func (v *visit) cutOff(account string) error {
	channel, _, _ := strings.Cut(strings.ToLower(account), ":")
	home, homeErr := v.People.Reach(v.tx, v.sender)
	ids, idsErr := v.tx.ConversationsOf("", v.sender.ID)
	schedules, err := v.tx.Schedules(v.sender)
	if err := errors.Join(homeErr, idsErr, err); err != nil {
		return err
	}
	for _, id := range ids {
		c, err := v.tx.Conversation(id)
		switch {
		case err != nil:
		case c.Background:
			err = v.Turns.Tasks.Stop(v.tx, c.ID, false)
		case c.State != store.Idle:
			err = v.Turns.Halt(v.tx, c)
		}
		if err != nil {
			return err
		}
		if !c.Shared && c.Target.To.Channel == channel {
			c.Target = store.Target{To: home}
		}
		if err := v.tx.Save(c); err != nil {
			return err
		}
	}
	for _, s := range schedules {
		if s.Scope == "" && s.Target.To.Channel == channel {
			s.Enabled, s.Target = false, store.Target{To: home}
			err = errors.Join(err, v.tx.SaveSchedule(&s))
		}
	}
	return err
}

// mergeWith gives p the memory of the person whose account they have linked. That
// person's schedules had other rights, so they end.
func (v *visit) mergeWith(p, former store.Person) error {
	schedules, err := v.tx.Schedules(former)
	var names []string
	for _, s := range schedules {
		if err = errors.Join(err, v.tx.RemoveSchedule(s)); s.Enabled && !s.Next.IsZero() {
			names = append(names, md.Code(s.Name+": "+s.When.String()))
		}
	}
	if len(names) > 0 {
		err = errors.Join(err, v.reply(v.T("These schedules ended with the link. Ask me for them again: %s", strings.Join(names, ", "))))
	}
	return errors.Join(err, v.Turns.Memory.Of(v.tx, p).Absorb(former))
}

func (v *visit) whoami(string) error {
	accounts := []string{md.Code(people.AccountOf(v.message.In.Channel, v.message.From))}
	if !v.message.Group {
		held, err := v.tx.Accounts(v.sender.ID)
		if err != nil {
			return err
		}
		accounts = nil
		for _, a := range held {
			accounts = append(accounts, md.Code(a.ID))
		}
	}
	lines := []string{
		v.T("You are %s, %s.", md.Text(v.sender.Name), people.Role(v.Lang, v.sender)),
		v.T("Accounts: %s", strings.Join(accounts, ", ")),
		v.T("Language: %s. Time zone: %s.", v.Lang, md.Code(v.localTime())),
	}
	if v.message.Group {
		lines = append(lines, v.T("This group: %s", md.Code(store.GroupHolder(v.message.In))))
	}
	return v.reply(strings.Join(lines, "\n"))
}

func (v *visit) localTime() string {
	zone := v.People.Location(v.sender)
	return zone.String() + v.tx.Now().In(zone).Format(", 15:04")
}

func (v *visit) setLanguage(name string) error {
	chosen, ok := lang.Parse(name)
	if !ok {
		return v.reply(v.T("Choose with `/language en` for English, or `/language zh` for 简体中文."))
	}
	v.Lang, v.sender.Language = chosen, string(chosen)
	if err := v.tx.SavePerson(&v.sender); err != nil {
		return err
	}
	return v.reply(v.T("I will use English from now on."))
}

func (v *visit) setTimezone(name string) error {
	zone, err := workspace.ParseTimezone(name)
	if err != nil || name == "" {
		return v.reply(v.T("Your time zone is %s. Change it by name, as in `/timezone Asia/Shanghai`.", md.Code(v.localTime())))
	}
	v.sender.Timezone = zone.String()
	if err := v.tx.SavePerson(&v.sender); err != nil {
		return err
	}
	return v.reply(v.T("Your time zone is now %s.", md.Code(v.localTime())))
}

// managePeople serves /people, which is `ohmo people` in chat.
func (v *visit) managePeople(args string) error {
	name, rest := cutWord(args)
	who, what := cutWord(rest)
	if who == "here" && v.message.Group {
		who = store.GroupHolder(v.message.In)
	}
	var usage []string
	for _, order := range people.Orders(v.Lang) {
		usage = append(usage, md.Code("/people "+order.Usage)+": "+order.Description)
		given := len(strings.Fields(rest))
		if !strings.EqualFold(order.Name(), name) || min(given, 2) != order.Arguments() {
			continue
		}
		if order.Name() == "list" && v.message.Group {
			return v.reply(v.T("Ask me that in a private chat."))
		}
		answer, err := order.Run(people.Manager{Directory: v.People, Workspace: v.Workspace, Tx: v.tx, Lang: v.Lang}, who, what)
		return v.replyOrRefuse(md.Lines(answer), err)
	}
	return v.reply(strings.Join(append(usage, "", v.T("WHO is an account. To share a folder with a group, say `here` in that group.")), "\n"))
}
