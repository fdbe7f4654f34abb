package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permission"
)

// Place is the folders of one person in one conversation.
type Place struct {
	// Work is where tools start. Output takes large tool output, and Attachments
	// what the person sends.
	Work, Output, Attachments string
	// Shared lists the folders that the owner has opened to a member here.
	Shared []string
	// Lent lists, for the owner, all those that are open to others.
	Lent []string
	// Task is set if the conversation is one.
	Task *store.Task
}

// PlaceOf returns a conversation's folders. One that it has moved to counts for as
// long as it exists and is open to the actor.
func (f *Factory) PlaceOf(tx *store.Tx, c *store.Conversation, actor store.Person) (Place, error) {
	p, err := f.homeOf(tx, c, actor)
	if err != nil {
		return p, err
	}
	if c.Dir != "" && isDir(c.Dir) {
		if dir, err := f.Folder(c, actor, p, c.Dir); err == nil {
			p.Work = dir
		}
	}
	p.Task, err = tx.TaskOf(c)
	return p, err
}

// Folder resolves a path under the rules that bind an actor in a place.
func (f *Factory) Folder(c *store.Conversation, actor store.Person, p Place, path string) (string, error) {
	setup, err := f.Setup()
	if err != nil {
		return "", err
	}
	return f.policy(setup, c, actor, p).Resolver(p.Work)(path)
}

func (f *Factory) outputDir(c *store.Conversation) string {
	if c.Shared {
		return filepath.Join(f.workspace.Dir, "groups", "artifacts", strconv.FormatInt(c.ID, 10))
	}
	return filepath.Join(f.workspace.Dir, "artifacts", strconv.FormatInt(c.ID, 10))
}

// LogOf names the file with a background command's output.
func (f *Factory) LogOf(c *store.Conversation) string {
	return filepath.Join(f.outputDir(c), "output.log")
}

// homeOf keeps a group's files apart from the private ones, which are closed there.
func (f *Factory) homeOf(tx *store.Tx, c *store.Conversation, actor store.Person) (Place, error) {
	root, id, member := f.workspace.Dir, strconv.FormatInt(c.ID, 10), f.workspace.Member(actor.ID)
	p := Place{Work: f.config.WorkingDir, Output: f.outputDir(c), Attachments: f.workspace.MediaDir()}
	holder := actor.ID
	if c.Shared {
		holder = store.GroupHolder(c.Target.To)
		p.Attachments = filepath.Join(root, "groups", "attachments", id)
	}
	if !actor.Owner {
		p.Work, p.Attachments = member.WorkDir, filepath.Join(member.Dir, "attachments")
		if c.Shared {
			p.Attachments = filepath.Join(member.WorkDir, "attachments")
		}
		shares, err := tx.Shares(holder)
		if err != nil {
			return p, err
		}
		for _, s := range shares {
			p.Shared = append(p.Shared, s.Dir)
		}
	}
	if actor.Owner {
		shares, err := tx.Shares("")
		if err != nil {
			return p, err
		}
		for _, s := range shares {
			p.Lent = append(p.Lent, s.Dir)
		}
	}
	if !c.Shared {
		return p, nil
	}
	// A damaged record is reported when the agent is made.
	group, _ := f.workspace.Group(c.Target.To.Channel, c.Target.To.Chat)
	if group != nil && filepath.IsAbs(group.Dir) {
		// A managed group's folder is a member's too only once it is shared.
		if dir, err := filepath.EvalSymlinks(group.Dir); err == nil && isDir(dir) && (actor.Owner || slices.Contains(p.Shared, dir)) {
			p.Work = dir
		}
	}
	return p, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (f *Factory) policy(setup *Setup, c *store.Conversation, actor store.Person, place Place) permission.Policy {
	policy := permission.Policy{
		Rules: setup.Settings.Permission, Home: f.home, BackupList: f.workspace.BackupList(),
		Closed: slices.Concat(f.workspace.SecretPaths(), setup.Settings.SecretPaths()),
	}
	policy.Mode, policy.Guarded = setup.ModeOf(c, actor), append(f.workspace.PersonaPaths(), f.workspace.Member(actor.ID).UserFile,
		filepath.Join(f.workspace.Member(actor.ID).Dir, "memory"))
	if !c.Shared {
		policy.Own = f.workspace.Profile(actor.ID, actor.Owner)
	}
	if actor.Owner {
		// Typing /group is the consent, and the model cannot call that tool.
		policy.AllowedTools = append(slices.Clip(policy.AllowedTools), GroupTool)
		if c.Shared {
			policy.Closed = append(policy.Closed, f.workspace.PrivatePaths()...)
		}
		return policy
	}
	own := f.workspace.Member(actor.ID).Dir
	if c.Shared {
		own = f.workspace.Member(actor.ID).WorkDir
	}
	policy.Supervised, policy.Roots = true, append([]string{own, place.Output}, place.Shared...)
	return policy
}
