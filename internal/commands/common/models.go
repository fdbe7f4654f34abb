package common

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Models is the user's choice of model. Each setter takes "" for the default.
type Models interface {
	// Endpoint returns the model in use, or a plain error that says why there is none.
	Endpoint() (settings.Endpoint, error)
	// Measure estimates the next request. window is 0 if there is no model.
	Measure([]harness.Entry) (size harness.Size, window int, err error)
	SetModel(name string) error
	SetProfile(name string) error
	SetEffort(level string) error
}

const maxModelName = 200

func modelCommands(l lang.Lang) []Handler {
	choice := func(run slash.Func[Request], name, usage, description string) Handler {
		return slash.Handle(run, slash.Command{Name: name, Usage: usage, Description: description, Who: slash.Owner, Viewers: new(slash.Anyone)})
	}
	return []Handler{
		choice(chooseModel, "model", "[NAME|default]", l.T("Show or choose the model")),
		choice(chooseProfile, "provider", "[NAME|default]", l.T("Show or choose the model's profile")),
		choice(chooseEffort, "effort", "[LEVEL|default]", l.T("Show or choose how hard the model thinks")),
	}
}

func describeModel(r Request) string {
	e, err := r.Models.Endpoint()
	if err != nil {
		return r.T("Model: none. %s", r.Explain(err))
	}
	text := r.T("Model: %s, from the profile %s", md.Code(e.Model), md.Code(e.Profile))
	if e.Effort != "" {
		text += "\n" + r.T("Effort: %s", md.Code(e.Effort))
	}
	return text
}

// offer opens a picker if it can. Otherwise it answers with the state and, for the owner, the choices.
func offer(r Request, state, title, current string, choices []slash.Choice) (string, error) {
	if r.Pick(title, current, choices) {
		return "", nil
	}
	if !r.Owner || len(choices) == 0 {
		return state, nil
	}
	var values []string
	for _, c := range choices {
		values = append(values, md.Code(c.Value))
	}
	return state + "\n\n" + r.T("Add one of these to the command to change it: %s", strings.Join(values, ", ")), nil
}

// changeModel passes a value to one of the setters of [Models], and describes the result.
func changeModel(r Request, set func(string) error, value string) (string, error) {
	if strings.EqualFold(value, "default") || strings.EqualFold(value, "clear") {
		value = ""
	}
	err := set(value)
	return describeModel(r), err
}

// ModelNames lists what /model offers, the model in use included.
func ModelNames(s *settings.Settings, e settings.Endpoint) []string {
	names := s.Models(e.Profile)
	if e.Model != "" && !slices.Contains(names, e.Model) {
		names = append(names, e.Model)
	}
	return names
}

func chooseModel(r Request) (string, error) {
	if strings.ContainsFunc(r.Args, unicode.IsSpace) || len(r.Args) > maxModelName || strings.HasPrefix(r.Args, "-") {
		return "", slash.Refusal(r.T("Give the model's name as its service lists it, as in `/model gpt-5.4`."))
	}
	if !slash.OnlyShows(r.Args) {
		return changeModel(r, r.Models.SetModel, r.Args)
	}
	var names []string
	e, unusable := r.Models.Endpoint()
	if s, err := r.Settings.Load(); err == nil && unusable == nil {
		names = append(ModelNames(s, e), "default")
	}
	return offer(r, describeModel(r), "Choose a model", e.Model, slash.Choices(names...))
}

func chooseProfile(r Request) (string, error) {
	if !slash.OnlyShows(r.Args) {
		return changeModel(r, r.Models.SetProfile, r.Args)
	}
	var usable []slash.Choice
	current, _ := r.Models.Endpoint() // describeModel says why there is none.
	if s, err := r.Settings.Load(); err == nil {
		for _, e := range s.Choices() {
			if _, err := s.Named(e.Profile, ""); e.Profile == current.Profile || err == nil && (e.Login == "" || e.Ready()) {
				usable = append(usable, slash.Choice{Value: e.Profile, Detail: e.Model})
			}
		}
		usable = append(usable, slash.Choice{Value: "default"})
	}
	return offer(r, describeModel(r), "Choose a profile", current.Profile, usable)
}

func chooseEffort(r Request) (string, error) {
	levels := append(settings.Efforts(), "default")
	if slash.OnlyShows(r.Args) {
		e, _ := r.Models.Endpoint() // describeModel says why there is none.
		return offer(r, describeModel(r), "Choose the effort", cmp.Or(e.Effort, "default"), slash.Choices(levels...))
	}
	level := strings.Replace(strings.ToLower(r.Args), "max", "xhigh", 1)
	if !slices.Contains(levels, level) && level != "clear" {
		return "", slash.Refusal(r.T("The levels are %s.", strings.Join(levels, ", ")))
	}
	return changeModel(r, r.Models.SetEffort, level)
}
