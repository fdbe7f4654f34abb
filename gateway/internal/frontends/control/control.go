// Package control lets commands find a running gateway and ask how it is. The
// gateway records its address and a token in the workspace; no port is ever tried.
package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// StatusPath is the route that serves [Status] to the holder of the token.
const StatusPath = "/api/v1/status"

// Status is the output of `ohmo gateway status`.
type Status struct {
	Running bool `json:"running"`
	// PID is zero, and null in JSON, when no gateway runs. So is LastError when empty.
	PID             int      `json:"pid"`
	ActiveSessions  int      `json:"active_sessions"`
	ProviderProfile string   `json:"provider_profile"`
	EnabledChannels []string `json:"enabled_channels"`
	LastError       string   `json:"last_error"`

	// Ready means that the database and every channel work.
	Ready    bool      `json:"ready"`
	Version  string    `json:"version,omitempty"`
	Address  string    `json:"address,omitempty"`
	Database string    `json:"database,omitempty"`
	Channels []Channel `json:"channels,omitempty"`
	// OwnerCode is set while the gateway has no owner.
	OwnerCode string `json:"owner_code,omitempty"`
	// Service names the service manager that the gateway is installed with. The command fills it in.
	Service string `json:"service,omitempty"`
}

// MarshalJSON writes the nulls and the empty list that the Python version does.
func (s Status) MarshalJSON() ([]byte, error) {
	type plain Status
	out := struct {
		Running   bool    `json:"running"`
		PID       *int    `json:"pid"`
		LastError *string `json:"last_error"`
		plain
	}{Running: s.Running, plain: plain(s)}
	if s.PID != 0 {
		out.PID = &s.PID
	}
	if s.LastError != "" {
		out.LastError = &s.LastError
	}
	if s.EnabledChannels == nil {
		out.EnabledChannels = []string{}
	}
	return json.Marshal(out)
}

// Channel is the state of one channel's receiver.
type Channel struct {
	Name  string       `json:"name"`
	State ChannelState `json:"state"`
	Error string       `json:"error,omitempty"`
}

// ChannelState is a word for how a channel is.
type ChannelState string

// The states of a channel.
const (
	Connecting ChannelState = "connecting"
	Connected  ChannelState = "connected"
	// Standby means that another replica is receiving.
	Standby ChannelState = "standby"
	Failing ChannelState = "failing"
)

// Works reports whether the channel's messages are being received, here or elsewhere.
func (c Channel) Works() bool { return c.State == Connected || c.State == Standby }

// Record is how to reach a gateway.
type Record struct {
	PID     int    `json:"pid"`
	Address string `json:"address"`
	Token   string `json:"token"`
}

// portVariable passes a gateway's port on to the one that it restarts as.
const portVariable = "OHMO_PORT_BEFORE_RESTART"

// KeepPort has this process's next gateway prefer the running one's port, at which an open console waits for it.
func KeepPort(w config.Workspace) {
	if r, err := read(w); err == nil && r.PID == os.Getpid() {
		_, port, _ := net.SplitHostPort(r.Address)
		_ = os.Setenv(portVariable, port) // At worst the port moves.
	}
}

// Listen takes port 0 to mean the one that [KeepPort] kept, if that is free.
func Listen(address string) (net.Listener, error) {
	if host, port, _ := net.SplitHostPort(address); port == "0" && os.Getenv(portVariable) != "" {
		if listener, err := net.Listen("tcp", net.JoinHostPort(host, os.Getenv(portVariable))); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", address)
}

// Publish writes the record.
func (r Record) Publish(w config.Workspace) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.RunPath()), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(w.RunPath(), data, 0o600)
}

// Withdraw removes the record, unless another replica has since written its own.
func (r Record) Withdraw(w config.Workspace) error {
	if current, err := read(w); err != nil || current != r {
		return err
	}
	return os.Remove(w.RunPath())
}

// read returns the zero Record if there is none.
func read(w config.Workspace) (r Record, err error) {
	data, err := os.ReadFile(w.RunPath())
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, fmt.Errorf("cannot read %s; delete it if no gateway is running: %w", w.RunPath(), err)
	}
	return r, nil
}

// Client returns the way to the API of the workspace's running gateway, whatever host a request names.
func Client(w config.Workspace) http.RoundTripper { return &client{workspace: w} }

type client struct {
	workspace config.Workspace
	// transport is bare: the token must not go through a proxy.
	transport http.Transport
}

// RoundTrip reads the record each time, since a restart changes it.
func (c *client) RoundTrip(req *http.Request) (*http.Response, error) {
	r, err := read(c.workspace)
	if err != nil || r.Address == "" {
		return nil, cmp.Or(err, errors.New("the gateway is not running"))
	}
	req = req.Clone(req.Context())
	req.URL.Host, req.Host = r.Address, r.Address
	req.Header.Set("Authorization", "Bearer "+r.Token)
	return c.transport.RoundTrip(req)
}

// Find asks the workspace's gateway for its status. A record that leads nowhere,
// as after a kill, means that none is running.
func Find(ctx context.Context, w config.Workspace) (Status, error) {
	r, err := read(w)
	if err != nil || r.Address == "" {
		return Status{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	status, ok := r.ask(ctx)
	if !ok && ctx.Err() != nil {
		return Status{}, fmt.Errorf("the gateway (process %d) does not answer at %s: %w", r.PID, r.Address, ctx.Err())
	}
	return status, nil
}

func (r Record) ask(ctx context.Context) (Status, bool) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.Address+StatusPath, nil)
	if err != nil {
		return Status{}, false
	}
	req.Header.Set("Authorization", "Bearer "+r.Token)
	// A bare transport: the token must not go through a proxy or a redirect.
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return Status{}, false
	}
	defer resp.Body.Close()
	var status Status
	if resp.StatusCode != http.StatusOK || json.NewDecoder(resp.Body).Decode(&status) != nil || status.PID != r.PID {
		return Status{}, false
	}
	return status, true
}
