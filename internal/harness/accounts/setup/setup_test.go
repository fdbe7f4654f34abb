package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

func TestAFormAsPeopleTypeIt(t *testing.T) {
	const mail, calendar = vault.Mail, vault.Calendar
	for form, want := range map[Form]string{
		{Kind: mail, Address: " Ann@GMail.com\u200B"}:                                 "Ann@gmail.com imaps://imap.gmail.com:993 smtps://smtp.gmail.com:465",
		{Kind: mail, Address: "１２３＠ｑｑ。ｃｏｍ"}:                                           "123@qq.com imaps://imap.qq.com:993 smtps://smtp.qq.com:465",
		{Kind: mail, Address: "ann@own.example", Provider: "iCloud"}:                  "smtp://smtp.mail.me.com:587",
		{Kind: mail, Address: "ann@own.example"}:                                      "not known",
		{Kind: mail, Address: "ann@own.example", Provider: "aol"}:                     "one of gmail",
		{Kind: mail, Address: "ann@hotmail.com"}:                                      "takes no password",
		{Kind: mail, Address: "ann@own.example\r\nBcc: x"}:                            "not a mail address",
		{Kind: calendar, Address: "ann@me.com"}:                                       "server https://caldav.icloud.com/",
		{Kind: calendar, Address: "ann@gmail.com"}:                                    "Secret address in iCal format",
		{Kind: calendar, Address: "dav.example", User: "ann"}:                         "server https://dav.example",
		{Kind: calendar, Address: "http://nas.local:5232", User: "ann"}:               "must start with https",
		{Kind: calendar, Address: "https://ann:pw@dav.example"}:                       "leave the user name",
		{Kind: calendar, Address: "webcal://cal.example/ann@gmail.com/private.ics\n"}: "feed https://cal.example/ann@gmail.com/private.ics",
	} {
		a, _, err := form.Account()
		got := fmt.Sprint(a.Name, " ", a.IMAP, " ", a.SMTP, " server ", a.URL, " feed ", a.Feed)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, want %q", form, got, want)
		}
	}
	gmail, _ := ProviderOf("gmail", "")
	if got, _ := Password(gmail, "abcd efgh\u00A0ijkl mnop\r\n"); got != "abcdefghijklmnop" {
		t.Errorf("Google's password is read as %q", got)
	}
}

func TestOnlyAChosenNameReplacesAnotherCalendar(t *testing.T) {
	v := vault.Open(t.TempDir())
	for i, feed := range []string{"https://a.example", "https://b.example", "https://b.example", "https://c.example"} {
		entered := Entered{Account: vault.Account{Kind: vault.Calendar, Name: "Work", Feed: feed}, named: i == 3}
		if err := entered.Save(v, vault.Owner); err != nil {
			t.Fatal(err)
		}
	}
	all, err := v.Accounts(vault.Owner, vault.Calendar)
	if err != nil || len(all) != 2 || all[0].Feed != "https://c.example" || all[1].Name != "Work 2" {
		t.Errorf("got %+v, %v", all, err)
	}
}
