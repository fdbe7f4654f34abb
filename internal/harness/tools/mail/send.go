package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// submitPending marks the copy of a mail that the server has not yet been heard to accept (RFC 5550).
const submitPending imap.Flag = "$SubmitPending"

// prepareWriting prepares a send, a reply, a forward or a draft.
func (t *Tool) prepareWriting(ctx context.Context, env tool.Env, chosen []vault.Account, a args) (tool.Action, error) {
	o, err := t.compose(ctx, env, chosen, a)
	if err != nil {
		return tool.Action{}, err
	}
	l := lang.From(ctx)
	if a.Action == "draft" {
		return tool.Action{Summary: l.T("Saving a draft"), Own: true, Run: func(ctx context.Context) (string, error) {
			return t.saveDraft(ctx, o, o.messageID(t.user, env.Call))
		}}, nil
	}
	if len(o.recipients()) == 0 {
		return tool.Action{}, errors.New(`the mail has no recipient; give one in "to"`)
	}
	done := &receipt{SentTo: o.recipients()}
	return tool.Action{
		Summary: l.T("Sending a mail to %s", clip.Line(strings.Join(done.SentTo, ", "), 60)), Own: true,
		Heading: l.T("Send this mail?"), Proposal: o.describe(l), Hash: o.hash(), Receipt: done,
		Run: func(ctx context.Context) (string, error) {
			text, err := t.send(ctx, o, o.messageID(t.user, env.Call))
			if err != nil && !errors.Is(err, errUnconfirmed) {
				done.SentTo, err = nil, fmt.Errorf("nothing was sent: %w", err)
			}
			return text, err
		},
	}, nil
}

func (t *Tool) compose(ctx context.Context, env tool.Env, chosen []vault.Account, a args) (*outgoing, error) {
	var original, replaced ref
	var err error
	if a.ID != "" {
		if original, err = parseRef(chosen, a.ID); err != nil {
			return nil, err
		}
		chosen = []vault.Account{original.account}
	}
	if a.Replaces != "" {
		if replaced, err = parseRef(chosen, a.Replaces); err != nil {
			return nil, err
		}
	}
	account, err := t.user.One(vault.Mail, cmp.Or(original.account.Name, replaced.account.Name, a.Account))
	if err != nil {
		return nil, err
	}
	o, err := newOutgoing(env, account, a)
	if err != nil {
		return nil, err
	}
	if a.Replaces != "" {
		o.replaces = &replaced
	}
	if a.ID != "" {
		err = t.use(ctx, account, func(s *session) error {
			m, err := s.summary(original)
			switch {
			case err != nil:
				return err
			case a.Action == "forward":
				return o.forward(s, m)
			}
			o.replyTo(m, a.All)
			return nil
		})
	}
	if t.redact != nil { // The prompt masks them too, and must show what goes.
		o.subject, o.body = t.redact(o.subject), t.redact(o.body)
		for i, f := range o.files {
			o.files[i].data = []byte(t.redact(string(f.data)))
		}
	}
	return o, cmp.Or(err, o.check())
}

func connectSMTP(ctx context.Context, account vault.Account) (client *smtp.Client, _ error) {
	err := connect(ctx, account.SMTP, func(conn net.Conn, startTLS *tls.Config) (err error) {
		if startTLS == nil {
			client = smtp.NewClient(conn)
		} else if client, err = smtp.NewClientStartTLS(conn, startTLS); err != nil {
			return fmt.Errorf("the connection could not be encrypted: %w", err)
		}
		if err := client.Hello("localhost"); err != nil {
			return err
		}
		method := sasl.NewPlainClient("", account.User, account.Password)
		if !client.SupportsAuth(sasl.Plain) && client.SupportsAuth(sasl.Login) {
			method = sasl.NewLoginClient(account.User, account.Password)
		}
		err = client.Auth(method)
		if refusal, ok := errors.AsType[*smtp.SMTPError](err); ok && refusal.Code >= 530 {
			return accounts.PasswordError{Said: said(account, refusal.Message)}
		}
		return err
	})
	return client, err
}

var errUnconfirmed = errors.New("the connection broke before the server had confirmed the mail, so it may or may not have gone. Do not send it again; tell the user")

// send stores the user's copy before it submits the mail, and marks it until the server has accepted
// it. So after a crash at any point, the folder of sent mail says whether it went, or may have.
func (t *Tool) send(ctx context.Context, o *outgoing, id string) (text string, _ error) {
	bcc, message, err := o.encode(id, time.Now().In(t.user.Location()))
	if err != nil {
		return "", err
	}
	unconfirmed := false
	err = withSession(ctx, o.account, func(s *session) error {
		ctx, cancel := withTimeout(ctx)
		defer cancel()
		target, err := s.find(string(sent))
		if err != nil {
			return err
		}
		if !target.missing {
			if earlier, err := s.copiesOf(target, id); err != nil {
				return err
			} else if len(earlier) > 0 {
				text = "This call has run before, so the mail was not sent again: " + earlier[0].label() + earlier[0].states()
				return nil
			}
		}
		client, err := connectSMTP(ctx, o.account)
		if err == nil {
			err = address(client, o, len(message))
		}
		if err != nil {
			return err
		}
		if err := s.store(target, []imap.Flag{imap.FlagSeen, submitPending}, bcc, message); err != nil {
			return fmt.Errorf("no copy could be kept in %s: %w", target.name, err)
		}
		if err = submit(client, message); errors.Is(err, errUnconfirmed) {
			unconfirmed = true
			return nil
		} else if err != nil {
			return errors.Join(err, s.removeCopies(target, id))
		}
		text = "Sent to " + strings.Join(o.recipients(), ", ") + ". Its Message-ID is <" + id + ">."
		if err := errors.Join(s.confirm(target, id), s.markAnswered(o), s.removeDraft(o)); err != nil {
			text += " It went, but the mailbox could not be brought up to date: " + err.Error()
		}
		return nil
	})
	if unconfirmed {
		return "", errUnconfirmed
	}
	return text, t.user.Explain(o.account, err)
}

// address names the sender and every recipient. If one is refused, nobody gets the mail.
func address(client *smtp.Client, o *outgoing, size int) error {
	if err := client.Mail(o.account.Name, &smtp.MailOptions{Size: int64(size)}); err != nil {
		return err
	}
	for _, recipient := range o.recipients() {
		if err := client.Rcpt(recipient, nil); err != nil {
			return fmt.Errorf("the server refused %s: %w", recipient, err)
		}
	}
	return nil
}

func submit(client *smtp.Client, message []byte) error {
	data, err := client.Data()
	if err == nil {
		_, err = data.Write(message)
	}
	if err != nil {
		return err // No server takes a message without the end that Close writes.
	}
	err = data.Close()
	if _, refused := errors.AsType[*smtp.SMTPError](err); err != nil && !refused {
		return errUnconfirmed
	}
	return err
}

// store adds a message to a folder. Its flags after the first are left out where the server takes no such.
func (s *session) store(target folder, flags []imap.Flag, header, message []byte) error {
	if err := s.ensure(target); err != nil {
		return err
	}
	upload := s.Append(target.name, int64(len(header)+len(message)), &imap.AppendOptions{Flags: flags})
	// A failure to write also fails the command.
	_, _ = upload.Write(header)
	_, _ = upload.Write(message)
	_ = upload.Close()
	_, err := upload.Wait()
	if isRefusal(err) && len(flags) > 1 {
		target.missing = false
		return s.store(target, flags[:1], header, message)
	}
	return err
}

// copiesOf returns those of a folder's latest messages that have a Message-ID, the first to come first.
// It asks for no search, which some servers cannot do, and others only after a delay.
func (s *session) copiesOf(f folder, id string) ([]summary, error) {
	s.selected = nil // Opening it again shows what has been added.
	if err := s.open(f.name, true); err != nil {
		return nil, err
	}
	uids, err := s.latest(batchSize)
	if err != nil {
		return nil, err
	}
	found, err := s.summaries(uids, 0)
	return slices.DeleteFunc(found, func(m summary) bool { return m.ID != id }), err
}

func (s *session) removeCopies(f folder, id string) error {
	copies, err := s.copiesOf(f, id)
	for _, m := range copies {
		err = errors.Join(err, s.remove(imap.UIDSetNum(m.uid)))
	}
	return err
}

// confirm takes the mark off our copy, or removes it if the server has kept one of its own.
func (s *session) confirm(f folder, id string) error {
	copies, err := s.copiesOf(f, id)
	switch {
	case len(copies) > 1:
		return s.remove(imap.UIDSetNum(copies[0].uid))
	case len(copies) == 1 && copies[0].has(submitPending):
		return s.setFlag(imap.UIDSetNum(copies[0].uid), submitPending, false)
	}
	return err
}

func (s *session) markAnswered(o *outgoing) error {
	if o.answers == nil {
		return nil
	}
	if err := s.openFor(o.answers.ref, true); err != nil {
		return err
	}
	return s.setFlag(imap.UIDSetNum(o.answers.uid), imap.FlagAnswered, true)
}

// removeDraft removes only a draft that this tool wrote. One that the user has edited has another id.
func (s *session) removeDraft(o *outgoing) error {
	if o.replaces == nil {
		return nil
	}
	m, err := s.summary(*o.replaces)
	if err == nil && (!m.has(imap.FlagDraft) || !strings.Contains(m.ID, ownSuffix)) {
		err = errors.New("it is not one that you wrote")
	}
	if err == nil {
		err = s.openFor(m.ref, true)
	}
	if err != nil {
		return fmt.Errorf("the earlier draft was left alone: %w", err)
	}
	return s.remove(imap.UIDSetNum(m.uid))
}

func (t *Tool) saveDraft(ctx context.Context, o *outgoing, id string) (text string, _ error) {
	bcc, message, err := o.encode(id, time.Now().In(t.user.Location()))
	if err != nil {
		return "", err
	}
	err = t.use(ctx, o.account, func(s *session) error {
		target, err := s.find(string(drafts))
		if err == nil {
			err = s.store(target, []imap.Flag{imap.FlagDraft, imap.FlagSeen}, bcc, message)
		}
		if err != nil {
			return err
		}
		text = "Saved in " + target.name + ", and not sent."
		copies, err := s.copiesOf(target, id)
		if len(copies) > 0 {
			text += " It has the " + copies[0].label() + "."
		}
		if err = errors.Join(err, s.removeDraft(o)); err != nil {
			text += " But " + err.Error() + "."
		}
		return nil
	})
	return text, err
}
