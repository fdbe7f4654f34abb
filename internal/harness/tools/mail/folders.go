package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const inbox = "INBOX"

// role is what a folder is for. It also works as the folder's name.
type role string

const (
	inboxRole role = "inbox"
	archive   role = "archive"
	sent      role = "sent"
	drafts    role = "drafts"
	trash     role = "trash"
	junk      role = "junk"
	// everything is Gmail's folder with all mail, which is also where it archives to.
	everything role = "all"
	// view is a folder that only shows messages of others.
	view role = "view"
)

// roles has each role's attribute, and its usual names on servers that give no attributes.
var roles = []struct {
	role      role
	attribute imap.MailboxAttr
	names     []string
}{
	{inboxRole, "", []string{"inbox"}},
	{everything, imap.MailboxAttrAll, nil},
	{archive, imap.MailboxAttrArchive, []string{"archive", "archives", "归档"}},
	{sent, imap.MailboxAttrSent, []string{"sent messages", "sent items", "sent", "sent mail", "已发送"}},
	{drafts, imap.MailboxAttrDrafts, []string{"drafts", "草稿箱"}},
	{trash, imap.MailboxAttrTrash, []string{"trash", "deleted messages", "deleted items", "bin", "已删除"}},
	{junk, imap.MailboxAttrJunk, []string{"junk", "spam", "junk e-mail", "junk email", "bulk", "垃圾邮件"}},
	{view, imap.MailboxAttrFlagged, nil},
	{view, imap.MailboxAttrImportant, nil},
}

type folder struct {
	name string
	role role
	// missing marks an archive, or the like, that is to be made when it is first needed.
	missing bool
}

// discards reports whether servers empty the folder by themselves.
func (f folder) discards() bool { return f.role == trash || f.role == junk }

// list returns the folders: those with a role first, in the order of [roles].
func (s *session) list() ([]folder, error) {
	if s.folders != nil {
		return s.folders, nil
	}
	listed, err := s.List("", "*", nil).Collect()
	if err != nil {
		return nil, err
	}
	has := func(d *imap.ListData, wanted imap.MailboxAttr) bool {
		return slices.ContainsFunc(d.Attrs, func(a imap.MailboxAttr) bool { return strings.EqualFold(string(a), string(wanted)) })
	}
	listed = slices.DeleteFunc(listed, func(d *imap.ListData) bool {
		return has(d, imap.MailboxAttrNoSelect) || has(d, imap.MailboxAttrNonExistent)
	})
	slices.SortFunc(listed, func(a, b *imap.ListData) int { return strings.Compare(a.Mailbox, b.Mailbox) })
	take := func(r role, matches func(*imap.ListData) bool) {
		listed = slices.DeleteFunc(listed, func(d *imap.ListData) bool {
			if matches(d) {
				s.folders = append(s.folders, folder{name: d.Mailbox, role: r})
			}
			return matches(d)
		})
	}
	for _, r := range roles {
		take(r.role, func(d *imap.ListData) bool { return has(d, r.attribute) })
		for _, name := range r.names {
			take(r.role, func(d *imap.ListData) bool {
				return strings.EqualFold(strings.TrimPrefix(d.Mailbox, inbox+string(d.Delim)), name)
			})
		}
	}
	take("", func(*imap.ListData) bool { return true })
	return s.folders, nil
}

// find returns the folder with a role, a name or a last part of its name.
func (s *session) find(name string) (folder, error) {
	all, err := s.list()
	if err != nil {
		return folder{}, err
	}
	wanted := strings.ToLower(strings.TrimSpace(name))
	if wanted == "spam" {
		wanted = string(junk)
	}
	for _, matches := range []func(folder) bool{
		func(f folder) bool { return string(f.role) == wanted },
		func(f folder) bool { return f.name == name },
		func(f folder) bool { return strings.ToLower(f.name) == wanted },
		func(f folder) bool { return wanted == string(archive) && f.role == everything },
	} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return all[i], nil
		}
	}
	if slices.Contains([]role{archive, sent, drafts, trash, junk}, role(wanted)) {
		return folder{strings.ToUpper(wanted[:1]) + wanted[1:], role(wanted), true}, nil
	}
	if within := slices.DeleteFunc(slices.Clone(all), func(f folder) bool {
		return !strings.HasSuffix(strings.ToLower(f.name), "/"+wanted) && !strings.HasSuffix(strings.ToLower(f.name), "."+wanted)
	}); len(within) == 1 {
		return within[0], nil
	}
	return folder{}, fmt.Errorf("there is no folder %.80q; they are %s", name, describeFolders(all))
}

func (s *session) ensure(f folder) error {
	if !f.missing {
		return nil
	}
	if err := s.Create(f.name, nil).Wait(); err != nil {
		return fmt.Errorf("the folder %q cannot be made: %w", f.name, err)
	}
	s.folders = nil
	_ = s.Subscribe(f.name).Wait() // Some programs show only such folders.
	return nil
}

// searched returns the folders that hold the mail which the user keeps.
func (s *session) searched() ([]folder, error) {
	all, err := s.list()
	hasAll := slices.ContainsFunc(all, func(f folder) bool { return f.role == everything })
	return slices.DeleteFunc(slices.Clone(all), func(f folder) bool {
		return f.discards() || f.role == view || hasAll && f.role != everything && f.role != inboxRole
	}), err
}

func describeFolders(all []folder) string {
	var names []string
	for _, f := range all {
		if f.role != "" && f.role != view && !strings.EqualFold(f.name, string(f.role)) {
			f.name += " (" + string(f.role) + ")"
		}
		names = append(names, f.name)
	}
	return clip.Line(strings.Join(names, ", "), 4000)
}

func (t *Tool) listFolders(ctx context.Context, chosen []vault.Account) (text string, err error) {
	for _, account := range chosen {
		err = errors.Join(err, t.use(ctx, account, func(s *session) error {
			all, err := s.list()
			if err == nil {
				text += account.Name + ": " + describeFolders(all) + "\n"
			}
			return err
		}))
	}
	return text, err
}
