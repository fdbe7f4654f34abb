package setup

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Provider is a service whose settings are known.
type Provider struct {
	// ID names it in a flag, and Domains are those of its own addresses.
	ID, Name string
	Domains  []string
	// IMAP and SMTP are empty for one that takes no password. CalDAV may be empty too.
	IMAP, SMTP, CalDAV string
	// Password says where to get the one that programs use, and Feed where to get an ICS address.
	Password, Feed string
}

// Providers lists them, in the order in which they are offered.
func Providers(l lang.Lang) []Provider {
	netEasePassword := l.T("Use an authorization code (授权码): in the web mail's settings, under POP3/SMTP/IMAP, turn on IMAP/SMTP.")
	return []Provider{
		{
			ID: "gmail", Name: "Gmail", Domains: []string{"gmail.com", "googlemail.com"},
			IMAP: "imaps://imap.gmail.com:993", SMTP: "smtps://smtp.gmail.com:465",
			Password: l.T("Make an app password at https://myaccount.google.com/apppasswords, which needs 2-Step Verification."),
			Feed:     l.T("In Google Calendar's settings, choose the calendar, and copy its \"Secret address in iCal format\"."),
		},
		{
			ID: "icloud", Name: "iCloud", Domains: []string{"icloud.com", "me.com", "mac.com"},
			IMAP: "imaps://imap.mail.me.com:993", SMTP: "smtp://smtp.mail.me.com:587", CalDAV: "https://caldav.icloud.com/",
			Password: l.T("Make an app-specific password at https://account.apple.com, under Sign-In and Security."),
		},
		{
			ID: "fastmail", Name: "Fastmail", Domains: []string{"fastmail.com", "fastmail.fm"},
			IMAP: "imaps://imap.fastmail.com:993", SMTP: "smtps://smtp.fastmail.com:465", CalDAV: "https://caldav.fastmail.com/dav/",
			Password: l.T("Make an app password in Fastmail's settings, under Privacy & Security."),
		},
		{
			ID: "qq", Name: "QQ Mail", Domains: []string{"qq.com", "foxmail.com", "vip.qq.com"},
			IMAP: "imaps://imap.qq.com:993", SMTP: "smtps://smtp.qq.com:465",
			Password: l.T("Use an authorization code (授权码): in the web mail's account settings, turn on IMAP/SMTP."),
		},
		{ID: "163", Name: "163 Mail", Domains: []string{"163.com"}, IMAP: "imaps://imap.163.com:993", SMTP: "smtps://smtp.163.com:465", Password: netEasePassword},
		{ID: "126", Name: "126 Mail", Domains: []string{"126.com"}, IMAP: "imaps://imap.126.com:993", SMTP: "smtps://smtp.126.com:465", Password: netEasePassword},
		{
			ID: "outlook", Name: "Outlook.com", Domains: []string{"outlook.com", "hotmail.com", "live.com", "msn.com"},
			Feed: l.T("In Outlook's settings, under Calendar and Shared calendars, publish the calendar and copy its ICS link."),
		},
	}
}

// ProviderOf returns the provider with an id or, if that is empty, the one whose domain an address has.
func ProviderOf(id, address string) (Provider, bool) {
	_, domain, _ := strings.Cut(strings.ToLower(address), "@")
	for _, p := range Providers(lang.English) {
		if strings.EqualFold(p.ID, id) || id == "" && slices.Contains(p.Domains, domain) {
			return p, true
		}
	}
	return Provider{}, false
}
