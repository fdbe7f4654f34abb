//go:build unix

package main

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/caldavtest"
	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
)

func TestTheWizardTriesMailAndACalendar(t *testing.T) {
	t.Cleanup(daemon.StopAll)
	m, box, server := newMachine(t), mailtest.New(t), caldavtest.New(t)
	term := m.setenv("OPENAI_API_KEY=" + m.model.Key).onTerminal("config")
	term.answer("Which model service?", end+enter)
	term.answer("Which chat app?", end+enter)
	term.answer("Show replies", enter)
	term.answer("Show which tools", enter)
	term.answer("Connect your mail", down+enter)
	term.answer("Your mail address", box.Address+enter)
	term.answer("Your name", "Sam Ray"+enter)
	term.answer("Who keeps that account?", end+enter)
	term.answer("Its IMAP server", box.IMAP+enter)
	term.answer("Its SMTP server", box.Host+enter)
	term.answer("Your user name", enter)
	term.answer("The password for", "wrong"+enter)
	term.answer("What now?", enter)
	term.answer("The password for", mailtest.Password+enter)
	term.answer("Connect another account?", down+down+enter)
	term.answer("Where is the calendar?", end+up+enter)
	term.answer("The server's address", server.URL+enter)
	term.answer("Your user name", server.User+enter)
	term.answer("The password for", caldavtest.Password+enter)
	term.answer("Connect another account?", enter)
	term.finish(0, "refused the password", "calendars: Personal", "Saved.")
	m.expect("mail list", 0, box.Address, "imap://"+box.IMAP)
	m.expect("doctor", 0, "mail "+box.Address+": ok", "calendar "+server.User+" at 127.0.0.1: ok")
}
