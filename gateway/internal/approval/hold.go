package approval

import (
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
	case a.Ruling == store.Denied:
		return l.T("🚫 Stopped by %s", name)
	case a.Ruling == store.AllowedOnce && a.Hold.Reached == nil:
		return l.T("⏰ I will go on then. /stop cancels that.")
	case a.Ruling == store.AllowedOnce:
		return l.T("✅ Added by %s", name)
	}
	return ""
}
