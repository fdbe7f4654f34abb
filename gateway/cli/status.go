package cli

import (
	"context"
	"encoding/json"

	"github.com/ohmo-dev/ohmo/gateway/internal/control"
)

func (in *invocation) status(ctx context.Context) error {
	status, err := control.Find(ctx, in.workspace)
	if err != nil {
		return err
	}
	if !status.Running {
		status = in.statusAtRest()
	}
	text, err := json.MarshalIndent(status, "", "  ")
	if err != nil {
		return err
	}
	in.say("%s", text)
	return nil
}

// statusAtRest describes the gateway that would start now.
func (in *invocation) statusAtRest() (status control.Status) {
	if err := in.canStart(); err != nil {
		status.LastError = err.Error()
		return status
	}
	status.ProviderProfile = in.config.ProviderProfile
	if endpoint, err := in.settings.Endpoint(in.config.ProviderProfile); err == nil {
		status.ProviderProfile = endpoint.Profile
	}
	status.EnabledChannels = in.config.EnabledChannels
	return status
}
