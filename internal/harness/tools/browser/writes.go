package browser

import (
	"net/url"
	"slices"

	"golang.org/x/net/publicsuffix"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
)

// writePolicy says which of a page's writes go out. A write is a request by any method but GET, HEAD and OPTIONS.
type writePolicy int

const (
	allWrites writePolicy = iota
	// signInWrites holds back those that pay or delete. A sign-in may send a code.
	signInWrites
	// harmlessWrites holds back those that pay, send or delete, by their method or address.
	harmlessWrites
	noWrites
)

// writes is what a tab may send, and what it has sent since the last step began.
type writes struct {
	policy writePolicy
	// sent is set by a write to the page's own site, and also with socket by any message on a WebSocket.
	sent, socket bool
	// held names the last write that the policy kept back.
	held string
}

func (t *tab) judgeRequest(s cdp.Session, r requestEvent) {
	method, address := r.Request.Method, parse(r.Request.URL)
	switch {
	case slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, method):
	case t.writes.policy == noWrites, t.writes.policy == harmlessWrites && judgeWrite(method, address) != harmless,
		t.writes.policy == signInWrites && judgeWrite(method, address) >= deletes:
		if r.ResourceType != "Ping" {
			t.writes.held = method + " " + address.Host + address.Path
		}
		// For this reason alone, a form's page stays as it is.
		s.Send("Fetch.failRequest", cdp.Request{ID: r.RequestID, ErrorReason: "Aborted"})
		return
	case r.ResourceType != "Ping" && (r.ResourceType == "Document" || sameSite(address, parse(t.url))):
		t.writes.sent = true
	}
	s.Send("Fetch.continueRequest", cdp.Request{ID: r.RequestID})
}

func sameSite(a, b *url.URL) bool {
	site, err := publicsuffix.EffectiveTLDPlusOne(a.Hostname())
	other, _ := publicsuffix.EffectiveTLDPlusOne(b.Hostname())
	return a.Hostname() == b.Hostname() || err == nil && site == other
}
