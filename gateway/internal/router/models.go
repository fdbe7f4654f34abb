package router

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/slash"
)

const maxModelName = 200

func (v *visit) describeModel() string {
	e, err := v.Agents.Endpoint(v.sender)
	if err != nil {
		return v.T("Model: none. %s", v.Explain(err))
	}
	text := v.T("Model: %s, from the profile %s", md.Code(e.Model), md.Code(e.Profile))
	if e.Effort != "" {
		text += "\n" + v.T("Effort: %s", md.Code(e.Effort))
	}
	return text
}

// choose serves /model, /provider and /effort. With nothing to change it shows
// the options. change gets "" for the default, and returns any objection.
func (v *visit) choose(word string, options func(*settings.Settings) []string, change func(c *store.Choice, word string) string) error {
	if slash.OnlyLooks(word) {
		text := v.describeModel()
		if setup, err := v.Agents.Setup(); err == nil && v.sender.Owner {
			names := append(options(setup.Settings), "default")
			for i := range names {
				names[i] = md.Code(names[i])
			}
			text += "\n\n" + v.T("Add one of these to the command to change it: %s", strings.Join(names, ", "))
		}
		return v.reply(text)
	}
	if strings.EqualFold(word, "default") || strings.EqualFold(word, "clear") {
		word = ""
	}
	if objection := change(&v.sender.Choice, word); objection != "" {
		return v.reply(objection)
	}
	if err := v.tx.SavePerson(&v.sender); err != nil {
		return err
	}
	return v.reply(v.describeModel())
}

func (v *visit) chooseModel(name string) error {
	current, unusable := v.Agents.Endpoint(v.sender)
	options := func(s *settings.Settings) []string { return s.Models(current.Profile) }
	return v.choose(name, options, func(c *store.Choice, name string) string {
		switch {
		case name != "" && unusable != nil:
			return v.Explain(unusable)
		case strings.ContainsFunc(name, unicode.IsSpace) || len(name) > maxModelName || strings.HasPrefix(name, "-"):
			return v.T("Give the model's name as its service lists it, as in `/model gpt-5.4`.")
		case name != "":
			c.Profile = current.Profile // A model's name means nothing to another profile.
		}
		c.Model = name
		return ""
	})
}

func (v *visit) chooseProvider(name string) error {
	options := func(s *settings.Settings) (ready []string) {
		for _, e := range s.Choices() {
			if _, err := s.Named(e.Profile, ""); err == nil && (e.Login == "" || e.Ready()) {
				ready = append(ready, e.Profile)
			}
		}
		return ready
	}
	return v.choose(name, options, func(c *store.Choice, name string) string {
		e, err := v.Agents.Named(name)
		if name != "" && err != nil {
			return md.Lines(v.Explain(err))
		}
		c.Profile, c.Model = e.Profile, ""
		return ""
	})
}

func (v *visit) chooseEffort(level string) error {
	options := func(*settings.Settings) []string { return settings.Efforts() }
	return v.choose(level, options, func(c *store.Choice, level string) string {
		if c.Effort = strings.Replace(strings.ToLower(level), "max", "xhigh", 1); level != "" && !slices.Contains(settings.Efforts(), c.Effort) {
			return v.T("The levels are %s.", strings.Join(settings.Efforts(), ", "))
		}
		return ""
	})
}
