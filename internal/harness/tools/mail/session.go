package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// session is an IMAP connection that has signed in.
type session struct {
	*imapclient.Client
	account vault.Account
	// folders is nil until they have been listed.
	folders []folder
	// folder is the one that is open, and selected what the server said of it.
	folder   string
	selected *imap.SelectData
	writable bool
	// cannotSearch is set for a server that answers a search for text wrongly, or refuses it.
	cannotSearch bool
}

var netEase = []string{"163.com", "126.com", "yeah.net", "188.com"}

// withSession runs do on a new connection.
func withSession(ctx context.Context, account vault.Account, do func(*session) error) error {
	ctx, cancel := withTimeout(ctx)
	defer cancel()
	s := &session{account: account}
	if err := connect(ctx, account.IMAP, s.signIn); err != nil {
		return err
	}
	if err := do(s); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	s.Logout() // Its answer is not worth a wait.
	return nil
}

func (s *session) signIn(conn net.Conn, startTLS *tls.Config) (err error) {
	if startTLS == nil {
		s.Client = imapclient.New(conn, nil)
	} else if s.Client, err = imapclient.NewStartTLS(conn, &imapclient.Options{TLSConfig: startTLS}); err != nil {
		return fmt.Errorf("the connection could not be encrypted: %w", err)
	}
	if err := s.WaitGreeting(); err != nil {
		return err
	}
	err = s.Login(s.account.User, s.account.Password).Wait()
	if refusal, ok := errors.AsType[*imap.Error](err); ok && refusal.Code != imap.ResponseCodeUnavailable && refusal.Code != imap.ResponseCodeLimit {
		return accounts.PasswordError{Said: said(s.account, refusal.Text)}
	}
	if err != nil {
		return err
	}
	// QQ answers any search for text with the whole folder, and NetEase with nothing.
	s.cannotSearch = s.hostIn(netEase...) || s.hostIn("qq.com", "sina.com", "aliyun.com")
	// NetEase opens no folder for a program that has not named itself. Others are not asked, since
	// the library hangs up on an answer with an empty field.
	if s.hostIn(netEase...) || s.Caps().Has("X-CM-EXT-1") {
		if _, err := s.ID(&imap.IDData{Name: "ohmo", Version: version.Number, Vendor: "ohmo"}).Wait(); !isRefusal(err) {
			return err
		}
	}
	return nil
}

func (s *session) hostIn(domains ...string) bool {
	u, err := url.Parse(s.account.IMAP)
	return err == nil && slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(u.Hostname(), "."+domain) })
}

// isRefusal tells a server's "no" from a failure of the connection.
func isRefusal(err error) bool {
	_, is := errors.AsType[*imap.Error](err)
	return is
}

// open selects a folder by its exact name. Unless it is to be changed, the server itself then refuses changes.
func (s *session) open(name string, toChange bool) (err error) {
	if s.selected != nil && s.folder == name && (s.writable || !toChange) {
		return nil
	}
	s.folder, s.writable = name, toChange
	if s.selected, err = s.Select(name, &imap.SelectOptions{ReadOnly: !toChange}).Wait(); err != nil {
		s.selected = nil
		return fmt.Errorf("the folder %q cannot be opened: %w", name, err)
	}
	return nil
}

// ref is a message as the model names it: "INBOX/12.abcdef". The letters stand for the account
// and for the folder's numbering, so that an old id can never mean another message.
type ref struct {
	account   vault.Account
	folder    string
	uid       imap.UID
	numbering string
}

const tagLength = 4

var (
	errGone  = errors.New("that message is no longer there; search for it again")
	refParts = regexp.MustCompile(`^(.+)/(\d+)\.(\w{4})(\w{4})$`)
)

func (r ref) String() string {
	return fmt.Sprintf("%s/%d.%s%s", r.folder, r.uid, accounts.Tag(tagLength, r.account.Name), r.numbering)
}

func (s *session) refIn(folder string, validity uint32, uid imap.UID) ref {
	return ref{s.account, folder, uid, accounts.Tag(tagLength, validity)}
}

// ref names a message of the open folder.
func (s *session) ref(uid imap.UID) ref { return s.refIn(s.folder, s.selected.UIDValidity, uid) }

func parseRef(among []vault.Account, id string) (ref, error) {
	if parts := refParts.FindStringSubmatch(strings.Trim(id, `" `)); parts != nil {
		uid, err := strconv.ParseUint(parts[2], 10, 32)
		for _, account := range among {
			if err == nil && uid > 0 && accounts.Tag(tagLength, account.Name) == parts[3] {
				return ref{account, parts[1], imap.UID(uid), parts[4]}, nil
			}
		}
	}
	return ref{}, fmt.Errorf("invalid arguments: %.100q is not the id of a message; copy one from a search", id)
}

// openFor opens a message's folder.
func (s *session) openFor(r ref, toChange bool) error {
	err := s.open(r.folder, toChange)
	if err == nil && s.ref(r.uid).numbering != r.numbering {
		return errGone
	}
	return err
}
