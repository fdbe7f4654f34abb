package approval

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func (p prompt) describeHold() (title, detail string) {
	h := p.Hold
	if h.Reached == nil {
		return p.T("**The model's limit resets at %s.** Shall I go on then?", h.Until.In(p.zone).Format("2006-01-02 15:04 MST")), h.Reason
	}
	return p.budget.Offer(p.Lang, *h)
}

func (p prompt) goOnLabel() string {
	if p.Hold.Reached == nil {
		return p.T("Go on then")
	}
	return p.T("Add and continue")
}

// holdVerdict returns "" where the usual verdict will do.
func holdVerdict(l lang.Lang, a store.Approval, name string) string {
	switch {
	case a.Hold == nil:
	case a.Ruling == store.Withdrawn && name == "":
		return l.T("✅ There is room in the budget again")
	case a.Ruling == store.Denied:
		return l.T("🚫 Stopped by %s", name)
	case a.Ruling == store.AllowedOnce && a.Hold.Reached == nil:
		return l.T("⏰ I will go on then. /stop cancels that.")
	case a.Ruling == store.AllowedOnce:
		return l.T("✅ Added by %s", name)
	}
	return ""
}

// Release lets a turn that waits at a budget go on, since there is room again. If there is not after all, it asks anew.
func (d *Service) Release(tx *store.Tx, token string) error {
	a, c, err := tx.LockApproval(token)
	if a == nil || a.Ruling != store.Undecided {
		return err
	}
	a.Ruling = store.Withdrawn
	return errors.Join(d.Close(tx, *a, store.Person{}), tx.Wake(c), tx.Save(c))
}

// releaseOthers releases the turns that wait at a budget which has just been raised.
func (d *Service) releaseOthers(tx *store.Tx, raised store.Cap) error {
	holds, err := tx.OpenHolds()
	for _, a := range holds {
		if at := a.Hold.Reached; at != nil && at.Period == raised.Period && at.Person == raised.Person && at.Unit == raised.Unit {
			err = errors.Join(err, d.Release(tx, a.Token))
		}
	}
	return err
}
