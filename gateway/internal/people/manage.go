package people

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Refusal is a request of the owner's that makes no sense, with the reason.
// Nothing has been changed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Manager carries out the owner's requests about people, from chat and from the
// command line alike. Its answers are plain text.
type Manager struct {
	Directory
	Workspace config.Workspace
	Tx        *store.Tx
	lang.Lang
}

// Subcommand is one thing that the owner can have done.
type Subcommand struct {
	// Usage starts with the subcommand's name. The last argument may hold spaces.
	Usage, Description string
	Run                func(m Manager, who, what string) (string, error)
}

// Name is the subcommand's first word.
func (o Subcommand) Name() string { return strings.Fields(o.Usage)[0] }

// Arguments counts the words that must follow the name.
func (o Subcommand) Arguments() int { return len(strings.Fields(o.Usage)) - 1 }

// Subcommands lists what the owner can have done.
func Subcommands(l lang.Lang) []Subcommand {
	return []Subcommand{
		{"list", l.T("List people, their accounts and what they were given"), Manager.list},
		{"admit ACCOUNT", l.T("Let an account in, such as %s", platforms.ExampleAccount()), Manager.admit},
		{"remove WHO", l.T("Shut a member out, whatever allow_from says"), Manager.remove},
		{"approver WHO on|off", l.T("Let a member decide other members' commands"), Manager.approver},
		{"grant WHO COMMAND", l.T("Always allow a member a command, in their own and shared folders"), Manager.grant},
		{"share WHO FOLDER", l.T("Open a folder to a member's or a group's file tools"), Manager.share},
		{"unshare WHO FOLDER", l.T("Close a shared folder"), Manager.unshare},
	}
}

func (m Manager) admit(who, _ string) (string, error) {
	account, ok := m.Config.ParseAccount(who)
	if !ok {
		return "", Refusal(m.T("%q is not an account. Write a channel and a user id, such as %s.", who, platforms.ExampleAccount()))
	}
	return m.T("%s is admitted.", account), SetStanding(m.Tx, account, Admitted)
}

func (m Manager) remove(who, _ string) (string, error) {
	if account, ok := m.Config.ParseAccount(who); ok {
		if p, err := m.Tx.PersonWith(account); err != nil {
			return "", err
		} else if p == nil {
			return m.T("%s is shut out.", account), SetStanding(m.Tx, account, Blocked)
		}
	}
	p, err := m.member(who)
	if err != nil {
		return "", err
	}
	accounts, err := m.Tx.Accounts(p.ID)
	if err != nil {
		return "", err
	}
	for _, a := range accounts {
		if err := SetStanding(m.Tx, a.ID, Blocked); err != nil {
			return "", err
		}
	}
	return m.T("%s is shut out. Their files and conversations are kept.", p.Name), m.Tx.RevokeAll(p.ID)
}

func (m Manager) approver(who, setting string) (string, error) {
	p, err := m.member(who)
	if err != nil {
		return "", err
	}
	switch strings.ToLower(setting) {
	case "on":
		return m.T("%s can now allow other members' commands, which run with your rights.", p.Name), m.Tx.SetApprover(p.ID, true)
	case "off":
		return m.T("%s no longer decides for others.", p.Name), m.Tx.SetApprover(p.ID, false)
	}
	return "", Refusal(m.T("Say on or off."))
}

func (m Manager) grant(who, command string) (string, error) {
	p, err := m.member(who)
	if err != nil {
		return "", err
	}
	shares, err := Shares(m.Tx, p.ID)
	if err != nil {
		return "", err
	}
	home, _ := os.UserHomeDir() // without it, "~" stays as it is
	var needs []permission.Grant
	for _, s := range append(shares, Share{Dir: m.Workspace.Member(p.ID).WorkDir}) {
		needs = append(needs, permission.Policy{Home: home}.Check("bash", s.Dir, tool.Action{Command: command, Dir: s.Dir}).Needs...)
	}
	if len(needs) == 0 {
		return "", Refusal(m.T("No grant can cover that line. Give the start of a plain command, such as git status."))
	}
	if _, scopes := shell.Scopes(command, home); !shell.IsOnlyScopes(command, home) {
		return "", Refusal(m.T("That would allow every command that starts with %s, whatever follows. If you mean that, grant just those words.", strings.Join(scopes, ", ")))
	}
	lines := []string{m.T("Always allowed for %s:", p.Name)}
	for _, need := range needs {
		if err := m.Tx.AddGrant(p.ID, store.Always, need); err != nil {
			return "", err
		}
		lines = append(lines, m.T("%s, in %s", need.Label(), need.Dir))
	}
	return strings.Join(lines, "\n"), nil
}

func (m Manager) share(who, folder string) (string, error) {
	s, name, err := m.shareOf(who, folder)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return "", Refusal(m.T("%s is not a folder.", s.Dir))
	}
	private := paths.Real(m.Workspace.Dir)
	if within(s.Dir, private) || within(private, s.Dir) && !within(filepath.Join(private, "work"), s.Dir) {
		return "", Refusal(m.T("%s would open ohmo's own files. Share a narrower folder.", s.Dir))
	}
	return m.T("%s can now read and change the files in %s.", name, s.Dir), addShare(m.Tx, s)
}

func (m Manager) unshare(who, folder string) (string, error) {
	s, name, err := m.shareOf(who, folder)
	if err != nil {
		return "", err
	}
	if was, err := removeShare(m.Tx, s); err != nil {
		return "", err
	} else if !was {
		return "", Refusal(m.T("%s is not shared with %s.", s.Dir, name))
	}
	grants, err := m.Tx.Grants(s.Holder, false)
	for _, g := range grants {
		if within(s.Dir, g.Dir) {
			err = errors.Join(err, m.Tx.Revoke(g))
		}
	}
	err = errors.Join(err, revokePermits(m.Tx, s.Holder, func(p store.Permit) bool {
		return slices.ContainsFunc(p.Folders, func(dir string) bool { return within(s.Dir, dir) })
	}))
	return m.T("%s is no longer shared with %s.", s.Dir, name), err
}

func (m Manager) shareOf(who, folder string) (s Share, name string, err error) {
	dir, ok := Folder(folder)
	if !ok {
		return s, "", Refusal(m.T("Give the folder's full path, or start it with ~."))
	}
	if parts := strings.SplitN(who, ":", 3); len(parts) == 3 && parts[0] == "group" {
		return Share{Holder: who, Dir: paths.Real(dir)}, who, nil
	}
	p, err := m.member(who)
	return Share{Holder: p.ID, Dir: paths.Real(dir)}, p.Name, err
}

// Folder reads a folder as a person types it, and reports whether it is absolute.
func Folder(typed string) (string, bool) {
	typed = strings.Trim(typed, `"'`)
	if home, err := os.UserHomeDir(); err == nil && (typed == "~" || strings.HasPrefix(typed, "~/")) {
		typed = home + typed[1:]
	}
	return filepath.Clean(typed), filepath.IsAbs(typed)
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// member finds a member by account or by id. A name will not do, since anyone can take one.
func (m Manager) member(who string) (store.Person, error) {
	p, err := m.Find(who)
	if err == nil && p.Owner {
		err = Refusal(m.T("That is the owner, who is set in gateway.json."))
	}
	return p, err
}

// Find returns the person with an account or an id, or the owner if who is empty.
func (m Manager) Find(who string) (store.Person, error) {
	if who == "" {
		return m.Owner(m.Tx)
	}
	var found *store.Person
	everyone, err := m.Tx.People()
	if account, notAccount := m.Config.Platforms.ParseAccount(who); err == nil && notAccount == nil {
		found, err = m.Tx.PersonWith(account)
	} else if i := slices.IndexFunc(everyone, func(p store.Person) bool { return p.ID == who }); i >= 0 {
		found = &everyone[i]
	}
	switch {
	case err != nil:
		return store.Person{}, err
	case found == nil:
		return store.Person{}, Refusal(m.T("I know nobody as %q. Give an account from the list of people; a member appears there once they have written.", who))
	}
	return *found, nil
}
