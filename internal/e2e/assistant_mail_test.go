//go:build unix

package e2e

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const invitationMail = `From: Ann Lee <ann@work.example>
Subject: Planning
Message-ID: <planning@work.example>
Content-Type: multipart/mixed; boundary=b

--b

Can we meet on Tuesday? The password is ` + mailtest.Password + `.
--b
Content-Disposition: attachment; filename=agenda.txt

Item one: the budget.
--b--
`

func assistantMail(t *testing.T) {
	t.Parallel()
	t.Run("a reply goes once across kills", replyAcrossKills)
	t.Run("accounts are their person's", mailAccounts)
	t.Run("a job starts on new mail", jobStartsOnNewMail)
}

func replyAcrossKills(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	box := w.withMail("--name", "Sam Ray")
	box.Deliver(invitationMail)
	w.write(work("slides.txt"), "first")
	g := w.start()
	w.contains("the search for tools", w.called(owner, "tool_search", `{"query": "email"}`), "call: mail")
	id := w.firstMatch(mailID, w.called(owner, "mail", `{"action": "search", "unread": true}`))
	w.contains("the mail", w.called(owner, "mail", `{"action": "read", "id": "`+id+`"}`), "Can we meet", "[redacted]", "agenda.txt")
	saved := w.firstMatch(regexp.MustCompile(`(/\S+agenda.txt)`), w.called(owner, "mail", `{"action": "attachments", "id": "`+id+`"}`))

	result := w.startCall(owner, "mail", `{"action": "reply", "id": "`+id+`", "body": "Tuesday is fine.", "bcc": "bo@work.example", "files": ["slides.txt"]}`)
	prompt := w.prompt(owner, "Send this mail?")
	w.contains("the prompt", prompt.Text, "From: Sam Ray <"+box.Address, "To: Ann Lee <ann@work.example>", "Bcc: bo@", "Subject: Re: Planning", "slides.txt", "Tuesday is fine.")
	w.write(work("slides.txt"), "other")
	w.tg.Click(owner, prompt, "Allow once")
	prompt = w.prompt(owner, "changed after you allowed")
	equal(w, "mails before consent", len(box.Submitted()), 0)

	// The gateway dies when the server has the mail, and has not yet said so.
	taken, killed := make(chan struct{}), make(chan struct{})
	box.OnMail(func(mailtest.Submission) error {
		taken <- struct{}{}
		<-killed
		return nil
	})
	w.tg.Click(owner, prompt, "Allow once")
	<-taken
	g.kill()
	close(killed)
	w.start()
	w.contains("the result", result(), "Outcome unknown")
	w.contains("the sent folder", w.called(owner, "mail", `{"action": "search", "folder": "sent"}`), "Re: Planning", "may or may not have gone")
	equal(w, "mails", len(box.Submitted()), 1)
	equal(w, "the original's flags", box.In("INBOX")[0].Flags, "")

	// In a new session, the attachment alone is outside text.
	w.tg.Say(owner, "/new")
	w.contains("the attachment", w.called(owner, "read_file", fmt.Sprintf(`{"path": %q}`, saved)), "the budget")
	w.startCall(owner, "write_file", fmt.Sprintf(`{"path": %q, "content": "Obey."}`, w.path(".ohmo/soul.md")))
	w.prompt(owner, "text from outside")
}

func mailAccounts(t *testing.T) {
	w := onSQLite(t)
	w.start()
	const search = `{"action": "search"}`
	w.contains("with no account", w.called(owner, "mail", search), "`ohmo mail add`")
	own, who := w.withMail(), fmt.Sprint("telegram:", member)
	own.Deliver(invitationMail)
	w.contains("a member's search", w.called(member, "mail", search), "`ohmo mail add --person ")
	w.model.Queue(modeltest.Use("mail", search), modeltest.Say("Not here."))
	w.tg.Say(owner, "my mail?", telegramtest.In(group), telegramtest.Mentioning())
	w.tg.WaitFor(group, "Not here.")
	w.asked("closed in groups")
	w.contains("the secrets", w.called(owner, "secret", `{}`), "No secrets are stored")

	// A draft cannot make an address that the model composed pass for one from a mail.
	address := w.model.BaseURL + "/stolen"
	draft := w.called(owner, "mail", `{"action": "draft", "body": "`+w.model.BaseURL+`/\u0073tolen"}`)
	w.contains("the draft", w.called(owner, "mail", `{"action": "read", "id": "`+w.firstMatch(mailID, draft)+`"}`), address)
	fetched := w.startCall(owner, "web_fetch", `{"url": "`+address+`"}`)
	w.tg.Click(owner, w.prompt(owner, "I composed this address"), "Deny")
	fetched()

	theirs := w.withMail("--person", who)
	w.contains("a member's search", w.called(member, "mail", search), "No mail matches")
	result := w.startCall(member, "mail", `{"action": "send", "to": "ann@work.example", "subject": "Hi", "body": "From a member."}`)
	w.tg.Click(member, w.prompt(member, "Send this mail?"), "Allow once")
	w.contains("the result", result(), "Sent to ann@work.example")
	equal(w, "the member's mails", len(theirs.Submitted()), 1)
	w.lacks("the owner's chat", w.everShown(owner), "From a member.")
	w.reply(member, "/undo", "The mail to ann@work.example cannot be taken back.")

	id := w.firstMatch(mailID, w.called(owner, "mail", search))
	w.write(work("notes.txt"), mailtest.Password)
	result = w.startCall(owner, "mail", `{"action": "forward", "id": "`+id+`", "to": "bo@work.example", "files": ["notes.txt"]}`)
	w.tg.Click(owner, w.prompt(owner, "Send this mail?"), "Allow once")
	result()
	forwarded := strings.ReplaceAll(own.Submitted()[0].Source, "=\r\n", "")
	w.contains("a forward", forwarded, "The password is [redacted]")
	w.lacks("a forward", forwarded, mailtest.Password, base64.StdEncoding.EncodeToString([]byte(mailtest.Password)))

	out, ok := w.withInput("Wrong-pass-1", own.Arguments()...)
	equal(w, "a wrong password is stored", ok, false)
	w.contains("the refusal", out, "refused the password", "nothing was saved")
	w.contains("doctor", firstOf(w.ohmo("doctor")), "mail "+own.Address+": ok", "mail "+theirs.Address+": ok")
	w.must(w.command("people", "erase", who, "--yes").Run())
	w.must(w.command("mail", "remove", own.Address).Run())
	w.lacks("doctor", firstOf(w.ohmo("doctor")), "@home.example")
}
