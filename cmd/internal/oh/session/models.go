package session

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Endpoint returns the model that a new session uses.
func (r *Runtime) Endpoint() (settings.Endpoint, error) {
	s, err := r.Settings()
	if err != nil {
		return settings.Endpoint{}, err
	}
	return endpointOf(s, agentSpec{})
}

// adviceForOh turns what the settings say to a user of ohmo into what suits oh.
var adviceForOh = strings.NewReplacer("`ohmo config set", "`oh config set", "`ohmo config`", "`oh setup`", "`ohmo auth", "`oh auth", " and restart the gateway", "", " or --profile", "")

func endpointOf(s *settings.Settings, p agentSpec) (e settings.Endpoint, err error) {
	if p.profile != "" {
		e, err = s.Named(p.profile, "")
	} else {
		e, err = s.Endpoint("")
	}
	if err != nil {
		return e, errors.New(adviceForOh.Replace(err.Error()))
	}
	e = s.WithModel(e, p.model)
	e.Effort = cmp.Or(p.effort, e.Effort)
	for _, d := range p.lineage {
		e = s.ForSubagent(e, d.Model, d.Effort)
	}
	return e, nil
}

func (r *Runtime) provider(e settings.Endpoint, err error) model.Provider {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.providers[e] == nil {
		r.providers[e], err = modelclient.New(e)
	}
	if err != nil {
		delete(r.providers, e)
		return noModel{err}
	}
	return r.providers[e]
}

// noModel fails each request, which leaves the commands and the fallbacks working.
type noModel struct{ reason error }

func (noModel) Info() model.Info { return model.Info{} }

func (n noModel) Stream(context.Context, model.Request, func(model.Delta)) (model.Response, error) {
	if failure, ok := errors.AsType[*model.Error](n.reason); ok {
		return model.Response{}, failure
	}
	return model.Response{}, &model.Error{Kind: model.Unauthorized, Advice: n.reason.Error()}
}
