package agents

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Endpoint returns the endpoint that serves a person first, in a conversation with a persona.
func (f *Factory) Endpoint(p store.Person, persona string) (settings.Endpoint, error) {
	setup, err := f.Setup()
	chosen, personaErr := f.personaSettings(persona)
	if err := cmp.Or(err, personaErr); err != nil {
		return settings.Endpoint{}, err
	}
	endpoints, err := f.endpoints(setup.Settings, p, chosen)
	if err != nil {
		return settings.Endpoint{}, err
	}
	return endpoints[0], nil
}

// Window returns the tokens that an endpoint's model takes, as far as its provider has learnt them.
func (f *Factory) Window(e settings.Endpoint) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if used := f.providers[e]; used != nil {
		return used.Info().Window
	}
	return e.Window
}

// CheckChoice says why a person's choice of model, or of effort, would have no effect with a persona.
func (f *Factory) CheckChoice(persona string, effort bool) error {
	chosen, err := f.personaSettings(persona)
	if effort && chosen.Effort != "" || !effort && chosen.Profile+chosen.Model != "" {
		return lang.Errorf("This chat's persona sets that, in %s.", filepath.Join(f.workspace.OfPersona(persona).Dir, "persona.json"))
	}
	return err
}

// Named returns a profile's endpoint.
func (f *Factory) Named(profile string) (settings.Endpoint, error) {
	setup, err := f.Setup()
	if err != nil {
		return settings.Endpoint{}, err
	}
	return setup.Settings.Named(profile, "")
}

// endpoints returns a person's endpoint and then its fallbacks. If that one cannot
// be used, it returns the reason and only the fallbacks.
func (f *Factory) endpoints(s *settings.Settings, p store.Person, persona config.PersonaSettings) ([]settings.Endpoint, error) {
	var choice store.Choice
	if p.Owner {
		choice = p.Choice
	}
	if persona.Profile != "" || persona.Model != "" {
		choice.Profile, choice.Model = persona.Profile, persona.Model
	}
	choice.Effort = cmp.Or(persona.Effort, choice.Effort)
	first, err := s.Endpoint(f.config.ProviderProfile)
	if choice.Profile != "" && choice.Profile != first.Profile {
		first, err = s.Named(choice.Profile, "")
	}
	all := slices.DeleteFunc(s.Fallbacks(), func(e settings.Endpoint) bool { return e.Profile == first.Profile })
	if persona.Profile != "" {
		all = nil // It may have been chosen to keep these conversations from the other providers.
	}
	if err == nil {
		all = slices.Insert(all, 0, s.WithModel(first, choice.Model))
	}
	for i := range all {
		all[i].Effort = cmp.Or(choice.Effort, all[i].Effort)
	}
	all = slices.DeleteFunc(all, func(e settings.Endpoint) bool { return !f.mayUse(p, e) })
	if len(all) == 0 && err == nil {
		err = lang.Errorf("The model is the owner's subscription, which serves only them. The owner can add a profile with a key to `fallback_profiles`, or set `share_subscription`.")
	}
	return all, err
}

func (f *Factory) mayUse(p store.Person, e settings.Endpoint) bool {
	return e.Login == "" || p.Owner || f.config.ShareSubscription
}

// models returns at least one provider.
func (f *Factory) models(setup *Setup, p store.Person, persona config.PersonaSettings, task *store.Task) (models []model.Provider) {
	endpoints, err := f.endpoints(setup.Settings, p, persona)
	if err != nil {
		models = append(models, noModel{err})
	}
	if err == nil && task != nil {
		for _, d := range task.Lineage {
			if !p.Owner {
				d.Model = "" // Only the owner's subagents choose their model.
			}
			endpoints[0] = setup.Settings.ForSubagent(endpoints[0], d.Model, d.Effort)
		}
	}
	for _, e := range endpoints {
		models = append(models, f.provider(e))
	}
	return models
}

// Background returns the model for a person's background work: a persona's own profile, else memory.profile, else the person's.
func (f *Factory) Background(p store.Person, persona string) model.Provider {
	e, err := f.Endpoint(p, persona)
	chosen, unreadable := f.personaSettings(persona)
	if profile := f.config.Memory.Profile; profile != "" && chosen.Profile == "" && unreadable == nil {
		if own, ownErr := f.Named(profile); ownErr != nil || f.mayUse(p, own) {
			e, err = own, ownErr
		}
	}
	if err != nil {
		return noModel{err}
	}
	return f.provider(e)
}

func (f *Factory) provider(e settings.Endpoint) model.Provider {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.providers[e] == nil {
		made, err := modelclient.New(e)
		if err != nil {
			return noModel{err}
		}
		f.providers[e] = made
	}
	return f.providers[e]
}

// noModel fails each request, which leaves /run and the fallbacks working.
type noModel struct{ reason error }

func (noModel) Info() model.Info { return model.Info{} }

func (n noModel) Stream(ctx context.Context, _ model.Request, _ func(model.Delta)) (model.Response, error) {
	advice := lang.From(ctx).Explain(n.reason)
	if failure, ok := errors.AsType[*model.Error](n.reason); ok {
		advice = failure.Advice
	}
	return model.Response{}, &model.Error{Kind: model.Unauthorized, Advice: advice}
}
