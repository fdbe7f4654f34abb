// Package caldavtest gives tests calendars on a real Radicale. The package's TestMain must call [daemon.StopAll].
package caldavtest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// Password is that of every user.
const Password = "dav-Pass-52b8d0"

const maxUsers = 500

var (
	users    atomic.Int64
	radicale = daemon.Daemon{Program: "radicale", Ports: 1, Prepare: func(dir string, ports []int) ([]string, error) {
		var passwords strings.Builder
		for n := range int64(maxUsers) {
			fmt.Fprintf(&passwords, "%s:%s\n", userName(n+1), Password)
		}
		return []string{
			"--config", "", "-H", fmt.Sprint("127.0.0.1:", ports[0]), "--storage-filesystem-folder", filepath.Join(dir, "data"),
			"--auth-type", "htpasswd", "--auth-htpasswd-filename", filepath.Join(dir, "users"), "--auth-htpasswd-encryption", "plain", "--auth-delay", "0",
		}, os.WriteFile(filepath.Join(dir, "users"), []byte(passwords.String()), 0o600)
	}}
)

func userName(n int64) string { return fmt.Sprintf("me%d@home.example", n) }

// Calendar is a user's calendar named "Personal".
type Calendar struct {
	// URL is the server's.
	URL, User string

	t testing.TB
}

// New returns an empty calendar of a new user.
func New(t testing.TB) *Calendar {
	t.Helper()
	_, ports := radicale.Use(t)
	c := &Calendar{URL: fmt.Sprintf("http://127.0.0.1:%d/", ports[0]), User: userName(users.Add(1)), t: t}
	c.Make("Personal")
	return c
}

// Account is the user as the vault holds them.
func (c *Calendar) Account() vault.Account {
	return vault.Account{Kind: vault.Calendar, Name: "home", User: c.User, Password: Password, URL: c.URL}
}

// Arguments are those of the command that sets the account up.
func (c *Calendar) Arguments() []string { return []string{"calendar", "add", c.URL, "--user", c.User} }

func (c *Calendar) do(method, path, body string) string {
	c.t.Helper()
	req, err := http.NewRequest(method, c.URL+c.User+"/"+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	req.SetBasicAuth(c.User, Password)
	req.Close = true
	answer, err := loopback.Client().Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode/100 != 2 {
		c.t.Fatalf("%s %s: %s %s %v", method, path, answer.Status, text, err)
	}
	return string(text)
}

// Make gives the user another calendar.
func (c *Calendar) Make(name string) {
	c.t.Helper()
	c.do("MKCALENDAR", name+"/", `<c:mkcalendar xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><d:set><d:prop><d:displayname>`+name+`</d:displayname></d:prop></d:set></c:mkcalendar>`)
}

// berlin defines a zone, which Radicale otherwise knows only once another event has.
const berlin = `BEGIN:VTIMEZONE
TZID:Europe/Berlin
BEGIN:STANDARD
DTSTART:19961027T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:19810329T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
END:DAYLIGHT
END:VTIMEZONE
`

// Put stores an event as the user's own program would. Each of parts is the lines of one VEVENT, but
// for its UID: the event, and then its exceptions.
func (c *Calendar) Put(uid string, parts ...string) {
	c.t.Helper()
	file := "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//test//EN\n"
	if strings.Contains(strings.Join(parts, ""), "TZID=Europe/Berlin") {
		file += berlin
	}
	for _, lines := range parts {
		file += "BEGIN:VEVENT\nUID:" + uid + "\nDTSTAMP:20260101T000000Z\n" + strings.TrimSpace(lines) + "\nEND:VEVENT\n"
	}
	c.do(http.MethodPut, "Personal/"+uid+".ics", strings.ReplaceAll(file+"END:VCALENDAR\n", "\n", "\r\n"))
}

// Export returns the whole calendar as one file, unfolded and with "\n" line ends.
func (c *Calendar) Export() string {
	c.t.Helper()
	return strings.NewReplacer("\r\n ", "", "\r\n", "\n").Replace(c.do(http.MethodGet, "Personal/", ""))
}

// Count returns how many events it holds. An exception counts as one.
func (c *Calendar) Count() int {
	c.t.Helper()
	return strings.Count(c.Export(), "BEGIN:VEVENT")
}
