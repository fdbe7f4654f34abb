// Package editor serves oh's sessions to an editor over the Agent Client Protocol, version 1.
package editor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	maxListed = 100
	// announceAfter lets the answer to session/new go first, since an editor drops the updates of a session that it does not know.
	announceAfter = 200 * time.Millisecond
)

// Open makes the runtime of one session, in a folder and with further MCP servers as JSON.
type Open func(dir, servers string) (*session.Runtime, error)

type agent struct {
	open Open
	// connected is closed once conn is set.
	conn      *acp.AgentSideConnection
	connected chan struct{}

	mu       sync.Mutex
	sessions map[acp.SessionId]*view
}

// Serve runs until the editor closes in, or ctx ends.
func Serve(ctx context.Context, open Open, in io.Reader, out io.Writer) {
	a := &agent{open: open, connected: make(chan struct{}), sessions: map[acp.SessionId]*view{}}
	a.conn = acp.NewAgentSideConnection(a, out, in)
	a.conn.SetLogger(slog.New(slog.DiscardHandler)) // It would log messages that it cannot read, with any keys in them.
	close(a.connected)
	select {
	case <-a.conn.Done():
	case <-ctx.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, v := range a.sessions {
		v.close()
	}
}

// invalid is an error whose message the editor shows.
func invalid(err error) error {
	refusal := acp.NewInvalidParams(nil)
	refusal.Message = err.Error()
	return refusal
}

func (a *agent) Initialize(context.Context, acp.InitializeRequest) (acp.InitializeResponse, error) {
	return acp.InitializeResponse{
		ProtocolVersion: acp.ProtocolVersionNumber, AgentInfo: &acp.Implementation{Name: "oh", Version: version.Number}, AuthMethods: []acp.AuthMethod{},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession: true, McpCapabilities: acp.McpCapabilities{Http: true, Sse: true}, PromptCapabilities: acp.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: acp.SessionCapabilities{Close: &acp.SessionCloseCapabilities{}, List: &acp.SessionListCapabilities{}},
		},
	}, nil
}

// mcpServer is an entry of mcp_servers.
type mcpServer struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9-]+`)

func serversJSON(given []acp.McpServer) string {
	servers := map[string]mcpServer{}
	for _, g := range given {
		name, s := "", mcpServer{Env: map[string]string{}, Headers: map[string]string{}}
		var headers []acp.HttpHeader
		switch {
		case g.Stdio != nil:
			name, s.Type, s.Command, s.Args = g.Stdio.Name, "stdio", g.Stdio.Command, g.Stdio.Args
			for _, variable := range g.Stdio.Env {
				s.Env[variable.Name] = variable.Value
			}
		case g.Http != nil:
			name, s.Type, s.URL, headers = g.Http.Name, "http", g.Http.Url, g.Http.Headers
		case g.Sse != nil:
			name, s.Type, s.URL, headers = g.Sse.Name, "sse", g.Sse.Url, g.Sse.Headers
		default:
			continue
		}
		for _, header := range headers {
			s.Headers[header.Name] = header.Value
		}
		servers[notInName.ReplaceAllString(name, "_")] = s
	}
	data, _ := json.Marshal(map[string]map[string]mcpServer{"mcpServers": servers}) // It has only strings.
	return string(data)
}

func (a *agent) runtime(dir string, servers []acp.McpServer) (*session.Runtime, error) {
	if !filepath.IsAbs(dir) {
		return nil, invalid(errors.New("cwd must be an absolute path"))
	}
	rt, err := a.open(dir, serversJSON(servers))
	if err != nil {
		return nil, invalid(err)
	}
	return rt, nil
}

func (a *agent) start(rt *session.Runtime, saved *sessionfile.Session) *view {
	<-a.connected
	v := newView(a.conn, rt, saved)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[v.id] = v
	return v
}

func (a *agent) NewSession(_ context.Context, p acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	rt, err := a.runtime(p.Cwd, p.McpServers)
	if err != nil {
		return acp.NewSessionResponse{}, err
	}
	v := a.start(rt, sessionfile.New())
	time.AfterFunc(announceAfter, v.announce)
	return acp.NewSessionResponse{SessionId: v.id, Modes: modes(v.session.Mode())}, nil
}

func (a *agent) LoadSession(ctx context.Context, p acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	_, _ = a.CloseSession(ctx, acp.CloseSessionRequest{SessionId: p.SessionId}) // It is seldom open.
	rt, err := a.runtime(p.Cwd, p.McpServers)
	if err != nil {
		return acp.LoadSessionResponse{}, err
	}
	saved, err := rt.Store.Find(string(p.SessionId))
	if err == nil && saved.ID != string(p.SessionId) {
		err = fmt.Errorf("there is no session %q", p.SessionId)
	}
	if err != nil {
		rt.Close()
		return acp.LoadSessionResponse{}, invalid(err)
	}
	v := a.start(rt, saved)
	v.announce()
	return acp.LoadSessionResponse{Modes: modes(v.session.Mode())}, nil
}

// ListSessions lists none without a folder, since each folder has its own.
func (a *agent) ListSessions(_ context.Context, p acp.ListSessionsRequest) (acp.ListSessionsResponse, error) {
	listed := acp.ListSessionsResponse{Sessions: []acp.SessionInfo{}}
	if p.Cwd == nil {
		return listed, nil
	}
	rt, err := a.runtime(*p.Cwd, nil)
	if err != nil {
		return listed, err
	}
	defer rt.Close()
	found, _ := rt.Store.List(maxListed) // `oh --resume` names the files that cannot be read.
	for _, s := range found {
		listed.Sessions = append(listed.Sessions, acp.SessionInfo{
			SessionId: acp.SessionId(s.ID), Cwd: *p.Cwd, Title: new(rt.Secrets.Remove(cmp.Or(s.Name, s.Summary()))), UpdatedAt: new(s.Saved.Format(time.RFC3339)),
		})
	}
	return listed, nil
}

func (a *agent) find(id acp.SessionId) (*view, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if v := a.sessions[id]; v != nil {
		return v, nil
	}
	return nil, invalid(fmt.Errorf("the session %q is not open", id))
}

func (a *agent) CloseSession(_ context.Context, p acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	v, err := a.find(p.SessionId)
	if err == nil {
		a.mu.Lock()
		delete(a.sessions, p.SessionId)
		a.mu.Unlock()
		v.close()
	}
	return acp.CloseSessionResponse{}, err
}

func (a *agent) Prompt(ctx context.Context, p acp.PromptRequest) (acp.PromptResponse, error) {
	v, err := a.find(p.SessionId)
	if err != nil {
		return acp.PromptResponse{}, err
	}
	text, pictures, err := readPrompt(p.Prompt, v.redact)
	if err != nil {
		return acp.PromptResponse{}, invalid(err)
	}
	reason, err := v.prompt(ctx, text, pictures)
	if err != nil {
		return acp.PromptResponse{}, invalid(err)
	}
	return acp.PromptResponse{StopReason: reason}, nil
}

// Cancel has nothing to do, since the library ends the context of the prompt.
func (*agent) Cancel(context.Context, acp.CancelNotification) error { return nil }

func modes(current permission.Mode) *acp.SessionModeState {
	return &acp.SessionModeState{CurrentModeId: acp.SessionModeId(cmp.Or(current, permission.Default)), AvailableModes: []acp.SessionMode{
		{Id: acp.SessionModeId(permission.Default), Name: "Ask", Description: new("Asks before any change")},
		{Id: acp.SessionModeId(permission.Plan), Name: "Plan", Description: new("Reads and proposes, and changes nothing")},
		{Id: acp.SessionModeId(permission.FullAuto), Name: "Full auto", Description: new("Edits and runs commands without asking")},
	}}
}

func (a *agent) SetSessionMode(_ context.Context, p acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	v, err := a.find(p.SessionId)
	if !slices.ContainsFunc(modes("").AvailableModes, func(m acp.SessionMode) bool { return m.Id == p.ModeId }) {
		err = invalid(fmt.Errorf("there is no mode %q", p.ModeId))
	}
	if err == nil {
		v.session.SetMode(permission.Mode(p.ModeId))
	}
	return acp.SetSessionModeResponse{}, err
}

// The library's interface has these methods too, which Initialize does not offer.

func (*agent) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, invalid(errors.New("choose a model and give its key with `oh setup`"))
}

func (*agent) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, acp.DeleteSessionRequest) (acp.DeleteSessionResponse, error) {
	return acp.DeleteSessionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionDelete)
}

func (*agent) ResumeSession(context.Context, acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	return acp.ResumeSessionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionResume)
}

func (*agent) SetSessionConfigOption(context.Context, acp.SetSessionConfigOptionRequest) (acp.SetSessionConfigOptionResponse, error) {
	return acp.SetSessionConfigOptionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionSetConfigOption)
}
