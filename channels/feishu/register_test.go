package feishu

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
)

// RoundTrip takes a request for any host to the stand-in, which still sees the host that was meant.
func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	server, err := url.Parse(f.feishu.URL)
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = server.Scheme, server.Host
	return f.config.HTTPClient.Transport.RoundTrip(r)
}

func (f *fixture) register() (channels.Registration, error) {
	p := Platform()
	return p.Setup.Register(f.t.Context(), p.NewSettings(), channels.Host{HTTPClient: &http.Client{Transport: f}})
}

func TestAnAppMadeByQRCodeHasAllThatItNeeds(t *testing.T) {
	for domain, server := range map[string]string{"feishu": "accounts.feishu.cn", "lark": "accounts.larksuite.com"} {
		bubble(t, func(t *testing.T, f *fixture) {
			r, err := f.register()
			must(t, err)
			f.feishu.Refuse("register", 0, http.StatusBadGateway)
			time.AfterFunc(time.Minute, func() {
				if err := f.feishu.Scan(r.URL, domain); err != nil {
					t.Error(err)
				}
			})
			answers, err := r.Wait(t.Context())
			must(t, err)
			if !maps.Equal(answers, map[string]string{"domain": domain, "app_id": feishutest.AppID, "app_secret": feishutest.AppSecret}) {
				t.Errorf("the answers are %v", answers)
			}
			calls := f.feishu.Calls("register")
			equal(t, "the last server", calls[len(calls)-1].Body, server)

			_, err = f.Check(t.Context())
			must(t, err)
			f.start()
			id := f.say(f.dm, "one")
			f.wantHeard("one")
			f.feishu.Edit(id, "two")
			f.WantObserved(t, "edited "+id+" group=false unaddressed=false: two")
			f.feishu.Click(alice, f.prompt(), "Allow")()
			equal(t, "clicks", len(f.clicks), 1)
		})
	}
}

func TestARegistrationThatFailsSaysWhy(t *testing.T) {
	for want, arrange := range map[string]func(*fixture){
		"declined":      func(f *fixture) { f.feishu.Decline() },
		"expired":       func(*fixture) {},
		"invalid_grant": func(f *fixture) { _, _ = f.register() }, // A new one voids the old.
	} {
		bubble(t, func(t *testing.T, f *fixture) {
			r, err := f.register()
			must(t, err)
			arrange(f)
			if _, err := r.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}
