package commands

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const maxModelName = 200

func (o *Request) describeModel() string {
	e, err := o.Agents.Endpoint(o.sender)
	if err != nil {
		return o.T("Model: none. %s", o.Explain(err))
	}
	text := o.T("Model: %s, from the profile %s", md.Code(e.Model), md.Code(e.Profile))
	if e.Effort != "" {
		text += "\n" + o.T("Effort: %s", md.Code(e.Effort))
	}
	return text
}

// choose serves /model, /provider and /effort. With nothing to change it shows
// the options. change gets "" for the default, and returns any objection.
func (o *Request) choose(word string, options func(*settings.Settings) []string, change func(c *store.Choice, word string) string) error {
	if slash.OnlyLooks(word) {
		text := o.describeModel()
		if setup, err := o.Agents.Setup(); err == nil && o.sender.Owner {
			names := append(options(setup.Settings), "default")
			for i := range names {
				names[i] = md.Code(names[i])
			}
			text += "\n\n" + o.T("Add one of these to the command to change it: %s", strings.Join(names, ", "))
		}
		return o.Reply(text)
	}
	if strings.EqualFold(word, "default") || strings.EqualFold(word, "clear") {
		word = ""
	}
	if objection := change(&o.sender.Choice, word); objection != "" {
		return o.Reply(objection)
	}
	if err := o.tx.SavePerson(&o.sender); err != nil {
		return err
	}
	return o.Reply(o.describeModel())
}

func (o *Request) chooseModel(name string) error {
	current, unusable := o.Agents.Endpoint(o.sender)
	options := func(s *settings.Settings) []string { return s.Models(current.Profile) }
	return o.choose(name, options, func(c *store.Choice, name string) string {
		switch {
		case name != "" && unusable != nil:
			return o.Explain(unusable)
		case strings.ContainsFunc(name, unicode.IsSpace) || len(name) > maxModelName || strings.HasPrefix(name, "-"):
			return o.T("Give the model's name as its service lists it, as in `/model gpt-5.4`.")
		case name != "":
			c.Profile = current.Profile // A model's name means nothing to another profile.
		}
		c.Model = name
		return ""
	})
}

func (o *Request) chooseProvider(name string) error {
	options := func(s *settings.Settings) (ready []string) {
		for _, e := range s.Choices() {
			if _, err := s.Named(e.Profile, ""); err == nil && (e.Login == "" || e.Ready()) {
				ready = append(ready, e.Profile)
			}
		}
		return ready
	}
	return o.choose(name, options, func(c *store.Choice, name string) string {
		e, err := o.Agents.Named(name)
		if name != "" && err != nil {
			return md.Lines(o.Explain(err))
		}
		c.Profile, c.Model = e.Profile, ""
		return ""
	})
}

func (o *Request) chooseEffort(level string) error {
	options := func(*settings.Settings) []string { return settings.Efforts() }
	return o.choose(level, options, func(c *store.Choice, level string) string {
		if c.Effort = strings.Replace(strings.ToLower(level), "max", "xhigh", 1); level != "" && !slices.Contains(settings.Efforts(), c.Effort) {
			return o.T("The levels are %s.", strings.Join(settings.Efforts(), ", "))
		}
		return ""
	})
}
