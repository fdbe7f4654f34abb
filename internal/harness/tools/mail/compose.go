package mail

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	netmail "net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/mailtext"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	maxFileBytes  = 25 << 20
	maxRecipients = 100
	maxBodyBytes  = 200 << 10
	maxSubject    = 500
	maxReferences = 20
)

// outgoing is a mail to send or to keep as a draft. It holds its files' content, so that what was agreed to is what goes.
type outgoing struct {
	account       vault.Account
	to, cc, bcc   mailtext.Addresses
	subject, body string
	files         []file
	references    []string
	// answers is the message that it replies to, and replaces the draft that it makes needless.
	answers  *summary
	replaces *ref
}

type file struct {
	// shown is where it comes from.
	shown, name string
	data        []byte
}

func breaksLine(r rune) bool {
	return unicode.IsControl(r) && r != '\t' || unicode.In(r, unicode.Zl, unicode.Zp)
}

// parseAddresses reads a list as people write it.
func parseAddresses(field, written string) (list mailtext.Addresses, _ error) {
	if strings.ContainsFunc(written, breaksLine) {
		return nil, fmt.Errorf("invalid arguments: %q must be one line", field)
	}
	if written = strings.Trim(written, " ,;"); written == "" {
		return nil, nil
	}
	parsed, err := netmail.ParseAddressList(strings.NewReplacer(";", ",", "，", ",", "；", ",").Replace(written))
	for _, a := range parsed {
		list = append(list, *a)
	}
	if err != nil {
		return nil, fmt.Errorf(`invalid arguments: %q must be addresses such as ann@example.com or "Ann Lee" <ann@example.com>, with commas between them`, field)
	}
	return list, nil
}

// Address returns a bare address in the form that servers take. That is ASCII, so a domain that only
// looks like another is shown for what it is.
func Address(written string) (string, error) {
	local, domain, _ := strings.Cut(written, "@")
	domain, err := idna.Lookup.ToASCII(domain)
	parsed, parseErr := netmail.ParseAddress(local + "@" + domain)
	if err != nil || parseErr != nil || parsed.Address != local+"@"+domain || strings.ContainsFunc(local, func(r rune) bool { return r > '~' }) {
		return "", fmt.Errorf("%.100q is not an address that mail can be sent to", written)
	}
	return parsed.Address, nil
}

func newOutgoing(env tool.Env, account vault.Account, a args) (o *outgoing, err error) {
	o = &outgoing{account: account, subject: strings.TrimSpace(a.Subject), body: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(clip.Valid(a.Body))}
	if strings.ContainsFunc(o.subject, breaksLine) || len(o.subject) > maxSubject {
		return nil, fmt.Errorf(`invalid arguments: "subject" must be one line of up to %d bytes`, maxSubject)
	}
	var errs [3]error
	o.to, errs[0] = parseAddresses("to", a.To)
	o.cc, errs[1] = parseAddresses("cc", a.Cc)
	o.bcc, errs[2] = parseAddresses("bcc", a.Bcc)
	err = cmp.Or(errs[:]...)
	for _, path := range a.Files {
		if err == nil {
			err = o.attachFile(env, path)
		}
	}
	return o, err
}

func (o *outgoing) attachFile(env tool.Env, written string) error {
	path, err := env.Resolve(written)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; pack a folder into an archive first", written)
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := paths.Pin(content); err != nil {
		return err
	}
	return o.attach(path, filepath.Base(path), content)
}

func (o *outgoing) attach(shown, name string, content io.Reader) error {
	room := maxFileBytes
	for _, f := range o.files {
		room -= len(f.data)
	}
	data, err := io.ReadAll(io.LimitReader(content, int64(room)+1))
	if len(data) > room {
		return fmt.Errorf("a mail's files may have %d MB together", maxFileBytes>>20)
	}
	o.files = append(o.files, file{clip.Line(shown, 500), clip.Line(name, 200), data})
	return err
}

// replyTo fills in what the call has left to the original. Recipients that it names under "to" take the usual ones' place.
func (o *outgoing) replyTo(m summary, toAll bool) {
	isOwn := func(a netmail.Address) bool { return strings.EqualFold(a.Address, o.account.Name) }
	var others mailtext.Addresses
	if toAll {
		others = slices.DeleteFunc(slices.Concat(m.To, m.Cc), func(a netmail.Address) bool { return isOwn(a) || a.Address == "" })
	}
	switch {
	case len(o.to) > 0:
	case slices.ContainsFunc(m.From, isOwn):
		o.to = slices.Clone(m.To)
	case len(m.ReplyTo) > 0:
		o.to = slices.Clone(m.ReplyTo)
	default:
		o.to = slices.Clone(m.From)
	}
	o.cc, o.answers = append(others, o.cc...), &m
	o.subject = cmp.Or(o.subject, "Re: "+clip.Head(replyPrefixes.ReplaceAllString(m.Subject, ""), maxSubject))
	if o.references = m.References; m.ID != "" {
		o.references = append(slices.Clip(o.references), m.ID)
	}
	if extra := len(o.references) - maxReferences; extra > 0 {
		o.references = slices.Concat(o.references[:1], o.references[extra+1:])
	}
}

// forward adds a message as text, with its attachments, so that the prompt shows all that goes.
func (o *outgoing) forward(s *session, m summary) error {
	read, err := s.download(m, func(name string, content io.Reader) error { return o.attach(name, name, content) })
	if err != nil {
		return err
	}
	read.Bcc = nil
	o.subject = cmp.Or(o.subject, "Fwd: "+clip.Head(m.Subject, maxSubject))
	o.body = strings.TrimSpace(o.body + "\n\n---------- Forwarded message ----------\n" + read.String())
	return nil
}

// check puts the recipients in their one form, each once.
func (o *outgoing) check() error {
	seen := map[string]bool{}
	for _, list := range []*mailtext.Addresses{&o.to, &o.cc, &o.bcc} {
		var kept mailtext.Addresses
		for _, a := range *list {
			address, err := Address(a.Address)
			if err != nil && o.answers != nil {
				return errors.New(`one of the addresses cannot be sent to; give the recipients in "to"`) // The original's words are outside text.
			} else if err != nil {
				return err
			}
			if key := strings.ToLower(address); !seen[key] {
				kept, seen[key] = append(kept, netmail.Address{Name: clip.Line(strings.Map(asSpace, a.Name), 80), Address: address}), true
			}
		}
		*list = kept
	}
	if len(seen) > maxRecipients || len(o.body) > maxBodyBytes {
		return fmt.Errorf("a mail may have %d recipients, and %d KB of text", maxRecipients, maxBodyBytes>>10)
	}
	return nil
}

func asSpace(r rune) rune {
	if breaksLine(r) {
		return ' '
	}
	return r
}

func (o *outgoing) recipients() (addresses []string) {
	for _, a := range slices.Concat(o.to, o.cc, o.bcc) {
		addresses = append(addresses, a.Address)
	}
	return addresses
}

func (o *outgoing) sender() mailtext.Addresses {
	return mailtext.Addresses{{Name: o.account.Sender, Address: o.account.Name}}
}

// describe shows all of the mail. The body comes last, so that it cannot pass for a header.
func (o *outgoing) describe(l lang.Lang) string {
	lines := []string{l.T("From: %s", o.sender())}
	if len(o.to) > 0 {
		lines = append(lines, l.T("To: %s", o.to))
	}
	if len(o.cc) > 0 {
		lines = append(lines, l.T("Cc: %s", o.cc))
	}
	if len(o.bcc) > 0 {
		lines = append(lines, l.T("Bcc: %s", o.bcc))
	}
	lines = append(lines, l.T("Subject: %s", o.subject))
	for _, f := range o.files {
		lines = append(lines, l.T("File: %s (%s)", f.shown, mailtext.Size(int64(len(f.data)))))
	}
	if m := o.answers; m != nil && m.has(`\Answered`) {
		lines = append(lines, l.T("You have already replied to this message."))
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + o.body)
}

// hash covers the mail with its files' content.
func (o *outgoing) hash() string {
	values := []any{o.sender(), o.to, o.cc, o.bcc, o.subject, o.body, o.references}
	for _, f := range o.files {
		values = append(values, f.name, sha256.Sum256(f.data))
	}
	return accounts.Tag(32, values...)
}
