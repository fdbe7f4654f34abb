package calendar

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAnAgendaMayReachEachLimitAndNotPassIt(t *testing.T) {
	f := withoutAccount(t)
	f.addFeed("Empty", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "BEGIN:VCALENDAR\nEND:VCALENDAR\n") })
	f.has(f.run(args{Action: "agenda", From: "2027-01-01", To: "2028-02-04"}), "(none)")
	f.fails(args{Action: "agenda", From: "2027-01-01", To: "2028-02-05"}, "at most 400 days")

	source := strings.Repeat("a", 50<<20+1)
	for size, want := range map[int]string{50 << 20: "<nil>", 50<<20 + 1: "over 50 MB"} {
		answer := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(source[:size]))}
		f.has(fmt.Sprint(new(client).receive(answer, func(answer *http.Response) error {
			_, err := io.Copy(io.Discard, answer.Body)
			return err
		})), want)
	}
}
