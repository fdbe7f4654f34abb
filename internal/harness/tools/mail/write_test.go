package mail

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-smtp"

	"github.com/ohmo-dev/ohmo/internal/files/mailtext"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
)

func (f *fixture) lastSent() (mailtest.Submission, *mailtext.Message) {
	f.Helper()
	all := f.box.Submitted()
	read, err := mailtext.Read(strings.NewReader(all[len(all)-1].Source))
	f.must(err)
	return all[len(all)-1], read
}

func TestWhatIsShownIsWhatIsSentOnce(t *testing.T) {
	f := newFixture(t)
	write := func(content string) { f.must(os.WriteFile(filepath.Join(f.dir, "报告.txt"), []byte(content), 0o600)) }
	body := "你好\n.\nBcc: x@evil.example\n" + strings.Repeat("long ", 400) + "end"
	a := args{Action: "send", To: `"Lee, Ann" <ann@work.example>; bo@bücher.example`, Cc: "ANN@work.example", Bcc: "cy@work.example", Subject: "=?utf-8?q?other?=", Body: body, Files: []string{"报告.txt"}}
	write("one")
	before := f.action(a)
	write("two")
	action := f.action(a)
	write("six")
	if action.Hash == before.Hash || action.Proposal != before.Proposal || !action.Own {
		t.Error("the hash does not follow the file's content")
	}
	f.has(action.Proposal, "From: "+f.box.Address, "To: \"Lee, Ann\" <ann@work.example>, bo@xn--bcher-kva.example\nBcc: cy@work.example\nSubject: =?utf-8?q?other?=", "报告.txt (3 B)\n\n"+body)
	for _, want := range []string{"Sent to", "not sent again"} {
		text, err := action.Run(t.Context())
		f.must(err)
		f.has(text, want)
	}
	sent, read := f.lastSent()
	f.has(fmt.Sprint(len(f.box.Submitted()), sent.To), "1 [ann@work.example bo@xn--bcher-kva.example cy@work.example]")
	f.has(read.String(), "Subject: =?utf-8?q?other?=", "Attachment 1: 报告.txt", body, "!cy@")
	f.has(sent.Source, "dHdv")
	kept := f.box.In(mailtest.Sent)
	f.has(fmt.Sprint(len(kept), kept[0].Flags, "|", kept[0].Source), `1\Seen|Bcc: <cy@work.example>`)
}

func TestALineBreakAddsNoHeader(t *testing.T) {
	f := newFixture(t)
	for _, end := range []string{"\n", "\r", "\r\n", "\u0085", "\u2028", "\x00"} {
		bad := end + "Bcc: x@evil.example"
		f.fails(args{Action: "send", To: "a@work.example", Subject: "hi" + bad, Body: "x"}, `"subject" must be one line`)
		f.fails(args{Action: "send", To: "a@work.example" + bad, Subject: "hi", Body: "x"}, `"to" must be one line`)
	}
	f.box.Deliver("From: =?utf-8?q?A=0D=0ABcc:_x@evil.example?= <a@work.example>\nSubject: =?utf-8?q?Trick=0D=0ABcc:_x@evil.example?=\n\n")
	f.run(args{Action: "reply", ID: f.idOf("Trick"), Body: "x", Cc: "=?utf-8?q?B=0D=0ABcc=3A_y?= <b@work.example>"})
	sent, _ := f.lastSent()
	f.has(fmt.Sprint(sent.To, sent.Source), "[a@work.example b@work.example]", "!\nBcc")
}

func TestRepliesForwardsAndDrafts(t *testing.T) {
	f := newFixture(t)
	f.box.Deliver(letter("RE: Plan", "Reply-To: list@work.example\nTo: "+f.box.Address+", bo@work.example\nReferences: <0@a>\n"+withFiles))
	f.box.Put("Drafts", monday, []imap.Flag{imap.FlagDraft}, letter("The user's own", "\n"))
	id := f.idOf("Plan")
	draft := f.action(args{Action: "draft", ID: id, Body: "First try."})
	text, err := draft.Run(t.Context())
	if err != nil || draft.Proposal != "" || len(f.box.Submitted()) > 0 {
		t.Fatalf("a draft asks or is sent: %v", err)
	}
	f.has(f.box.In("Drafts")[1].Source, "First try.")

	reply := args{Action: "reply", ID: id, Body: "Fine.", All: true, Replaces: idInText.FindStringSubmatch(text)[1]}
	f.has(f.action(reply).Proposal, "To: list@work.example\nCc: bo@work.example\nSubject: Re: Plan\n\nFine.")
	f.has(f.run(reply), "Sent to", "!could not")
	_, read := f.lastSent()
	f.has(fmt.Sprint(read.References, f.box.In(inbox)[0].Flags), "[0@a ", `@work.example]\Answered`, `!\Seen`)
	f.has(f.action(reply).Proposal, "already replied")

	forward := args{Action: "forward", ID: id, To: "cy@work.example", Body: "FYI", Replaces: f.idOf("The user's own")}
	f.has(f.action(forward).Proposal, "Subject: Fwd: RE: Plan", "File: AGENTS.md", "FYI", "See these.")
	f.has(f.run(forward), "left alone")
	if _, read = f.lastSent(); len(read.Attachments) != 2 {
		t.Errorf("the forward has %v", read.Attachments)
	}
	f.counts(map[string]int{"Drafts": 1, mailtest.Sent: 2})
}

func TestTheSentFolderSaysWhetherAMailWent(t *testing.T) {
	f := newFixture(t)
	a := args{Action: "send", To: "ann@work.example", Subject: "x", Body: "y"}
	f.fails(args{Action: "send", To: "ann@work.example, nobody@work.example", Subject: "x", Body: "y"}, "nothing was sent", "refused nobody@")
	f.box.OnMail(func(mailtest.Submission) error { return &smtp.SMTPError{Code: 554, Message: "Looks like spam"} })
	f.fails(a, "nothing was sent", "Looks like spam")
	f.counts(map[string]int{mailtest.Sent: 0})

	// Some providers keep a copy of their own.
	f.box.OnMail(func(s mailtest.Submission) error {
		f.box.Put(mailtest.Sent, monday, nil, s.Source)
		return nil
	})
	f.run(a)
	f.counts(map[string]int{mailtest.Sent: 1})
	f.has(f.run(args{Action: "search", Folder: "sent"}), "!interrupted")

	f.box.OnMail(func(mailtest.Submission) error { return io.ErrClosedPipe })
	f.fails(a, "may or may not have gone", "!nothing was sent")
	f.has(f.run(args{Action: "search", Folder: "sent"}), "its sending was interrupted")
	if n := len(f.box.Submitted()); n != 2 {
		t.Errorf("%d mails went, want 2", n)
	}
}

func TestFilingAsksOnlyWhereItCouldHideMail(t *testing.T) {
	f := newFixture(t)
	f.box.Deliver(letter("Known", "\n"), imap.FlagSeen)
	f.box.Deliver(letter("Alert", "\n"))
	known, alert := f.idOf("Known"), f.idOf("Alert")
	for _, c := range []struct {
		a    args
		asks bool
	}{
		{args{Action: "move", ID: known, Folder: "archive"}, false},
		{args{Action: "flag", ID: alert, Mark: "flagged"}, false},
		{args{Action: "flag", ID: known, Mark: "unread"}, false},
		{args{Action: "flag", ID: alert, Mark: "read"}, true},
		{args{Action: "move", IDs: []string{known, alert}, Folder: "archive"}, true},
		{args{Action: "move", ID: known, Folder: "Bin"}, true},
		{args{Action: "move", ID: known, Folder: "spam"}, true},
	} {
		if got := f.action(c.a).Proposal; (got != "") != c.asks {
			t.Errorf("%+v proposes %q", c.a, got)
		}
	}

	var receipts []json.RawMessage
	file := func(a args) {
		action := f.action(a)
		_, err := action.Run(t.Context())
		f.must(err)
		receipt, _ := json.Marshal(action.Receipt)
		receipts = append(receipts, receipt)
	}
	file(args{Action: "move", IDs: []string{alert, known}, Folder: "archive", Mark: "read"})
	file(args{Action: "move", ID: f.idOf("Alert"), Folder: "trash"})
	f.counts(map[string]int{inbox: 0, "Archive": 1, "Bin": 1})
	reversal := f.tool.Reverse(t.Context(), receipts)
	f.has(fmt.Sprint(reversal.Does, reversal.Leaves), "Known", "Alert] []")
	f.must(reversal.Run(t.Context()))
	f.counts(map[string]int{inbox: 2, "Archive": 0, "Bin": 0})
	f.has(f.run(args{Action: "search", Unread: true}), "Alert", "!Known")
}
