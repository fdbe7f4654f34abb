package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"
	"golang.org/x/sync/errgroup"

	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	accountTagLength = 3
	parallelRequests = 4
)

// event is an occurrence with where it comes from.
type event struct {
	ics.Occurrence
	in collection
	// file is the stored object, which object parses to. An ICS file's events have neither.
	object object
	file   *ics.Calendar
}

// id has the day on which to look for the event, and tags for its account and itself. It changes when the event moves.
func (e event) id() string {
	start := e.Start.Instant().UTC()
	if e.Start.AllDay {
		start = e.Start.Wall
	}
	return start.Format("20060102") + "." + accounts.Tag(accountTagLength, e.in.account.Name) + accounts.Tag(7, e.in.url, e.Event.Text("UID"), e.Slot.Wall.Unix(), start.Unix())
}

func (e event) title() string { return clip.Line(e.Event.Text("SUMMARY"), 200) }

func (e event) isOwn(p ics.Person) bool {
	return slices.Contains(e.in.addresses, strings.ToLower(p.Address))
}

func (e event) declined() bool {
	return slices.ContainsFunc(ics.People(e.Event, "ATTENDEE"), func(p ics.Person) bool { return e.isOwn(p) && p.Answer == "declined" })
}

func (e event) busy() bool {
	return !e.Event.Is("TRANSP", "TRANSPARENT") && !e.declined() && e.End.After(e.Start.Instant())
}

// readFeed reads an ICS file.
func (c *client) readFeed(ctx context.Context, from, to time.Time) (root *ics.Component, _ error) {
	err := c.do(ctx, http.MethodGet, c.account.Feed, nil, "", func(answer *http.Response) (err error) {
		var body io.Reader = answer.Body
		_, params, _ := mime.ParseMediaType(answer.Header.Get("Content-Type")) // Without a charset it is UTF-8.
		if encoding, name := charset.Lookup(params["charset"]); encoding != nil && name != "utf-8" {
			body = encoding.NewDecoder().Reader(body)
		}
		root, err = ics.Read(body, ics.Near(from, to))
		return err
	})
	return root, err
}

// events returns a calendar's events that overlap a span, and names those that it cannot read.
func (k collection) events(ctx context.Context, from, to time.Time, local *time.Location) (all []event, problems []string, _ error) {
	add := func(file *ics.Calendar, o object) {
		found, unread := file.Between(ctx, from, to)
		for _, occurrence := range found {
			all = append(all, event{occurrence, k, o, file})
		}
		problems = append(problems, unread...)
	}
	if k.url == "" {
		root, err := k.readFeed(ctx, from, to)
		if err == nil {
			add(ics.In(root, local), object{})
		}
		return all, problems, err
	}
	objects, err := k.objects(ctx, from, to)
	for _, o := range objects {
		if ctx.Err() != nil || len(all) > ics.MaxOccurrences {
			return all, slices.Insert(problems, 0, ics.ErrTooMany.Error()), err
		}
		if root, err := ics.Read(strings.NewReader(o.data), nil); err != nil {
			problems = append(problems, "an event is left out, since "+err.Error())
		} else {
			add(ics.In(root, local), o)
		}
	}
	return all, problems, err
}

// each runs do for every item, a few at a time, and joins the errors.
func each[T any](all []T, do func(i int, item T) error) error {
	errs := make([]error, len(all))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, item := range all {
		group.Go(func() error {
			defer func() {
				if cause := recover(); cause != nil { // The gate cannot catch one here.
					errs[i] = fmt.Errorf("the tool crashed: %v", cause)
				}
			}()
			errs[i] = do(i, item)
			return nil
		})
	}
	return cmp.Or(group.Wait(), errors.Join(errs...))
}

// collections returns the calendars of those accounts that answer, with the others' errors.
func (c call) collections(ctx context.Context, of []vault.Account) ([]collection, error) {
	found := make([][]collection, len(of))
	err := each(of, func(i int, account vault.Account) (err error) {
		found[i], err = (&client{account: account}).calendars(ctx)
		return c.user.Explain(account, err)
	})
	return slices.Concat(found...), err
}

// label names a calendar, with its account where there are several.
func (c call) label(k collection) string {
	if len(c.accounts) > 1 && k.url != "" {
		return k.name + " (" + k.account.Name + ")"
	}
	return k.name
}

// named narrows calendars to the one that the call names, if it names one.
func (c call) named(all []collection) ([]collection, error) {
	if c.Calendar == "" {
		return all, nil
	}
	if exact := slices.DeleteFunc(slices.Clone(all), func(k collection) bool { return !strings.EqualFold(k.name, c.Calendar) }); len(exact) == 1 {
		return exact, nil
	}
	if one, ok := accounts.Named(all, c.Calendar, c.label); ok {
		return []collection{one}, nil
	}
	var names []string
	for _, k := range all {
		names = append(names, c.label(k))
	}
	return nil, fmt.Errorf("%.80q does not name one calendar; they are %s", c.Calendar, strings.Join(names, ", "))
}

// gather returns the events of some calendars in order. Its error says what is missing from them.
func (c call) gather(ctx context.Context, of []collection, from, to time.Time) (all []event, problems []string, _ error) {
	found, unread := make([][]event, len(of)), make([][]string, len(of))
	err := each(of, func(i int, k collection) (err error) {
		if found[i], unread[i], err = k.events(ctx, from, to, c.local); err != nil && k.url != "" {
			err = fmt.Errorf("the calendar %s: %w", k.name, err)
		}
		return c.user.Explain(k.account, err)
	})
	all = slices.Concat(found...)
	slices.SortStableFunc(all, func(a, b event) int {
		return cmp.Or(a.Start.Instant().Compare(b.Start.Instant()), b.End.Compare(a.End))
	})
	return all, slices.Concat(unread...), err
}

// find returns the event with the call's id.
func (c call) find(ctx context.Context) (event, error) {
	id := strings.Trim(c.ID, `" `)
	date, tags, _ := strings.Cut(id, ".")
	day, err := time.Parse("20060102", date)
	if err != nil {
		return event{}, fmt.Errorf("invalid arguments: %.80q is not the id of an event; copy one from the agenda", id)
	}
	calendars, err := c.collections(ctx, slices.DeleteFunc(slices.Clone(c.accounts), func(a vault.Account) bool {
		return !strings.HasPrefix(tags, accounts.Tag(accountTagLength, a.Name))
	}))
	all, _, readErr := c.gather(ctx, calendars, day.AddDate(0, 0, -1), day.AddDate(0, 0, 2))
	if i := slices.IndexFunc(all, func(e event) bool { return e.id() == id }); i >= 0 {
		return all[i], nil
	}
	return event{}, cmp.Or(err, readErr, errors.New("that event has been moved or cancelled; look at the agenda again"))
}

// Check reaches an account's calendars, and returns their names. That of an ICS file is empty if it has none.
func Check(ctx context.Context, account vault.Account) (names []string, _ error) {
	ctx, cancel := withTimeout(ctx)
	defer cancel()
	c := &client{account: account}
	if account.Feed != "" {
		root, err := c.readFeed(ctx, time.Now(), time.Now())
		if err != nil {
			return nil, err
		}
		return []string{clip.Line(root.Text("X-WR-CALNAME"), 60)}, nil
	}
	found, err := c.calendars(ctx)
	for _, k := range found {
		names = append(names, k.name)
	}
	return names, err
}
