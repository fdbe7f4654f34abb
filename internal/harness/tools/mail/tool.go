// Package mail is the tool that works on a person's mail, over IMAP and SMTP. Each call makes its
// own connections, so nothing runs between calls.
package mail

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed mail.md
var doc string

type args struct {
	Action  string   `json:"action" jsonschema:"search, read, thread, attachments, send, reply, forward, draft, move, flag or folders"`
	Account string   `json:"account,omitempty" jsonschema:"its address, if the user has several"`
	ID      string   `json:"id,omitempty"`
	IDs     []string `json:"ids,omitempty"`
	Folder  string   `json:"folder,omitempty"`
	From    string   `json:"from,omitempty"`
	To      string   `json:"to,omitempty" jsonschema:"addresses with commas between them; in a search, part of one"`
	Subject string   `json:"subject,omitempty"`
	Text    string   `json:"text,omitempty" jsonschema:"words to find anywhere in a message"`
	Since   string   `json:"since,omitempty" jsonschema:"the first day, as 2027-01-31"`
	Before  string   `json:"before,omitempty" jsonschema:"the day after the last"`
	Unread  bool     `json:"unread,omitempty"`
	Flagged bool     `json:"flagged,omitempty"`
	Limit   int      `json:"limit,omitempty" jsonschema:"1 to 50; default 20"`
	Offset  int      `json:"offset,omitempty"`

	Cc       string   `json:"cc,omitempty"`
	Bcc      string   `json:"bcc,omitempty"`
	Body     string   `json:"body,omitempty"`
	Files    []string `json:"files,omitempty" jsonschema:"paths to attach"`
	All      bool     `json:"all,omitempty" jsonschema:"reply to everyone"`
	Replaces string   `json:"replaces,omitempty" jsonschema:"the id of your earlier draft"`
	Mark     string   `json:"mark,omitempty" jsonschema:"read, unread, flagged or unflagged"`
}

var fields = map[string]string{
	"folders":     "account",
	"search":      "account folder from to subject text since before unread flagged limit offset",
	"read":        "id! offset account",
	"thread":      "id! account",
	"attachments": "id! account",
	"send":        "to! subject! body cc bcc files account replaces",
	"reply":       "id! body! all to cc bcc subject files account replaces",
	"forward":     "id! to! body cc bcc subject files account replaces",
	"draft":       "id all to cc bcc subject body files account replaces",
	"move":        "ids id folder! mark account",
	"flag":        "ids id mark! account",
}

// Tool is the mail tool for one user.
type Tool struct {
	tool.Tool
	user accounts.User
	// dir takes attachments, and checkGrowth, if set, may refuse them.
	dir         string
	checkGrowth func(path string, bytes int64) error
	// redact, if set, removes secrets from what is sent.
	redact func(string) string
}

// New returns the tool, which saves attachments in dir. The agent must be given to [Tool.Equip].
func New(user accounts.User, dir string) *Tool {
	t := &Tool{user: user, dir: dir}
	t.Tool = tool.New(string(vault.Mail), doc, t.prepare)
	return t
}

func (t *Tool) prepare(ctx context.Context, env tool.Env, a args) (tool.Action, error) {
	chosen, err := t.user.Find(vault.Mail, a.Account)
	if err == nil {
		err = accounts.CheckFields(a, a.Action, fields)
	}
	if err != nil {
		return tool.Action{}, err
	}
	l := lang.From(ctx)
	reading := func(summary string, run func(context.Context) (string, error)) tool.Action {
		return tool.Action{Summary: summary, ReadOnly: true, Outside: true, Run: run}
	}
	onMessage := func(summary string, run func(*session, ref) (string, error)) (tool.Action, error) {
		r, err := parseRef(chosen, a.ID)
		return reading(summary, func(ctx context.Context) (text string, _ error) {
			err := t.use(ctx, r.account, func(s *session) (err error) {
				text, err = run(s, r)
				return err
			})
			return text, err
		}), err
	}
	switch a.Action {
	case "folders":
		return reading(l.T("Listing mail folders"), func(ctx context.Context) (string, error) { return t.listFolders(ctx, chosen) }), nil
	case "search":
		q, err := newQuery(a, t.user.Location())
		return reading(l.T("Searching mail"), func(ctx context.Context) (string, error) { return t.search(ctx, chosen, q) }), err
	case "read":
		return onMessage(l.T("Reading a mail"), func(s *session, r ref) (string, error) { return s.show(r, a.Offset, t.user.Location()) })
	case "thread":
		return onMessage(l.T("Reading a mail"), func(s *session, r ref) (string, error) { return s.thread(r, t.user.Location()) })
	case "attachments":
		return onMessage(l.T("Saving a mail's attachments"), t.saveAttachments)
	case "move", "flag":
		return t.prepareFiling(ctx, chosen, a)
	}
	return t.prepareWriting(ctx, env, chosen, a)
}

// use is [withSession] with errors for the model.
func (t *Tool) use(ctx context.Context, account vault.Account, do func(*session) error) error {
	return t.user.Explain(account, withSession(ctx, account, do))
}

const (
	defaultLimit = 20
	maxLimit     = 50
	maxOffset    = 500
)

func newQuery(a args, zone *time.Location) (q query, err error) {
	q = query{Filter: Filter{Folder: a.Folder, From: a.From, To: a.To, Subject: a.Subject, Text: a.Text}, unread: a.Unread, flagged: a.Flagged, limit: a.Limit, offset: a.Offset}
	if q.limit == 0 {
		q.limit = defaultLimit
	}
	if q.limit < 0 || q.limit > maxLimit || q.offset < 0 || q.offset > maxOffset {
		return q, fmt.Errorf(`invalid arguments: "limit" may be up to %d, and "offset" up to %d; for older mail, give "before"`, maxLimit, maxOffset)
	}
	for day, written := range map[*time.Time]string{&q.since: a.Since, &q.before: a.Before} {
		if written == "" {
			continue
		}
		if *day, err = time.ParseInLocation(time.DateOnly, written, zone); err != nil {
			return q, errors.New(`invalid arguments: "since" and "before" are days, such as 2027-01-31`)
		}
	}
	return q, nil
}
