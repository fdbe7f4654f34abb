// Package calendar is the tool that works on a person's calendars: over CalDAV, and read-only from
// the address of an ICS file. Each call makes its own connections, so nothing runs between calls.
package calendar

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed calendar.md
var doc string

const callTimeout = 2 * time.Minute

type args struct {
	Action   string `json:"action" jsonschema:"agenda, free, read, create, move, update, cancel or calendars"`
	Calendar string `json:"calendar,omitempty" jsonschema:"its name"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Text     string `json:"text,omitempty" jsonschema:"words that the events must have"`
	Hours    string `json:"hours,omitempty" jsonschema:"the part of each day to look in; default 09:00-18:00"`
	Minutes  int    `json:"minutes,omitempty" jsonschema:"default 30 for a gap, and 60 for an event"`

	ID       string   `json:"id,omitempty"`
	Scope    string   `json:"scope,omitempty" jsonschema:"this, following or all"`
	Title    string   `json:"title,omitempty"`
	Start    string   `json:"start,omitempty"`
	End      string   `json:"end,omitempty"`
	Timezone string   `json:"timezone,omitempty" jsonschema:"that of the times given, as in Asia/Tokyo; default the user's"`
	Location string   `json:"location,omitempty"`
	Notes    string   `json:"notes,omitempty"`
	Clear    []string `json:"clear,omitempty" jsonschema:"location or notes"`
	Repeat   string   `json:"repeat,omitempty" jsonschema:"an RRULE, such as FREQ=WEEKLY;BYDAY=MO,WE"`
	Guests   []string `json:"guests,omitempty" jsonschema:"addresses that the server is to invite; only if the user wants invitations sent"`
	Remind   int      `json:"remind,omitempty" jsonschema:"minutes before the start"`
}

var fields = map[string]string{
	"calendars": "calendar",
	"agenda":    "from to text calendar timezone",
	"free":      "from to minutes hours calendar timezone",
	"read":      "id! calendar",
	"create":    "title! start! end minutes timezone location notes repeat guests remind calendar",
	"move":      "id! start! end minutes timezone scope repeat calendar",
	"update":    "id! title location notes clear scope calendar",
	"cancel":    "id! scope calendar",
}

// Tool is the calendar tool for one user.
type Tool struct {
	tool.Tool
	user accounts.User
	now  func() time.Time
}

// New returns the tool.
func New(user accounts.User) *Tool {
	t := &Tool{user: user, now: time.Now}
	t.Tool = tool.New(string(vault.Calendar), doc, t.prepare)
	return t
}

// call is one use of the tool.
type call struct {
	*Tool
	args
	lang.Lang
	accounts []vault.Account
	// local is the user's zone, and zone that of the call's times.
	local, zone *time.Location
}

func (t *Tool) prepare(ctx context.Context, env tool.Env, a args) (_ tool.Action, err error) {
	c := call{Tool: t, args: a, Lang: lang.From(ctx), local: t.user.Location()}
	if c.accounts, err = t.user.Find(vault.Calendar, ""); err == nil {
		err = accounts.CheckFields(a, a.Action, fields)
	}
	if err != nil {
		return tool.Action{}, err
	}
	if c.zone = c.local; a.Timezone != "" {
		if c.zone, err = time.LoadLocation(a.Timezone); err != nil {
			return tool.Action{}, fmt.Errorf("invalid arguments: %.80q is not a time zone; write one like Asia/Kolkata", a.Timezone)
		}
	}
	read, known := map[string]func(context.Context) (string, error){"calendars": c.listCalendars, "agenda": c.agenda, "free": c.free, "read": c.read}[a.Action]
	if known {
		return tool.Action{Summary: c.T("Reading the calendar"), ReadOnly: true, Outside: true, Run: func(ctx context.Context) (string, error) {
			ctx, cancel := withTimeout(ctx)
			defer cancel()
			return read(ctx)
		}}, nil
	}
	ctx, cancel := withTimeout(ctx)
	defer cancel()
	return c.prepareChange(ctx, env.Call)
}

func withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("the server took over %s", callTimeout))
}
