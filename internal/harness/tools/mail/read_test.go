package mail

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

var monday = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func TestSearch(t *testing.T) {
	for _, server := range []string{"that searches", "that does not"} {
		t.Run(server, func(t *testing.T) {
			f := newFixture(t)
			if server == "that does not" {
				f.asNetEase()
			}
			f.box.Put(inbox, monday, []imap.Flag{imap.FlagSeen}, letter("Budget", "Cc: bo@work.example\n\nThe yearly figures."))
			f.box.Put(inbox, monday.Add(day), nil, letter("=?gb2312?B?u+HS6Q==?=", "Content-Type: text/html; charset=gbk\n\n<p>\xc4\xe3\xba\xc3"))
			f.box.Put("Old/2025", monday.Add(-day), nil, letter("Old budget", "\nfigures"))
			f.box.Put("Bin", monday, nil, letter("Binned budget", "\n"))

			f.has(f.run(args{Action: "search"}), "Tue 2026-03-03 09:00, from Ann <ann@work.example> (unread)\n  会议: 你好", "Budget: The yearly figures.", "!Old")
			f.has(f.run(args{Action: "search", Subject: "BUDGET"}), "Budget", "Old budget", "!Binned", "!会议")
			f.has(f.run(args{Action: "search", Text: "figures yearly"}), "Budget", "!Old")
			f.has(f.run(args{Action: "search", Text: "你好"}), "会议", "!Budget")
			f.has(f.run(args{Action: "search", To: "bo@"}), "Budget", "!Old", "!会议")
			f.has(f.run(args{Action: "search", Unread: true}), "会议", "!Budget")
			f.has(f.run(args{Action: "search", From: "ann", Since: "2026-03-02", Before: "2026-03-03"}), "Budget", "!Old", "!会议")
			f.has(f.run(args{Action: "search", Folder: "trash"}), "Binned")
			f.has(f.run(args{Action: "search", Folder: "2025"}), "Old budget")
			f.has(f.run(args{Action: "search", From: "ann", Limit: 1, Offset: 1}), "Budget", "continue with offset 2", "!会议", "!Old")
			f.has(f.run(args{Action: "search", Subject: "a\r\nb LOGOUT\""}), "No mail matches")
			f.fails(args{Action: "search", Folder: "Nope"}, "no folder", "Sent Messages (sent)", "Bin (trash)")
			if server == "that does not" {
				f.has(f.box.Log(), "ID sent: name=ohmo")
			}
		})
	}
}

const withFiles = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee these.\n" +
	"--b\nContent-Disposition: attachment; filename=../../AGENTS.md\n\none\n--b\nContent-Disposition: attachment; filename=AGENTS.md\n\ntwo\n--b--\n"

func TestReadingChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.box.Deliver(letter("Files", withFiles))
	f.box.Deliver(letter("Long", "\n"+strings.Repeat("много слов\n", 1000)+"The end."))
	id := f.idOf("Files")
	f.has(f.run(args{Action: "read", ID: id}), "(unread, attachments)", "Attachment 2: AGENTS.md", "See these.")
	for i, path := range strings.Split(f.run(args{Action: "attachments", ID: id}), "\n")[1:] {
		content, err := os.ReadFile(path)
		f.must(err)
		f.has(path+string(content), f.dir+"/saved/", []string{"/1-AGENTS.mdone", "/2-AGENTS.mdtwo"}[i])
	}
	first := f.run(args{Action: "read", ID: f.idOf("Long")})
	var offset int
	_, err := fmt.Sscanf(first[strings.LastIndex(first, "offset"):], "offset %d", &offset)
	f.must(err)
	f.has(f.run(args{Action: "read", ID: f.idOf("Long"), Offset: offset}), "The end.", "!\uFFFD", "!More follows")
	for _, m := range f.box.In(inbox) {
		f.has(m.Flags, `!\Seen`)
	}
	f.tool.checkGrowth = func(string, int64) error { return os.ErrPermission }
	f.fails(args{Action: "attachments", ID: id}, "permission denied")
}

func TestAThreadSpansFoldersAndSubjects(t *testing.T) {
	f := newFixture(t)
	f.box.Put("Archive", monday, nil, "From: ann@work.example\nSubject: Lunch\nMessage-ID: <1@a>\n\nFriday?")
	f.box.Put(mailtest.Sent, monday.Add(time.Hour), nil, "From: me@home.example\nSubject: Re: Lunch\nMessage-ID: <2@a>\nIn-Reply-To: <1@a>\n\nWhere?\n\n> Friday?\n")
	f.box.Put(inbox, monday.Add(2*time.Hour), nil, "From: ann@work.example\nSubject: The place\nMessage-ID: <3@a>\nReferences: <1@a> <2@a>\n\nAt Luigi's.",
		"From: bo@work.example\nSubject: Lunch\nMessage-ID: <4@a>\n\nAnother matter.")
	f.has(f.run(args{Action: "thread", ID: f.idOf("The place")}), "Friday?", "Where?", "At Luigi's.", "!> Friday", "!Another matter")
}

// renumber gives a folder a new UIDVALIDITY, as a restore on the server does, and leaves it empty.
func (f *fixture) renumber(folder string) {
	f.box.Use(func(c *imapclient.Client) error { return c.Delete(folder).Wait() })
}

func TestAnOldIDMeansNoOtherMessage(t *testing.T) {
	f := newFixture(t)
	f.box.Put("Work", monday, nil, letter("First", "\n"))
	id := f.idOf("First")
	f.renumber("Work")
	f.box.Put("Work", monday, nil, letter("Second", "\n"))
	f.fails(args{Action: "read", ID: id}, "no longer there")
	f.fails(args{Action: "move", ID: id, Folder: "trash"}, "no longer there")
}

func TestNewMailIsReportedOnce(t *testing.T) {
	f := newFixture(t)
	cursor, filter := "", Filter{Folder: "Work", Subject: "bill"}
	poll := func() string {
		t.Helper()
		text, next, err := NewSince(t.Context(), f.box.Account(), filter, cursor)
		f.must(err)
		cursor = next
		return text
	}
	bill := func(n int, date time.Time) string {
		return letter(fmt.Sprintf("bill %d.", n), "Date: "+date.Format(time.RFC1123Z)+"\n\n")
	}
	old := []string{bill(1, monday.Add(-30*day)), bill(2, monday)}
	f.box.Put("Work", monday, nil, old...)
	f.has(poll()+poll(), "!bill")
	f.box.Put("Work", monday.Add(time.Hour), nil, bill(3, monday), letter("other", "\n"))
	f.has(poll(), "bill 3.", "!bill 2.", "!other")
	f.has(poll(), "!bill")

	// The restore loses the times of arrival, and a backlog comes before the next poll.
	f.renumber("Work")
	all := []string{old[0], old[1], bill(3, monday)}
	for n := range maxReported + 1 {
		all = append(all, bill(100+n, monday.Add(day)))
	}
	f.box.Put("Work", monday.Add(2*day), nil, all...)
	f.has(poll(), "bill 100.", "bill 129.", "!bill 130.", "!bill 1.", "!bill 2.", "!bill 3.")
	f.has(poll(), "bill 130.", "!bill 129.")
	f.has(poll(), "!bill")

	broken := f.change(func(a *vault.Account) { a.Password = "wrong" })
	if _, next, err := NewSince(t.Context(), broken, filter, cursor); err == nil || next != cursor {
		t.Errorf("a failure gave %v, and the cursor %q", err, next)
	}
	f.has(filter.Describe(lang.English), `new mail in the folder "Work", with "bill" in its subject`)
}

func TestConnecting(t *testing.T) {
	f := newFixture(t)
	named := func(scheme, host, name string) string {
		return scheme + "://" + strings.Replace(host, "127.0.0.1", name, 1)
	}
	f.change(func(a *vault.Account) {
		a.IMAP, a.SMTP = named("imap", f.box.IMAP, mailtest.Host), named("smtp", f.box.Host, mailtest.Host)
	})
	f.run(args{Action: "send", To: "ann@work.example", Subject: "x", Body: "y"})
	if !f.box.Submitted()[0].Encrypted {
		t.Error("the mail went in the clear")
	}
	for _, server := range []string{named("imap", f.box.IMAP, "other.test"), named("imaps", f.box.TLS, "other.test")} {
		f.change(func(a *vault.Account) { a.IMAP = server })
		f.fails(args{Action: "folders"}, "certificate")
	}
	f.change(func(a *vault.Account) { a.Password = "not-the-Password" })
	f.fails(args{Action: "search"}, "refused the password", "`ohmo mail add`", "!not-the-Password")

	// This server offers no encryption, and then says no more.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	defer listener.Close()
	heard := make(chan string, 1)
	go func() {
		defer close(heard)
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "* OK [CAPABILITY IMAP4rev1] hello\r\n")
			all, _ := io.ReadAll(conn)
			heard <- string(all)
		}
	}()
	defer func(usual time.Duration) { signInTimeout = usual }(signInTimeout)
	signInTimeout = 200 * time.Millisecond
	f.change(func(a *vault.Account) { a.IMAP = named("imap", listener.Addr().String(), mailtest.Host) })
	f.fails(args{Action: "search"}, "no answer within")
	listener.Close()
	f.has(<-heard, "!"+mailtest.Password)
}

func TestServerURL(t *testing.T) {
	for written, want := range map[string]string{
		"Mail.example": "smtps://mail.example:465", "mail.example:587": "smtp://mail.example:587", "mail.example:1465": "smtps://mail.example:1465",
		"127.0.0.1:1025": "smtp://127.0.0.1:1025", "smtp://mail.example/": "smtp://mail.example:587", "imap://mail.example": "", "me@mail.example": "", "a b": "",
	} {
		if got, _ := ServerURL("smtp", written); got != want {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}
