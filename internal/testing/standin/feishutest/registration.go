package feishutest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const registrationLife = 10 * time.Minute

// registration is the creation of the app by a QR code.
type registration struct {
	deviceCode, userCode string
	expires, nextPoll    time.Time
	// brand is that of the user who has confirmed.
	brand    string
	declined bool
}

// serveRegistration takes the refusals of the route "register" as HTTP statuses.
func (s *Server) serveRegistration(w http.ResponseWriter, r *http.Request) {
	defer s.Change()()
	s.calls = append(s.calls, Call{Route: "register", Body: r.Host, At: time.Now()})
	if status := s.TakeRefusal("register"); status != 0 {
		http.Error(w, "refused, as the test arranged", status)
		return
	}
	answer := object{"error": "invalid_request"}
	switch action := r.PostFormValue("action"); {
	case action == "begin" && r.PostFormValue("archetype") == "PersonalAgent" && r.PostFormValue("auth_method") == "client_secret":
		g := &registration{deviceCode: s.newID("device-secret"), userCode: s.newID("U"), expires: time.Now().Add(registrationLife)}
		s.registration, answer = g, object{
			"device_code": g.deviceCode, "user_code": g.userCode, "interval": 1, "expires_in": int(registrationLife.Seconds()),
			"verification_uri_complete": s.URL + "/page/launcher?user_code=" + g.userCode,
		}
	case action == "poll":
		answer = s.registration.poll(r)
	}
	w.Header().Set("Content-Type", "application/json")
	if answer["error"] != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	fmt.Fprint(w, encode(answer))
}

func (g *registration) poll(r *http.Request) object {
	if g == nil || r.PostFormValue("device_code") != g.deviceCode {
		return object{"error": "invalid_grant"}
	}
	user := object{"open_id": "ou_1001", "tenant_brand": g.brand}
	switch {
	case time.Now().After(g.expires):
		return object{"error": "expired_token"}
	case g.declined:
		return object{"error": "access_denied"}
	case g.brand == "lark" && !strings.HasSuffix(r.Host, "larksuite.com"):
		return object{"error": "authorization_pending", "user_info": user}
	case g.brand != "":
		return object{"client_id": AppID, "client_secret": AppSecret, "user_info": user}
	case time.Now().Before(g.nextPoll):
		return object{"error": "slow_down"}
	}
	g.nextPoll = time.Now().Add(time.Second)
	return object{"error": "authorization_pending"}
}

// Decline refuses the app on the page of its QR code.
func (s *Server) Decline() {
	defer s.Change()()
	s.registration.declined = true
}

// Scan confirms the page of a QR code as a user of "feishu" or "lark". The app then has only the scopes and events that the link asked for.
func (s *Server) Scan(link, brand string) error {
	defer s.Change()()
	page, err := url.Parse(link)
	if err != nil || s.registration == nil || page.Query().Get("user_code") != s.registration.userCode {
		return fmt.Errorf("%q is not the registration's page", link)
	}
	packed, err := base64.RawURLEncoding.DecodeString(page.Query().Get("addons"))
	if err != nil {
		return err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(unpacker)
	if err != nil {
		return err
	}
	var addons struct {
		Preset bool
		Scopes struct{ Tenant, User []string }
		Events struct {
			Items struct{ Tenant, User []string }
		}
		Callbacks struct{ Items []string }
	}
	if err := loopback.DecodeStrictly(string(text), &addons); err != nil {
		return err
	}
	s.Scopes, s.registration.brand = addons.Scopes.Tenant, brand
	s.subscribed = append([]string{}, slices.Concat(addons.Events.Items.Tenant, addons.Callbacks.Items)...)
	return nil
}
