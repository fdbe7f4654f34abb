package loader

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// skillListBytes bounds the prompt's list, however much is installed.
	skillListBytes = 3_000
	// leastDescription is the least that is worth showing of each description.
	leastDescription = 100
	// maxNamed is the most skills that the prompt lists by name alone.
	maxNamed = 120

	maxSuggested, suggestedBytes = 5, 160
	maxFound, foundBytes         = 12, 300
	// leastSuggested is the score below which a match is left to a search. One word that a few skills share is under it.
	leastSuggested = 1.0
)

// catalogue is a place's skills as the model comes to know of them. While there are few, the prompt describes
// them all. Past that, each message is told of those that fit it, and the skill tool searches.
type catalogue struct {
	all    []skills.Skill
	prompt string
	// searched are those that the model may load, and described those that need no suggesting.
	searched     []*skills.Skill
	described    map[*skills.Skill]bool
	describesAll bool
}

func newCatalogue(all []skills.Skill) *catalogue {
	c := &catalogue{all: all, described: map[*skills.Skill]bool{}}
	var usable []*skills.Skill
	for i := range all {
		if s := &all[i]; s.ForModel && len(s.Unmet.Systems) == 0 {
			if c.searched = append(c.searched, s); s.Unmet.IsZero() {
				usable = append(usable, s)
			}
		}
	}
	var list string
	// The bundled skills give way last, since they stay the same whatever is installed or learned.
	for _, isLeftOut := range []func(*skills.Skill) bool{
		func(*skills.Skill) bool { return false },
		func(s *skills.Skill) bool { return !s.IsBundled() && !s.Personal },
		func(s *skills.Skill) bool { return !s.IsBundled() },
	} {
		var items []listed
		clear(c.described)
		for _, s := range slices.DeleteFunc(slices.Clone(usable), isLeftOut) {
			items, c.described[s] = append(items, listed{s.Name, s.Description}), true
		}
		var fits bool
		if list, fits = describeWithin(items, skillListBytes, leastDescription); fits {
			break
		}
	}
	c.prompt = "Load a skill first if it fits the task:\n" + list
	var others []string
	for _, s := range usable {
		if !c.described[s] {
			others = append(others, s.Name)
		}
	}
	if names := strings.Join(others, ", "); len(others) > 0 {
		c.prompt += "\nMore are installed. To search them, call skill with a few English words as the name."
		if len(others) <= maxNamed && len(list)+len(names) <= skillListBytes {
			c.prompt += " They are: " + names + "."
		}
	}
	c.describesAll = len(others) == 0
	return c
}

func describe(s *skills.Skill, bytes int) string {
	line := listed{s.Name, s.Description}.line(bytes)
	if !s.Unmet.IsZero() {
		line += " (" + s.Unmet.InWords(lang.English) + ")"
	}
	return line
}

// search answers a call that names no skill.
func (c *catalogue) search(words string) string {
	var lines []string
	for _, m := range skills.Rank(c.searched, words) {
		if lines = append(lines, describe(m.Skill, foundBytes)); len(lines) == maxFound {
			break
		}
	}
	if len(lines) > 0 {
		return "No skill has that name. These match it best; load one if it fits:\n" + strings.Join(lines, "\n")
	}
	var items []listed
	for _, s := range c.searched {
		items = append(items, listed{s.Name, s.Description})
	}
	return "No skill has that name, or those words. The skills are:\n" + listWithin(items, skillPartBytes)
}

// suggest returns lines on the skills that fit a message and that the prompt does not describe.
func (c *catalogue) suggest(message string) (lines []string) {
	if c.describesAll || search.SubjectOf(message) == search.NoSubject {
		return nil
	}
	matches := slices.DeleteFunc(skills.Rank(c.searched, message), func(m skills.Match) bool { return !m.Unmet.IsZero() })
	for _, m := range matches[:min(len(matches), maxSuggested)] {
		if !c.described[m.Skill] && m.Score >= max(leastSuggested, matches[0].Score/2) {
			lines = append(lines, describe(m.Skill, suggestedBytes))
		}
	}
	return lines
}

// SuggestSkills tells the model, with a new message, of the skills that may fit it. That is stored with the
// message, so that the prompt and earlier messages stay as they are.
func (o *Toolset) SuggestSkills(e *harness.Entry) { o.catalogue.suggestIn(e) }

// SuggestSkills is [Toolset.SuggestSkills] without the cost of making the place's tools.
func (l *Loader) SuggestSkills(p Place, entries []*harness.Entry) {
	l.mu.Lock()
	cache := l.cache
	l.mu.Unlock()
	known := cache.viewOf(p).catalogue.with(p.Learned)
	for _, e := range entries {
		known.suggestIn(e)
	}
}

func (c *catalogue) with(learned []skills.Learned) *catalogue {
	if len(learned) == 0 {
		return c
	}
	return newCatalogue(skills.WithLearned(c.all, learned))
}

func (c *catalogue) suggestIn(e *harness.Entry) {
	if e.Kind != harness.UserEntry || e.Expanded {
		return
	}
	if lines := c.suggest(e.Text); len(lines) > 0 {
		e.Preface = clip.Valid("[Installed skills that share words with this message. Load one only if it fits:]\n"+strings.Join(lines, "\n")) + "\n" + e.Preface
	}
}
