package mailtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
)

// Sent is the name of the folder of sent mail. There are also Drafts and Bin.
const Sent = "Sent Messages"

// Mailbox is one user's mail.
type Mailbox struct {
	Address string
	// IMAP offers STARTTLS, and TLS speaks it from the start. Each is a host and a port.
	IMAP, TLS string
	*SMTP

	t   testing.TB
	dir string
}

var mailboxes atomic.Int64

// New returns an empty mailbox.
func New(t testing.TB) *Mailbox {
	t.Helper()
	dir, ports := dovecot.Use(t)
	m := &Mailbox{Address: fmt.Sprintf("me%d@home.example", mailboxes.Add(1)), t: t, dir: dir}
	m.IMAP, m.TLS, m.SMTP = fmt.Sprint("127.0.0.1:", ports[0]), fmt.Sprint("127.0.0.1:", ports[1]), newSMTP(t, m.Address)
	return m
}

// Account is the mailbox as the vault holds it.
func (m *Mailbox) Account() vault.Account {
	return vault.Account{Kind: vault.Mail, Name: m.Address, User: m.Address, Password: Password, IMAP: "imap://" + m.IMAP, SMTP: "smtp://" + m.Host}
}

// Arguments are those of the command that sets the account up.
func (m *Mailbox) Arguments() []string {
	return []string{"mail", "add", m.Address, "--imap", m.IMAP, "--smtp", m.Host}
}

// Log is what Dovecot has logged, for all mailboxes.
func (m *Mailbox) Log() string {
	log, _ := os.ReadFile(filepath.Join(m.dir, "log")) // Without it, there is nothing.
	return string(log)
}

func (m *Mailbox) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err, "\n", m.Log())
	}
}

// Use acts as the user's own mail program.
func (m *Mailbox) Use(do func(*imapclient.Client) error) {
	m.t.Helper()
	client, err := imapclient.DialInsecure(m.IMAP, nil)
	m.must(err)
	defer client.Close()
	m.must(client.Login(m.Address, Password).Wait())
	m.must(do(client))
}

// Deliver puts a message, whose lines may end in "\n", in the inbox.
func (m *Mailbox) Deliver(message string, flags ...imap.Flag) {
	m.t.Helper()
	m.Put("INBOX", time.Now(), flags, message)
}

// Put adds messages to a folder, which it makes if need be.
func (m *Mailbox) Put(folder string, arrived time.Time, flags []imap.Flag, messages ...string) {
	m.t.Helper()
	m.Use(func(client *imapclient.Client) error {
		_ = client.Create(folder, nil).Wait() // It may exist.
		for _, message := range messages {
			message = strings.ReplaceAll(strings.ReplaceAll(message, "\r\n", "\n"), "\n", "\r\n")
			upload := client.Append(folder, int64(len(message)), &imap.AppendOptions{Flags: flags, Time: arrived})
			_, _ = upload.Write([]byte(message)) // A failure also fails the command.
			_ = upload.Close()
			if _, err := upload.Wait(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Fill writes n messages straight into the inbox of a mailbox that has not been used yet.
func (m *Mailbox) Fill(n int, message func(i int) string) {
	m.t.Helper()
	home := filepath.Join(m.dir, "mail", m.Address)
	for _, part := range []string{"cur", "new", "tmp"} {
		m.must(os.MkdirAll(filepath.Join(home, "Maildir", part), 0o700))
	}
	for i := range n {
		m.must(os.WriteFile(filepath.Join(home, "Maildir", "cur", fmt.Sprintf("%d.M1P1.test:2,", 1_700_000_000+i)), []byte(message(i)), 0o600))
	}
	m.must(daemon.HandOver(home))
}

// Message is one that is stored.
type Message struct {
	Source string
	// Flags are sorted, and have spaces between them.
	Flags string
}

// In returns a folder's messages.
func (m *Mailbox) In(folder string) (all []Message) {
	m.t.Helper()
	m.Use(func(client *imapclient.Client) error {
		selected, err := client.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
		if err != nil || selected.NumMessages == 0 {
			return err
		}
		found, err := client.Fetch(imap.SeqSet{{Start: 1}}, &imap.FetchOptions{Flags: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}}}).Collect()
		for _, one := range found {
			var flags []string
			for _, flag := range one.Flags {
				if flag != `\Recent` {
					flags = append(flags, string(flag))
				}
			}
			slices.Sort(flags)
			all = append(all, Message{string(one.BodySection[0].Bytes), strings.Join(flags, " ")})
		}
		return err
	})
	return all
}
