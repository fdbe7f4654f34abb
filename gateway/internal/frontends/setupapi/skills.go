package setupapi

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/learning"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skillstore"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// skillList has the workspace's skills, and those that the owner has taught.
type skillList struct {
	Skills   []skill        `json:"skills"`
	Learned  []learnedSkill `json:"learned"`
	Problems []string       `json:"problems"`
}

type learnedSkill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Text        string `json:"text"`
	// Persona is empty for the default one.
	Persona string `json:"persona,omitempty"`
}

type skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is empty for one that was put there by hand.
	Source string `json:"source,omitempty"`
	Needs  string `json:"needs,omitempty"`
	// Unmet says why it is not offered on this machine.
	Unmet string `json:"unmet,omitempty"`
}

func (c *call) skillStore() skillstore.Store {
	return skillstore.Store{Dir: filepath.Join(c.Workspace.Dir, "skills"), Environ: c.Secrets.Scrub(os.Environ())}
}

func (c *call) skills() (skillList, error) {
	list := skillList{[]skill{}, []learnedSkill{}, []string{}}
	all, problems := c.skillStore().List()
	for _, s := range all {
		shown := skill{Name: s.Name, Description: c.show(s.Description), Needs: s.Needs.InWords(c.Lang), Unmet: s.Unmet.InWords(c.Lang)}
		if s.Origin != nil {
			shown.Source = c.show(s.Origin.InWords())
		}
		list.Skills = append(list.Skills, shown)
	}
	for _, problem := range problems {
		list.Problems = append(list.Problems, c.show(problem))
	}
	tx := c.DB.Read(c.ctx)
	owner, err := tx.Owner()
	if err != nil {
		return list, unavailable{err}
	} else if owner == nil {
		return list, nil
	}
	for _, persona := range append([]string{""}, c.Workspace.PersonaNames()...) {
		learned, err := learning.InUse(tx, owner.ID, persona)
		if err != nil {
			return list, unavailable{err}
		}
		for _, s := range learned {
			list.Learned = append(list.Learned, learnedSkill{s.Name, c.show(s.Description), c.show(s.Text), persona})
		}
	}
	return list, nil
}

// skillSource has a source as people type it, or else the name of a skill to update.
type skillSource struct {
	Source string `json:"source"`
	Update string `json:"update"`
}

// fetched is what installing would bring. Digest is empty if that is nothing.
type fetched struct {
	Digest  string      `json:"digest,omitempty"`
	Summary string      `json:"summary"`
	Texts   []skillText `json:"texts"`
}

type skillText struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (c *call) fetchSkills(in skillSource) (fetched, error) {
	if strings.Contains(in.Source, "@") {
		c.hide(jsonfile.Passwords(in.Source)...)
	}
	store := c.skillStore()
	request := skillstore.ParseRequest(in.Source, func(path string) string {
		if path, _ = paths.ExpandHome(path); filepath.IsAbs(path) { // Inspect reports a path that leads nowhere.
			return path
		}
		return filepath.Join(c.Config.WorkingDir, path)
	})
	if in.Update != "" {
		requests, err := store.Updates(in.Update)
		if err != nil {
			return fetched{}, err
		}
		request = requests[0]
	} else if strings.TrimSpace(in.Source) == "" {
		return fetched{}, lang.Errorf("this is needed: %s", "source")
	}
	bundle, err := store.Inspect(c.ctx, request)
	if err != nil {
		return fetched{}, err
	}
	f := fetched{Summary: c.show(bundle.Describe(c.Lang, false)), Texts: []skillText{}}
	for _, candidate := range bundle.Pending() {
		f.Texts = append(f.Texts, skillText{candidate.Name, c.show(candidate.Text())})
	}
	if len(f.Texts) == 0 {
		return f, nil
	}
	f.Digest = bundle.Digest()
	return f, store.Hold(bundle)
}

type consent struct {
	Digest string `json:"digest"`
}

// installSkills installs exactly what was shown.
func (c *call) installSkills(in consent) (saved, error) {
	bundle, err := c.skillStore().Held(in.Digest)
	if err != nil {
		return saved{}, err
	}
	outcome, err := c.skillStore().Install(c.ctx, bundle)
	return saved{Text: outcome.InWords(c.Lang, false)}, err
}

func (c *call) removeSkill() (saved, error) {
	outcome, err := c.skillStore().Remove(c.ctx, c.name())
	return saved{Text: outcome.InWords(c.Lang, true)}, err
}
