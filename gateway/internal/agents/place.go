package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Place is the folders of one person in one conversation.
type Place struct {
	// Work is where tools start. Output takes large tool output, and Attachments
	// what the person sends.
	Work, Output, Attachments string
	// Home is Work as it is until the conversation moves.
	Home string
	// Shared lists the folders that the owner has opened to a member here, or to this group.
	Shared []string
	// Public lists, in a group, the folders whose files everyone there may be shown.
	Public []string
	// Lent lists, for the owner, all those that are open to others.
	Lent []string
	// Task is set if the conversation is one.
	Task *store.Task
	// Learned is what the actor has taught this persona. A group has none of it.
	Learned []skills.Learned
}

// PlaceOf returns a conversation's folders. One that it has moved to counts for as
// long as it exists and is open to the actor.
func (f *Factory) PlaceOf(tx *store.Tx, c *store.Conversation, actor store.Person) (Place, error) {
	task, err := tx.TaskOf(c)
	if err != nil {
		return Place{}, err
	}
	p, err := f.homeOf(tx, c, actor, task)
	if p.Home = p.Work; err == nil && c.Dir != "" && paths.IsDir(c.Dir) {
		if dir, err := f.Folder(c, actor, p, c.Dir); err == nil {
			p.Work = dir
		}
	}
	if err == nil && !c.Shared && f.learned != nil {
		p.Learned, err = f.learned(tx, actor.ID, c.Persona)
	}
	return p, err
}

// Folder resolves a path under the rules that bind an actor in a place.
func (f *Factory) Folder(c *store.Conversation, actor store.Person, p Place, path string) (string, error) {
	setup, err := f.Setup()
	if err != nil {
		return "", err
	}
	policy := f.policy(setup, c, actor, p)
	resolved, err := policy.Resolver(p.Work)(path)
	if err == nil && policy.IsPrivate(resolved) {
		return "", lang.Errorf("That is outside this group's folders. The owner can open it to everyone here with /people share here FOLDER.")
	}
	return resolved, err
}

func (f *Factory) outputDir(c *store.Conversation) string {
	if c.Shared {
		return filepath.Join(f.workspace.Dir, "groups", "artifacts", strconv.FormatInt(c.ID, 10))
	}
	return filepath.Join(f.workspace.OfPersona(c.Persona).Dir, "artifacts", strconv.FormatInt(c.ID, 10))
}

// SkipUsedFolders keeps a new conversation from getting the id, and so the files, of one
// that the database has lost, as it does when an older backup is restored.
func (f *Factory) SkipUsedFolders(tx *store.Tx) error {
	var highest int64
	folders, err := doublestar.Glob(os.DirFS(f.workspace.Dir), "{artifacts,groups/artifacts,groups/attachments,personas/*/artifacts}/*")
	for _, folder := range folders {
		if id, err := strconv.ParseInt(filepath.Base(folder), 10, 32); err == nil {
			highest = max(highest, id)
		}
	}
	return cmp.Or(err, tx.SkipConversationIDs(highest))
}

// LogOf names the file with a background command's output.
func (f *Factory) LogOf(c *store.Conversation) string {
	return filepath.Join(f.outputDir(c), "output.log")
}

// homeOf returns a conversation's usual folders.
func (f *Factory) homeOf(tx *store.Tx, c *store.Conversation, actor store.Person, task *store.Task) (p Place, err error) {
	p = Place{Work: f.config.WorkingDir, Output: f.outputDir(c), Attachments: f.workspace.AttachmentsOf(c.Persona), Task: task}
	if c.Persona != "" {
		chosen, _ := f.personaSettings(c.Persona) // A damaged file is reported when the agent is made.
		p.Work = cmp.Or(chosen.WorkingDir, filepath.Join(f.workspace.OfPersona(c.Persona).Dir, "work"))
	}
	switch member := f.workspace.Member(actor.ID); {
	case c.Shared:
		p.Shared, err = sharedWith(tx, store.GroupHolder(c.Target.To))
		f.moveToGroup(&p, c, actor)
	case !actor.Owner:
		p.Work, p.Attachments = member.WorkDir, filepath.Join(member.Dir, "attachments")
		p.Shared, err = sharedWith(tx, actor.ID)
	}
	if actor.Owner && err == nil {
		p.Lent, err = sharedWith(tx, "")
	}
	return p, err
}

// sharedWith returns a holder's shared folders, or everyone's if holder is empty.
func sharedWith(tx *store.Tx, holder string) (dirs []string, err error) {
	shares, err := people.Shares(tx, holder)
	for _, s := range shares {
		dirs = append(dirs, s.Dir)
	}
	return dirs, err
}

// moveToGroup gives p a group's folders, which are apart from everyone's private ones.
func (f *Factory) moveToGroup(p *Place, c *store.Conversation, actor store.Person) {
	chat := c.ID
	if p.Task != nil {
		chat = p.Task.Root
	}
	personas, everyones := p.Work, f.workspace.GroupAttachments(c.Holder)
	p.Work, p.Attachments = f.workspace.GroupFolder(c.Holder), filepath.Join(everyones, filepath.Base(f.workspace.Member(actor.ID).Dir))
	// The files that were sent before schema 10 are in a folder for each conversation.
	p.Public = append([]string{p.Work, everyones, p.Output, filepath.Join(filepath.Dir(everyones), strconv.FormatInt(chat, 10))}, p.Shared...)
	if dir, err := filepath.EvalSymlinks(personas); err == nil && c.Persona != "" && slices.Contains(p.Shared, dir) {
		p.Work = dir
	}
	if actor.Owner {
		// The model is already shown these skills in groups, and reads their further files.
		for _, dir := range []string{f.workspace.Dir, f.settings.Dir} {
			p.Public = append(p.Public, filepath.Join(dir, "skills"), filepath.Join(dir, "plugins"))
		}
	}
	// A damaged record is reported when the agent is made.
	group, _ := f.workspace.Group(c.Target.To.Channel, c.Target.To.Chat)
	if group != nil && filepath.IsAbs(group.Dir) {
		// A managed group's folder is a member's too only once it is shared.
		if dir, err := filepath.EvalSymlinks(group.Dir); err == nil && paths.IsDir(dir) && (actor.Owner || slices.Contains(p.Shared, dir)) {
			p.Work, p.Public = dir, append(p.Public, dir)
		}
	}
}

func (f *Factory) policy(setup *Setup, c *store.Conversation, actor store.Person, place Place) permission.Policy {
	policy := permission.Policy{
		Rules: setup.Settings.Permission, Home: f.home, BackupList: f.workspace.BackupList(), Public: place.Public,
		Closed: slices.Concat(f.workspace.SecretPaths(), setup.Settings.SecretPaths()),
	}
	policy.Mode, policy.Guarded = setup.ModeOf(c, actor), append(f.workspace.PersonaPaths(), f.workspace.Member(actor.ID).UserFile,
		filepath.Join(f.workspace.Member(actor.ID).Dir, "memory"))
	persona := f.workspace.OfPersona(c.Persona)
	if c.Persona != "" {
		policy.Guarded = append(policy.Guarded, persona.PersonaPaths()...)
	}
	if !c.Shared {
		policy.Own = persona.Profile(actor.ID, actor.Owner)
	}
	if actor.Owner {
		policy.Closed = append(policy.Closed, f.workspace.ClosedToPersona(c.Persona, append(slices.Clip(place.Shared), place.Home)...)...)
		// Typing /group is the consent, and the model cannot call that tool.
		policy.AllowedTools = append(slices.Clip(policy.AllowedTools), GroupTool)
		if c.Shared {
			policy.Closed = append(policy.Closed, persona.PrivatePaths()...)
		}
		return policy
	}
	own := f.workspace.Member(actor.ID).Dir
	if c.Shared {
		own = f.workspace.Member(actor.ID).WorkDir
	}
	policy.Supervised, policy.Roots = true, slices.Concat([]string{own, place.Output}, place.Shared, place.Public)
	return policy
}
