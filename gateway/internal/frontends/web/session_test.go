package web

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

func TestFailedSignInsAreRefusedForAMinuteAndLinksExpire(t *testing.T) {
	var elapsed atomic.Int64
	start := time.Now()
	db, err := store.Open(t.Context(), store.Options{
		SQLitePath: filepath.Join(t.TempDir(), "ohmo.db"), Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return start.Add(time.Duration(elapsed.Load())) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	guard := &Guard{DB: db, Token: "recorded"}
	newKey := func(kind keyKind, lifetime time.Duration) (secret string) {
		if err := db.Update(t.Context(), func(tx *store.Tx) (err error) {
			secret, err = addKey(tx, kind, lifetime)
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return secret
	}
	expect := func(status int, address, code string) {
		t.Helper()
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, sessionPath, strings.NewReader(`{"code": "`+code+`"}`))
		r.RemoteAddr = address + ":1"
		if guard.signIn(w, r); w.Code != status || (w.Header().Get("Retry-After") != "") != (status == 429) {
			t.Errorf("got %d with %v, want %d", w.Code, w.Header(), status)
		}
	}

	for range 2 * maxFailures {
		expect(200, "127.0.0.1", newKey(signInLink, LinkLifetime))
	}
	for range maxFailures {
		expect(401, "127.0.0.1", "guess")
	}
	good, late := newKey(signInLink, LinkLifetime), newKey(signInLink, LinkLifetime)
	expect(429, "127.0.0.1", good)
	expect(401, "127.0.0.2", "guess")
	elapsed.Add(int64(failureWindow))
	expect(200, "127.0.0.1", good)
	elapsed.Add(int64(LinkLifetime))
	expect(401, "127.0.0.1", late)

	token := newKey(browserSession, sessionLifetime)
	for _, want := range []bool{true, false} {
		if holds, err := guard.Holds(t.Context(), token); holds != want || err != nil {
			t.Errorf("the session holds: %v, %v; want %v", holds, err, want)
		}
		elapsed.Add(int64(sessionLifetime))
	}
}
