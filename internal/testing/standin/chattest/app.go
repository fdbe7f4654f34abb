package chattest

import (
	"context"
	"slices"
)

// App is [Base] for a platform whose bots are apps with scopes, which get their events
// over websockets. Code is the type of its error codes.
type App[Code any] struct {
	Base
	Scopes []string
	Conns  []*Conn

	refusals map[string][]Code
	stalled  []string
}

// Conn is one of an app's websockets.
type Conn struct {
	Drop context.CancelFunc
	Deaf bool
}

// Refuse answers a route's next calls with these codes, one each. The zero code lets its call through.
func (a *App[Code]) Refuse(route string, codes ...Code) {
	defer a.Change()()
	if a.refusals == nil {
		a.refusals = map[string][]Code{}
	}
	a.refusals[route] = codes
}

// TakeRefusal returns the code for a route's next call. The lock is held.
func (a *App[Code]) TakeRefusal(route string) (code Code) {
	if codes := a.refusals[route]; len(codes) > 0 {
		code, a.refusals[route] = codes[0], codes[1:]
	}
	return code
}

// Stall leaves a route's calls unanswered until the result is called.
func (a *App[Code]) Stall(route string) (release func()) {
	defer a.Change()()
	a.stalled = append(a.stalled, route)
	return func() {
		defer a.Change()()
		a.stalled = slices.DeleteFunc(a.stalled, func(other string) bool { return other == route })
	}
}

// UntilFlowing waits while a route is stalled, and reports whether the call is still wanted.
func (a *App[Code]) UntilFlowing(ctx context.Context, route string) bool {
	return a.Until(ctx, func() bool { return !slices.Contains(a.stalled, route) })
}

// Revoke takes scopes from the app.
func (a *App[Code]) Revoke(scopes ...string) {
	defer a.Change()()
	a.Scopes = slices.DeleteFunc(a.Scopes, func(scope string) bool { return slices.Contains(scopes, scope) })
}

// Deafen leaves the present connections open, but silent in both directions.
func (a *App[Code]) Deafen() {
	defer a.Change()()
	for _, c := range a.Conns {
		c.Deaf = true
	}
}

// Disconnect implements [Platform].
func (a *App[Code]) Disconnect() (restore func()) {
	defer a.Change()()
	for _, c := range a.Conns {
		c.Drop()
	}
	a.Offline, a.Conns = true, nil
	return func() {
		defer a.Change()()
		a.Offline = false
	}
}
