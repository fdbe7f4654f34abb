package console

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
)

// overview counts what needs the owner.
type overview struct {
	Approvals  int `json:"approvals"`
	Strangers  int `json:"strangers"`
	Deliveries int `json:"deliveries"`
	Problems   int `json:"problems"`
}

func (v *apiCall) overview() (overview, error) {
	open, approvalsErr := v.tx.ApprovalsFor(v.owner)
	admissions, admissionsErr := people.Admissions(v.tx)
	troubled, troubledErr := v.tx.CountTroubled()
	h, err := v.health()
	o := overview{Approvals: len(open), Deliveries: troubled}
	for _, a := range admissions {
		if a.Standing == people.Asked {
			o.Strangers++
		}
	}
	if h.NoModel != "" || h.ModelError != "" {
		o.Problems++
	}
	for _, c := range h.Channels {
		if c.State == control.Failing {
			o.Problems++
		}
	}
	for _, s := range h.MCP {
		if s.State == mcp.Down || s.State == mcp.Unauthorised || s.State == mcp.Skipped {
			o.Problems++
		}
	}
	return o, errors.Join(approvalsErr, admissionsErr, troubledErr, err)
}

// health reports the gateway's state, as seen by the replica that serves the request.
type health struct {
	Version    string            `json:"version"`
	Database   string            `json:"database"`
	Model      string            `json:"model"`
	Profile    string            `json:"profile"`
	NoModel    string            `json:"no_model,omitempty"`
	ModelError string            `json:"model_error,omitempty"`
	OwnerCode  string            `json:"owner_code,omitempty"`
	Channels   []control.Channel `json:"channels"`
	MCP        []server          `json:"mcp"`
	Warnings   []string          `json:"warnings"`
	Running    int               `json:"running"`
	Waiting    int               `json:"waiting"`
	Inbox      int               `json:"inbox"`
	Outbox     int               `json:"outbox"`
}

type server struct {
	Name      string    `json:"name"`
	Transport string    `json:"transport"`
	Target    string    `json:"target"`
	State     mcp.State `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	Tools     int       `json:"tools"`
}

func (v *apiCall) health() (health, error) {
	status := v.Status(v.request.Context())
	backlog, err := v.tx.Backlog()
	h := health{
		Version: status.Version, Database: status.Database, OwnerCode: status.OwnerCode,
		Channels: append([]control.Channel{}, status.Channels...), MCP: []server{}, Warnings: []string{},
		Running: backlog.Running, Waiting: backlog.Parked, Inbox: backlog.Inbox, Outbox: backlog.Outbox,
	}
	endpoint, unusable := v.Agents.Endpoint(v.owner, "")
	if h.Model, h.Profile = endpoint.Model, endpoint.Profile; unusable != nil {
		h.NoModel = v.Secrets.Remove(unusable.Error())
	}
	h.ModelError = v.Secrets.Remove(v.Turns.ModelFailure())
	for i, c := range h.Channels {
		if cause := v.Outbox.SendFailure(c.Name); cause != "" && c.State != control.Failing {
			h.Channels[i].State, h.Channels[i].Error = control.Failing, v.T("Messages to it do not go through: %s", cause)
		}
	}
	for _, s := range v.Agents.Loader.MCPServers(v.request.Context(), 0) {
		h.MCP = append(h.MCP, server{s.Name, s.Transport, s.Target, s.State, s.Reason, s.Tools})
	}
	for _, warning := range v.Config.Warnings() {
		h.Warnings = append(h.Warnings, v.Secrets.Remove(warning))
	}
	return h, err
}
