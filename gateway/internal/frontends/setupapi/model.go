package setupapi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type modelState struct {
	// Profile and Model are the owner's. Problem says why a model that was set up cannot be used.
	Profile  string    `json:"profile,omitempty"`
	Model    string    `json:"model,omitempty"`
	Problem  string    `json:"problem,omitempty"`
	Services []service `json:"services"`
}

type service struct {
	Profile string         `json:"profile"`
	Label   string         `json:"label"`
	Host    string         `json:"host,omitempty"`
	Login   settings.Login `json:"login,omitempty"`
	Model   string         `json:"model"`
	// Ready means that it has a key or a login.
	Ready bool `json:"ready"`
	// Region is set where the vendor has two.
	Region string `json:"region,omitempty"`
}

const (
	inChina = "china"
	abroad  = "international"
)

func (c *call) model(owner *store.Person) modelState {
	e, err := c.Agents.Endpoint(*cmp.Or(owner, &store.Person{Owner: true}), "")
	state := modelState{Profile: e.Profile, Model: c.show(e.Model), Problem: c.explain(err), Services: []service{}}
	setup, err := c.Agents.Setup()
	if err != nil {
		return state
	}
	labels := map[string]string{}
	for _, p := range setup.Settings.Profiles() {
		labels[p.Name] = p.Label
	}
	for _, e := range setup.Settings.Choices() {
		s := service{Profile: e.Profile, Label: cmp.Or(labels[e.Profile], e.Profile), Login: e.Login, Model: c.show(e.Model), Ready: e.Ready()}
		if e.Login == "" {
			s.Host = configure.Host(e)
		}
		if china, international := settings.Regions(e.BaseURL); china != "" {
			s.Region = map[string]string{china: inChina, international: abroad}[e.BaseURL]
		}
		state.Services = append(state.Services, s)
	}
	// Having chosen nothing yet is no fault, and its usual advice is for a terminal.
	if c.Config.ProviderProfile == "" && !slices.ContainsFunc(state.Services, func(s service) bool { return s.Ready && s.Login == "" }) {
		state.Problem = ""
	}
	return state
}

// modelChoice has a profile, or else the address and the format of another service.
type modelChoice struct {
	Profile string `json:"profile"`
	Address string `json:"address"`
	Format  string `json:"format"`
	Region  string `json:"region"`
	// Key is empty to keep the stored one.
	Key   string `json:"key"`
	Model string `json:"model"`
}

// endpoint has a stored key only if it also has the address for which that was stored.
func (c *call) endpoint(in modelChoice) (e settings.Endpoint, s *settings.Settings, err error) {
	key := textfile.Trim(in.Key)
	c.hide(key)
	c.hide(jsonfile.Passwords(in.Address)...)
	setup, err := c.Agents.Setup()
	if err != nil {
		return e, nil, err
	}
	known := setup.Settings.Choices()
	if in.Profile == "" {
		e, err = configure.ServiceAt(in.Address, known, func() (settings.Format, error) { return cmp.Or(in.Format, settings.ChatFormat), nil })
	}
	var stored settings.Endpoint
	if i := slices.IndexFunc(known, func(k settings.Endpoint) bool { return k.Profile == cmp.Or(in.Profile, e.Profile) }); i >= 0 {
		stored = known[i]
	}
	if in.Profile != "" {
		china, international := settings.Regions(stored.BaseURL)
		e = stored
		e.BaseURL = cmp.Or(map[string]string{inChina: china, abroad: international}[in.Region], e.BaseURL)
	}
	switch e.Model = cmp.Or(textfile.Trim(in.Model), e.Model); {
	case err != nil:
	case e.Profile == "":
		err = lang.Errorf("there is no such service")
	case strings.Contains(in.Address+key+in.Model, "${"):
		err = lang.Errorf("enter the values themselves; variables are not filled in here")
	case key != "" && !login.IsToken(key):
		err = lang.Errorf("that is not a key, which is one word of Latin letters, digits and signs")
	case e.Login != "" && e.BaseURL != stored.BaseURL:
		// The address's host has the name of a subscription's profile.
		err = lang.Errorf("a login is not sent to a new address; give this host by its full name or its IP address")
	case key != "":
		e.APIKey, e.KeySource = key, ""
	case stored.APIKey != "" && e.BaseURL != stored.BaseURL:
		err = lang.Errorf("the stored key is not sent to a new address; enter it again")
	case e.APIKey == "" && e.Login == "" && !httpclient.IsLoopback(e.BaseURL):
		// Only a profile that is saved as taking none can be used without a key.
		if _, unusable := setup.Settings.Named(e.Profile, ""); unusable != nil {
			err = lang.Errorf("enter a key; if the service asks for none, any word will do")
		}
	}
	return e, setup.Settings, err
}

type modelNames struct {
	Names []string `json:"names"`
}

func (c *call) listModels(in modelChoice) (modelNames, error) {
	e, _, err := c.endpoint(in)
	if err != nil {
		return modelNames{}, err
	}
	list := modelNames{[]string{}}
	for _, name := range configure.ChatModels(c.ctx, e) {
		list.Names = append(list.Names, c.show(name))
	}
	return list, nil
}

func (c *call) chooseModel(in modelChoice) (saved, error) {
	e, s, err := c.endpoint(in)
	if err != nil {
		return saved{}, err
	}
	if e.Model == "" {
		return saved{}, lang.Errorf("give the model's name, as the service lists it")
	}
	if err := c.check(func(ctx context.Context) error { return configure.CheckModel(ctx, e) }); err != nil {
		return saved{}, err
	}
	// A model that the owner has chosen in chat would beat this one.
	if err := c.asOwner(func(tx *store.Tx, owner store.Person) error {
		owner.Choice.Profile, owner.Choice.Model = "", ""
		return tx.SavePerson(&owner)
	}); err != nil {
		return saved{}, err
	}
	answer, err := c.apply(c.T("Saved: %s works.", e.Model), func() error {
		if err := c.Workspace.Set(configure.Changes{"provider_profile": e.Profile}); err != nil {
			return err
		}
		// The key comes last, since a failure does not put credentials.json back.
		return s.Save(e)
	})
	if err == nil {
		c.Turns.ModelWorks()
	}
	return answer, err
}

// check gives a service its time to answer.
func (c *call) check(try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(c.ctx, configure.CheckTimeout)
	defer cancel()
	err := try(ctx)
	if err != nil && ctx.Err() != nil {
		return lang.Errorf("the service did not answer within %.0f seconds", configure.CheckTimeout.Seconds())
	}
	return err
}

func (c *call) signInToModel(in modelChoice) (signInPage, error) {
	e, _, err := c.endpoint(in)
	if err != nil || e.Login != settings.ChatGPTLogin {
		return signInPage{}, cmp.Or(err, lang.Errorf("there is no such service"))
	}
	return c.beginSignIn(func(ctx context.Context, s *signIn) error {
		attempt, err := login.BeginSignIn(e, false)
		if err != nil {
			return err
		}
		defer attempt.Close()
		address, err := s.visit(attempt.URL, attempt.Returned)
		if err != nil {
			return err
		}
		return attempt.Finish(ctx, address)
	})
}
