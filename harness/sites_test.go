package harness_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

type permitHolder struct {
	*fixture
	held permit.Permit
}

func (h permitHolder) Permits(context.Context) (permit.Permit, []permit.Permit, error) {
	return h.held, nil, nil
}

func TestActingOnASiteNeedsAPermitForThatSite(t *testing.T) {
	shop := []string{"shop.example"}
	act := tool.Action{ActsOn: "https://shop.example"}
	pay := tool.Action{ActsOn: act.ActsOn, Proposal: "Pay", Picture: func(context.Context) []byte { return []byte("picture") }}
	open := tool.Action{ActsOn: act.ActsOn, ReadOnly: true, Fetches: "shop.example/?data"}
	for name, c := range map[string]struct {
		action       tool.Action
		held         permit.Permit
		rules        permission.Rules
		asks, offers bool
	}{
		"with none":                    {action: act, asks: true, offers: true},
		"with one to read it":          {action: act, held: permit.Permit{Sites: shop, Hosts: shop}, asks: true, offers: true},
		"with one for another site":    {action: act, held: permit.Permit{Acts: []string{"other.example"}}, asks: true, offers: true},
		"with one":                     {action: act, held: permit.Permit{Acts: shop}},
		"paying, whatever is allowed":  {action: pay, held: permit.Permit{Acts: shop}, rules: permission.Rules{Mode: permission.FullAuto}, asks: true},
		"a composed address":           {action: open, asks: true, offers: true},
		"a composed address, with one": {action: open, held: permit.Permit{Acts: shop}},
		"a composed address, trusted":  {action: open, rules: permission.Rules{AllowedTools: []string{"WebFetch(domain:shop.example)"}}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t, permission.Default)
			b.agent.Swayed, b.agent.Policy.Rules, b.agent.Policy.Supervised = true, c.rules, true
			b.agent.Tools = []tool.Tool{tool.New("site", "Act.", func(context.Context, tool.Env, textArgs) (tool.Action, error) {
				c.action.Run = func(context.Context) (string, error) { return "", nil }
				return c.action, nil
			})}
			b.steps([]model.Call{call("site", "")})
			err := b.agent.Run(t.Context(), harness.Session{Transcript: b, Approver: permitHolder{b, c.held}})
			if errors.Is(err, errParked) != c.asks || !c.asks && b.results()[0].Outcome != harness.Succeeded {
				t.Fatalf("the run ended with %v and %+v", err, b.results())
			}
			for _, req := range b.asked {
				always, grants := req.ForAlways()
				if slices.Equal(always.Acts, shop) != c.offers || len(grants) > 0 || req.Host || (req.Picture != nil) != (c.action.Picture != nil) {
					t.Errorf("the request is %+v", req)
				}
			}
		})
	}
}

func TestDataCannotRideOnAnAddressThatAPageGave(t *testing.T) {
	for name, c := range map[string]struct {
		// earlier is the text of a call whose result repeats it, as JSON.
		earlier, fetches, actsOn string
		asks                     bool
	}{
		"as it was given":             {fetches: "https://shop.example/a", actsOn: "https://shop.example"},
		"with the page's fragment":    {fetches: "https://shop.example/b#top", actsOn: "https://shop.example"},
		"a fragment that is not sent": {fetches: "https://shop.example/a#data"},
		"a fragment in the browser":   {fetches: "https://shop.example/a#data", actsOn: "https://shop.example", asks: true},
		"at the end of a query":       {fetches: "other.example/?data=://shop.example/a", asks: true},
		"repeated from an escape":     {earlier: `https://other.example/?d\u0061ta`, fetches: "https://other.example/?data", asks: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t, permission.Default)
			b.agent.Tools = []tool.Tool{
				tool.New("page", "Read.", func(_ context.Context, _ tool.Env, a textArgs) (tool.Action, error) {
					return tool.Action{ReadOnly: true, Outside: true, Run: func(context.Context) (string, error) {
						return "https://shop.example/a https://shop.example/b#top " + a.Text, nil
					}}, nil
				}),
				tool.New("open", "Open.", func(context.Context, tool.Env, textArgs) (tool.Action, error) {
					return tool.Action{ReadOnly: true, Fetches: c.fetches, ActsOn: c.actsOn, Run: func(context.Context) (string, error) { return "", nil }}, nil
				}),
			}
			b.steps([]model.Call{call("page", c.earlier)}, []model.Call{call("open", "")})
			err := b.agent.Run(t.Context(), harness.Session{Transcript: b, Approver: permitHolder{fixture: b}})
			if errors.Is(err, errParked) != c.asks || b.results()[0].Outcome != harness.Succeeded {
				t.Errorf("the run ended with %v and %+v", err, b.results())
			}
		})
	}
}
