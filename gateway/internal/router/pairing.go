package router

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	// pairingPrefix starts the data of the Admit and Block buttons.
	pairingPrefix = "pair:"
	// maxRequestsPerHour keeps strangers from flooding the owner's chat.
	maxRequestsPerHour = 5
)

// askToAdmit puts a stranger's first private message to the owner, if the
// channel pairs. It reports whether it did.
func (v *incoming) askToAdmit() (bool, error) {
	m := v.message
	if m.Group || !v.Config.Pairs(m.In.Channel) {
		return false, nil
	}
	request := people.Admission{Account: people.AccountOf(m.In.Channel, m.From), Token: strings.ToLower(rand.Text()[:16]), Held: &m}
	if standing, err := people.StandingOf(v.tx, request.Account); err != nil || standing != "" {
		return false, err
	}
	if recent, err := people.RequestsWithin(v.tx, time.Hour); err != nil || recent >= maxRequestsPerHour {
		return false, err
	}
	owner, err := v.tx.Owner()
	if owner == nil {
		return false, err
	}
	to, err := v.People.ReachNow(v.tx, *owner)
	if err != nil {
		return false, err
	}
	l := v.People.Language(*owner)
	request.Prompt, err = v.Outbox.Post(v.tx, store.OutboxMessage{
		Target: store.Target{To: to},
		Text: strings.Join([]string{
			l.T("**Admit this person?** %s (%s) wrote:", md.Text(people.NameOf(m.From)), md.Code(request.Account)),
			md.Block("", clip.Line(m.Text, 300)+" "),
			l.T("Or type %s.", md.Code(v.Config.Sign(to.Channel)+"people admit "+request.Account)),
		}, "\n\n"),
		Buttons: PairingButtons(l, request),
		Asker:   new(v.Target()), IfRefused: v.T("⚠️ My request did not reach the owner. Ask them to admit %s.", md.Code(request.Account)),
	})
	if err != nil {
		return false, err
	}
	if err := people.AddRequest(v.tx, request); err != nil {
		return false, err
	}
	return true, v.Reply(v.T("I don't know you yet, so I have asked my owner whether to let you in."))
}

// PairingButtons are those that settle a stranger's request.
func PairingButtons(l lang.Lang, request people.Admission) [][]channels.Button {
	return [][]channels.Button{{
		{Label: l.T("Admit"), Data: pairingPrefix + request.Token + ":" + string(people.Admitted)},
		{Label: l.T("Block"), Data: pairingPrefix + request.Token + ":" + string(people.Blocked)},
	}}
}

// rule admits or blocks a stranger, when the owner has clicked a button of the request.
func (r *Router) rule(tx *store.Tx, by store.Person, data string) (toast string, err error) {
	l := r.People.Language(by)
	token, choice, _ := strings.Cut(data, ":")
	request, err := people.LockRequest(tx, token)
	switch standing := people.Standing(choice); {
	case err != nil:
		return "", err
	case !by.Owner:
		return l.T("This is not yours to decide."), nil
	case request == nil || standing != people.Admitted && standing != people.Blocked:
		return l.T("I do not know this request."), nil
	case request.Standing != people.Asked:
		return l.T("This request is already settled."), nil
	default:
		if err := people.SetStanding(tx, request.Account, standing); err != nil {
			return "", err
		}
		return l.T("Noted."), r.followRuling(tx, request.Account)
	}
}

// FollowRuling does for a ruling that was typed what a click does at once.
func (r *Router) FollowRuling(ctx context.Context, job people.RulingJob) error {
	return r.DB.Update(ctx, func(tx *store.Tx) error { return r.followRuling(tx, job.Account) })
}

// followRuling shows the ruling on its prompt, and answers an admitted stranger's message.
func (r *Router) followRuling(tx *store.Tx, account string) error {
	request, err := people.TakeRuled(tx, account)
	if request == nil || err != nil {
		return err
	}
	by, err := r.People.Owner(tx)
	if err != nil {
		return err
	}
	l := r.People.Language(by)
	verdict := l.T("🚫 Blocked by %s", md.Text(by.Name))
	if request.Standing == people.Admitted {
		verdict = l.T("✅ Admitted by %s", md.Text(by.Name))
		if _, err := r.incoming(tx, *request.Held).admit(); err != nil {
			return err
		}
	}
	return r.Outbox.Conclude(tx, request.Prompt, verdict)
}
