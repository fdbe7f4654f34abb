package cli

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/service"
)

func (in *invocation) status(ctx context.Context) error {
	status, err := control.Find(ctx, in.workspace)
	if err != nil {
		return err
	}
	if !status.Running {
		status = in.statusAtRest()
	}
	if installed := service.Installed(in.workspace.Dir); installed != nil {
		status.Service = installed.Manager()
	}
	text, err := json.MarshalIndent(status, "", "  ")
	if err != nil {
		return err
	}
	in.say("%s", text)
	return nil
}

// health is for a container's health check, which goes by the exit code.
func (in *invocation) health(ctx context.Context) error {
	switch status, err := control.Find(ctx, in.workspace); {
	case err != nil:
		return err
	case !status.Running:
		return errors.New("no gateway is running")
	case !status.Ready:
		return errors.New("the gateway is not ready: " + whyNotReady(status))
	}
	in.say("The gateway is ready.")
	return nil
}

// statusAtRest describes the gateway that would start now.
func (in *invocation) statusAtRest() (status control.Status) {
	if err := in.canStart(); err != nil {
		status.LastError = err.Error()
		return status
	}
	if err := store.KnownDamage(in.ownDatabase()); err != nil {
		status.LastError = err.Error()
	}
	status.ProviderProfile = in.config.ProviderProfile
	if endpoint, err := in.settings.Endpoint(in.config.ProviderProfile); err == nil {
		status.ProviderProfile = endpoint.Profile
	}
	status.EnabledChannels = in.config.EnabledChannels
	return status
}
