package access

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (s *Service) commands(l lang.Lang) []commands.Handler {
	return []commands.Handler{
		slash.Handle(s.unlink, slash.Command{Name: "unlink", Usage: "[ACCOUNT]", Description: l.T("Undo a link")}),
	}
}

func (s *Service) unlink(r *commands.Request) (string, error) {
	account := cmp.Or(r.Args, people.AccountOf(r.Message.In.Channel, r.Message.From))
	done, err := people.Unlink(r.Tx, &r.Sender, account)
	if err != nil {
		return "", err
	}
	if !done {
		return r.T("%s was not added with /link. /whoami lists your accounts; name one, as in `/unlink %s`.", md.Code(account), "APP:ID"), nil
	}
	if err := s.cutOff(r, account); err != nil {
		return "", err
	}
	return r.T("%s is no longer linked to you.", md.Code(account)), nil
}

// cutOff stops turns, unsent messages and schedules from reaching the app of an account that has been unlinked.
func (s *Service) cutOff(r *commands.Request, account string) error {
	channel, _, _ := strings.Cut(strings.ToLower(account), ":")
	home, homeErr := s.people.Reach(r.Tx, r.Sender)
	ids, idsErr := r.Tx.ConversationsOf("", r.Sender.ID)
	schedules, err := schedule.Of(r.Tx, r.Sender)
	if err := errors.Join(homeErr, idsErr, err); err != nil {
		return err
	}
	unsent, err := r.Tx.AllUnsent()
	if err == nil {
		_, err = s.outbox.DismissAll(r.Tx, unsent, func(d store.Delivery) bool {
			return d.Message.To.Channel == channel && slices.Contains(ids, d.Message.Conversation)
		})
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		c, err := r.Tx.Conversation(id)
		switch {
		case err != nil:
		case c.Background:
			err = s.tasks.Stop(r.Tx, c.ID, false)
		case c.State != store.Idle:
			err = s.turns.Halt(r.Tx, c)
		}
		if err != nil {
			return err
		}
		if !c.Shared && c.Target.To.Channel == channel {
			c.Target = store.Target{To: home}
		}
		if err := r.Tx.Save(c); err != nil {
			return err
		}
	}
	for _, one := range schedules {
		if one.Group() == "" && one.Target.To.Channel == channel {
			one.Enabled, one.Target = false, store.Target{To: home}
			err = errors.Join(err, schedule.Save(r.Tx, &one))
		}
	}
	return err
}
