package mailtest

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// SMTP stands in for a provider's server. It takes mail only from its user, once they have signed in,
// and refuses recipients whose name is "nobody".
type SMTP struct {
	// Host has its port too.
	Host string

	user string
	mu   sync.Mutex
	sent []Submission
	hook func(Submission) error
}

// Submission is a mail that the server has taken.
type Submission struct {
	To        []string
	Source    string
	Encrypted bool
}

func newSMTP(t testing.TB, user string) *SMTP {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &SMTP{Host: listener.Addr().String(), user: user}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &submitter{server: s, conn: conn}, nil }))
	server.AllowInsecureAuth, server.MaxMessageBytes, server.MaxLineLength = true, 36<<20, 1000
	server.TLSConfig, server.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
	t.Cleanup(func() { _, _ = listener.Close(), server.Close() })
	return s
}

// Submitted returns the mail that has gone out.
func (s *SMTP) Submitted() []Submission {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

// OnMail has hook run when a whole mail has come, before the client is answered. An [smtp.SMTPError]
// from it refuses the mail. With any other error the mail goes, and the connection breaks.
func (s *SMTP) OnMail(hook func(Submission) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

type submitter struct {
	server   *SMTP
	conn     *smtp.Conn
	signedIn bool
	to       []string
}

func (*submitter) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *submitter) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == s.server.user && password == Password; !s.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *submitter) Mail(from string, _ *smtp.MailOptions) error {
	if !s.signedIn || from != s.server.user {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *submitter) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody@") {
		return &smtp.SMTPError{Code: 550, Message: "No such user"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *submitter) Data(r io.Reader) error {
	source, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	_, encrypted := s.conn.TLSConnectionState()
	taken := Submission{s.to, string(source), encrypted}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.server.hook != nil {
		err = s.server.hook(taken)
	}
	if _, refused := errors.AsType[*smtp.SMTPError](err); refused {
		return err
	}
	if s.server.sent = append(s.server.sent, taken); err != nil {
		return s.conn.Conn().Close()
	}
	return nil
}

func (s *submitter) Reset() { s.to = nil }

func (*submitter) Logout() error { return nil }
