package wizard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// The choices that follow the profiles.
const (
	otherService = -1 - iota
	noService
)

func (w *wizard) askModel(ctx context.Context) error {
	for {
		endpoint, err := w.askService(ctx)
		if err != nil || endpoint == nil {
			return err
		}
		if w.draft != nil && w.draft.Profile == endpoint.Profile {
			if endpoint.Model = w.draft.Model; w.draft.APIKey != "" {
				endpoint.APIKey, endpoint.KeySource = w.draft.APIKey, w.draft.KeySource
			}
		}
		if err := askRegion(ctx, endpoint); err != nil {
			return err
		}
		if err := w.askKey(ctx, endpoint); err != nil {
			return err
		}
		// A login that failed is reported like a key that did.
		failed := w.logIn(ctx, endpoint)
		if errors.Is(failed, huh.ErrUserAborted) {
			return failed
		}
		if err := askModelName(ctx, endpoint); err != nil {
			return err
		}
		nextStep, err := w.check(ctx, "with the service", func(ctx context.Context) (string, error) {
			if failed != nil {
				return "", failed
			}
			return fmt.Sprintf("The profile %s is accepted.", endpoint.Profile), configure.CheckModel(ctx, *endpoint)
		})
		if err != nil || nextStep == skip {
			return err
		}
		if w.draft = endpoint; nextStep == keep {
			w.endpoint, w.changes["provider_profile"] = endpoint, endpoint.Profile
			return nil
		}
	}
}

// logIn makes a subscription's login, if it has none or the last one was not accepted.
func (w *wizard) logIn(ctx context.Context, e *settings.Endpoint) error {
	again := w.draft != nil && w.draft.Profile == e.Profile
	if e.Login == "" || e.Ready() && !again {
		return nil
	}
	err := auth.SignIn(ctx, w.Out, e)
	w.secrets.Add(e.APIKey)
	return err
}

// askService returns nil if the step is skipped.
func (w *wizard) askService(ctx context.Context) (*settings.Endpoint, error) {
	choices := w.settings.Choices()
	named := w.profile
	if w.Workspace.Dir != "" {
		named, _ = w.Workspace.Get("provider_profile")
	}
	current, _ := w.settings.Endpoint(named)
	if w.draft != nil {
		named = w.draft.Profile
	} else if current.Profile != "" && w.profile == "" {
		named = current.Profile
	}
	chosen := slices.IndexFunc(choices, func(e settings.Endpoint) bool { return e.Profile == named })
	if chosen < 0 && w.draft == nil {
		chosen = 0
	}
	var options []huh.Option[int]
	for i, choice := range choices {
		options = append(options, huh.NewOption(describe(choice), i))
	}
	options = append(options, huh.NewOption("Another service", otherService), huh.NewOption("Skip this step", noService))
	if err := form.Ask(ctx, huh.NewSelect[int]().Title("Which model service?").Options(options...).Value(&chosen)); err != nil {
		return nil, err
	}
	switch chosen {
	case noService:
		return nil, nil
	case otherService:
		return w.askAddress(ctx, choices)
	}
	return &choices[chosen], nil
}

func describe(e settings.Endpoint) string {
	switch {
	case e.Login != "" && e.Ready():
		return e.Profile + " (subscription, has a login)"
	case e.Login != "":
		return e.Profile + " (subscription)"
	}
	host := configure.Host(e)
	if e.APIKey != "" {
		host += ", has a key"
	}
	return fmt.Sprintf("%s (%s)", e.Profile, host)
}

func (w *wizard) askAddress(ctx context.Context, known []settings.Endpoint) (*settings.Endpoint, error) {
	var address jsonfile.URL
	input := huh.NewInput().Title("Its address").Placeholder("https://api.example.com/v1").
		Validate(func(text string) error { return address.UnmarshalText([]byte(strings.TrimSpace(text))) })
	if w.draft != nil && w.draft.KeySource == "" {
		address = jsonfile.URL(w.draft.BaseURL)
	}
	if _, err := text(ctx, input, string(address)); err != nil {
		return nil, err
	}
	endpoint, err := configure.ServiceAt(string(address), known, func() (format settings.Format, _ error) {
		err := form.Ask(ctx, huh.NewSelect[settings.Format]().Title("Which API does it speak?").Value(&format).Options(
			huh.NewOption("OpenAI's chat completions, as most do", settings.ChatFormat),
			huh.NewOption("OpenAI's Responses", settings.ResponsesFormat), huh.NewOption("Anthropic's Messages", settings.AnthropicFormat),
		))
		return format, err
	})
	return &endpoint, err
}

func askRegion(ctx context.Context, e *settings.Endpoint) error {
	china, international := settings.Regions(e.BaseURL)
	if china == "" {
		return nil
	}
	before := e.BaseURL
	err := form.Ask(ctx, huh.NewSelect[string]().Title("Which region is your account in?").Description("A key works in only one.").Value(&e.BaseURL).Options(
		huh.NewOption("Mainland China ("+china+")", china), huh.NewOption("International ("+international+")", international),
	))
	// A key in a file was stored for its address. One that is in a variable, or has just been typed, is tied to none.
	if e.BaseURL != before && e.KeySource != "" && os.Getenv(e.KeySource) == "" {
		e.APIKey, e.KeySource = "", ""
	}
	return err
}

// askModelName offers the models that the service lists, and takes any other name.
func askModelName(ctx context.Context, e *settings.Endpoint) error {
	if names := configure.ChatModels(ctx, *e); len(names) > 0 {
		const shown = 12
		// The present model comes first, since a long list does not scroll to the chosen one.
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == e.Model || name == e.Model+":latest" })
		options := append(huh.NewOptions(others...), huh.NewOption("Another name", ""))
		if len(others) < len(names) {
			options = slices.Insert(options, 0, huh.NewOption(e.Model, e.Model))
		} else if e.Model != "" {
			options = slices.Insert(options, 0, huh.NewOption(e.Model+" (not in the service's list)", e.Model))
		}
		chosen := options[0].Value
		list := huh.NewSelect[string]().Title("Which model?").Description("Press / to search.").Value(&chosen).Options(options...)
		if err := form.Ask(ctx, list.Height(min(len(options), shown)+2)); err != nil {
			return err
		}
		if chosen != "" {
			e.Model = chosen
			return nil
		}
	}
	input := huh.NewInput().Title("The model's name").Validate(func(name string) error {
		if strings.TrimSpace(name) == "" && e.Model == "" {
			return errors.New("give the model's name, as the service lists it")
		}
		return nil
	})
	name, err := text(ctx, input, e.Model)
	e.Model = cmp.Or(name, e.Model)
	return err
}

func (w *wizard) askKey(ctx context.Context, e *settings.Endpoint) error {
	if e.Login != "" {
		return nil
	}
	help := "A service on this machine may need none."
	switch {
	case e.KeySource != "":
		help = "Press Enter to keep the one in " + e.KeySource + "."
	case e.APIKey != "":
		help = "Press Enter to keep the one you gave."
	}
	key, err := secret(ctx, "API key", help)
	if key != "" {
		e.APIKey, e.KeySource = key, ""
		w.secrets.Add(key)
	}
	return err
}
