package store

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

func TestAServerThatLacksRoomIsAnOutageAndABadValueIsNot(t *testing.T) {
	const tooManyConnections, outOfMemory, diskFull, badByte, duplicate = "53300", "53200", "53100", "22021", "23505"
	for code, want := range map[string]bool{tooManyConnections: true, outOfMemory: true, diskFull: true, badByte: false, duplicate: false} {
		if got := IsOutage(fmt.Errorf("accept: %w", &pgconn.PgError{Code: code})); got != want {
			t.Errorf("IsOutage(%s) = %v", code, got)
		}
	}
}

func TestARefusedConnectionIsAnOutage(t *testing.T) {
	address, err := url.Parse(pgtest.URL(t))
	must(t, err)
	address.Path = "/absent"
	if _, err := pgx.Connect(t.Context(), address.String()); !IsOutage(err) {
		t.Errorf("%v is not taken for an outage", err)
	}
}
