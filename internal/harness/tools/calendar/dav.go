package calendar

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// These requests are written out, since go-webdav drops the host of an address that a server names,
// and has no conditional DELETE.

const (
	namespaces    = `xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"`
	maxEventBytes = 1 << 20
	maxCalendars  = 50
)

// resource is what a server says of one address. Properties that it lacks come empty.
type resource struct {
	Href       string     `xml:"href"`
	Principal  []string   `xml:"propstat>prop>current-user-principal>href"`
	Homes      []string   `xml:"propstat>prop>calendar-home-set>href"`
	Addresses  []string   `xml:"propstat>prop>calendar-user-address-set>href"`
	Names      []string   `xml:"propstat>prop>displayname"`
	IsCalendar []struct{} `xml:"propstat>prop>resourcetype>calendar"`
	Components []struct {
		Name string `xml:"name,attr"`
	} `xml:"propstat>prop>supported-calendar-component-set>comp"`
	Privileges []struct {
		Granted []struct{ XMLName xml.Name } `xml:",any"`
	} `xml:"propstat>prop>current-user-privilege-set>privilege"`
	ETags []string `xml:"propstat>prop>getetag"`
	Data  []string `xml:"propstat>prop>calendar-data"`
}

// ask makes a PROPFIND or a REPORT. The addresses in its result are whole.
func (c *client) ask(ctx context.Context, method, address, depth, body string) ([]resource, error) {
	var listed struct {
		XMLName   xml.Name   `xml:"multistatus"`
		Resources []resource `xml:"response"`
	}
	header := http.Header{"Depth": {depth}, "Content-Type": {"application/xml; charset=utf-8"}}
	err := c.do(ctx, method, address, header, xml.Header+body, func(answer *http.Response) error {
		if err := xml.NewDecoder(answer.Body).Decode(&listed); err != nil {
			return errors.New("the server's answer is not that of a CalDAV server")
		}
		whole := func(href *string) {
			if u, err := answer.Request.URL.Parse(strings.TrimSpace(*href)); err == nil {
				*href = u.String()
			}
		}
		for i := range listed.Resources {
			r := &listed.Resources[i]
			whole(&r.Href)
			for _, hrefs := range [][]string{r.Principal, r.Homes} {
				for j := range hrefs {
					whole(&hrefs[j])
				}
			}
		}
		return nil
	})
	return listed.Resources, err
}

func (c *client) properties(ctx context.Context, address, depth string) ([]resource, error) {
	wanted := `<d:resourcetype/><d:displayname/><d:current-user-privilege-set/><c:supported-calendar-component-set/>`
	if depth == "0" {
		wanted += `<d:current-user-principal/><c:calendar-home-set/><c:calendar-user-address-set/>`
	}
	return c.ask(ctx, "PROPFIND", address, depth, `<d:propfind `+namespaces+`><d:prop>`+wanted+`</d:prop></d:propfind>`)
}

func (c *client) describe(ctx context.Context, address string) (resource, error) {
	found, err := c.properties(ctx, address, "0")
	if len(found) == 0 {
		return resource{}, err
	}
	return found[0], err
}

// collection is one calendar.
type collection struct {
	*client
	// url is empty for an ICS file.
	url, name string
	writable  bool
}

// calendars finds an account's calendars (RFC 6764). If its address is that of one, that is the only one.
func (c *client) calendars(ctx context.Context) (found []collection, _ error) {
	if c.account.Feed != "" {
		return []collection{{client: c, name: c.account.Name}}, nil
	}
	start, err := c.describe(ctx, c.account.URL)
	_, unreachable := errors.AsType[interface {
		error
		Timeout() bool
	}](err)
	_, refused := errors.AsType[accounts.PasswordError](err)
	if base, parseErr := url.Parse(c.account.URL); parseErr == nil && !refused && !unreachable && len(start.Principal)+len(start.Homes)+len(start.IsCalendar) == 0 {
		start, err = c.describe(ctx, base.ResolveReference(&url.URL{Path: "/.well-known/caldav"}).String())
	}
	user := start
	if err == nil && len(start.Principal) > 0 {
		user, err = c.describe(ctx, start.Principal[0])
	}
	for _, address := range user.Addresses {
		if address, isMail := strings.CutPrefix(strings.ToLower(strings.TrimSpace(address)), "mailto:"); isMail {
			c.addresses = append(c.addresses, address)
		}
	}
	if strings.Contains(c.account.User, "@") {
		c.addresses = append(c.addresses, strings.ToLower(c.account.User))
	}
	listed := []resource{start}
	if homes := slices.Concat(user.Homes, start.Homes); err == nil && len(start.IsCalendar) == 0 && len(homes) > 0 {
		listed, err = c.properties(ctx, homes[0], "1")
	}
	for _, r := range listed {
		if one, ok := c.collectionOf(r); ok {
			found = append(found, one)
		}
	}
	slices.SortFunc(found, func(a, b collection) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.url, b.url)) })
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, errors.New("no calendar was found there; check the address, and make a calendar on the server")
	case len(found) > maxCalendars:
		return nil, fmt.Errorf("it has over %d calendars; set up those that you need, each by its own address", maxCalendars)
	}
	return found, nil
}

func (c *client) collectionOf(r resource) (collection, bool) {
	name, _ := url.PathUnescape(path.Base(r.Href)) // A calendar can do without.
	one := collection{c, strings.TrimSuffix(r.Href, "/") + "/", clip.Line(cmp.Or(cmp.Or(r.Names...), name), 80), len(r.Privileges) == 0}
	for _, privilege := range r.Privileges {
		for _, granted := range privilege.Granted {
			one.writable = one.writable || slices.Contains([]string{"all", "write", "write-content"}, granted.XMLName.Local)
		}
	}
	hasEvents := len(r.Components) == 0
	for _, component := range r.Components {
		hasEvents = hasEvents || strings.EqualFold(component.Name, "VEVENT")
	}
	return one, len(r.IsCalendar) > 0 && hasEvents
}

// object is one file of a calendar: an event with its exceptions. One that does not exist has no data.
type object struct{ url, etag, data string }

// objects returns at least those with an event in a span. Servers reckon whole days in zones of their own.
func (k collection) objects(ctx context.Context, from, to time.Time) (all []object, _ error) {
	const layout = "20060102T150405Z"
	found, err := k.ask(ctx, "REPORT", k.url, "1", fmt.Sprintf(`<c:calendar-query %s><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>`+
		`<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="%s" end="%s"/></c:comp-filter></c:comp-filter></c:filter></c:calendar-query>`,
		namespaces, from.AddDate(0, 0, -2).UTC().Format(layout), to.AddDate(0, 0, 2).UTC().Format(layout)))
	for _, r := range found {
		if data := cmp.Or(r.Data...); strings.TrimSpace(data) != "" {
			all = append(all, object{r.Href, strings.TrimSpace(cmp.Or(r.ETags...)), data})
		}
	}
	return all, err
}

func (c *client) get(ctx context.Context, address string) (object, error) {
	o := object{url: address}
	err := c.do(ctx, http.MethodGet, address, http.Header{"Accept-Encoding": {"identity"}}, "", func(answer *http.Response) error {
		data, err := io.ReadAll(answer.Body)
		o.etag, o.data = answer.Header.Get("ETag"), string(data)
		return err
	})
	if errors.Is(err, statusError(http.StatusNotFound)) || errors.Is(err, statusError(http.StatusGone)) {
		err = nil
	}
	return o, err
}

var errChanged = errors.New("the event has just been changed by someone else, so it was left as it is")

// replace writes an object, or with no data deletes it, if it is still as it was. It returns the new
// ETag, if that can be learnt.
func (c *client) replace(ctx context.Context, was object, data string) (etag string, _ error) {
	method, header := http.MethodPut, http.Header{"Content-Type": {"text/calendar; charset=utf-8"}}
	if data == "" {
		method = http.MethodDelete
	}
	switch {
	case was.data == "":
		header.Set("If-None-Match", "*")
	case was.etag == "":
		return "", errors.New("the server gives no ETag, so a change could overwrite someone else's")
	default:
		header.Set("If-Match", was.etag)
	}
	err := c.do(ctx, method, was.url, header, data, func(answer *http.Response) error {
		etag = answer.Header.Get("ETag")
		return nil
	})
	if errors.Is(err, statusError(http.StatusPreconditionFailed)) {
		return "", errChanged
	}
	if err == nil && data != "" && etag == "" {
		stored, _ := c.get(ctx, was.url) // A server that has altered what it was sent gives none at once.
		etag = stored.etag
	}
	return etag, err
}
