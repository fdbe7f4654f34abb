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
}

// PlaceOf returns a conversation's folders. A group's files are kept apart from
// the private ones, which are closed there.
func (f *Factory) PlaceOf(tx *store.Tx, c *store.Conversation, actor store.Person) (Place, error) {
	root, id, member := f.workspace.Dir, strconv.FormatInt(c.ID, 10), f.workspace.Member(actor.ID)
	p := Place{Work: f.config.WorkingDir, Output: filepath.Join(root, "artifacts", id), Attachments: filepath.Join(root, "attachments")}
	holder := actor.ID
	if c.Shared {
		holder = store.GroupHolder(c.Target.To)
		p.Output, p.Attachments = filepath.Join(root, "groups", "artifacts", id), filepath.Join(root, "groups", "attachments", id)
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
		Rules: setup.Settings.Permission, Home: f.home,
		Closed: slices.Concat(f.workspace.SecretPaths(), setup.Settings.SecretPaths()),
	}
	policy.Mode = setup.Mode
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
