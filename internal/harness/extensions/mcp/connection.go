package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	maxMessageBytes = 16 << 20
	defaultTimeout  = 600
)

var (
	// These three prove that the server did not act on a request.
	errExpired      = errors.New("the server has forgotten the session")
	errUnauthorised = errors.New("the server wants a login or a key")
	errUnsent       = errors.New("the connection was lost")

	// errScope proves it too, but neither a new connection nor another try would help.
	errScope = errors.New("the login does not allow this")

	errTooLarge = fmt.Errorf("the server sent a message of over %d MB", maxMessageBytes>>20)
)

// connection is one session with a server.
type connection struct {
	wire   transport.Interface
	client *client.Client
	// kind is the transport. Over "http" each call has a request of its own, which can outlive the session.
	kind string
	// changed gets a signal when the server reports that its tools or prompts have changed.
	changed chan struct{}
	// alive ends, with the cause, when no further call should start.
	alive context.Context
	lose  context.CancelCauseFunc
	// open ends when the connection is closed.
	open context.Context
	shut context.CancelFunc
	// release frees the process or the HTTP connections behind the transport.
	release func()
	// calls is held for reading by each call.
	calls sync.RWMutex

	mu sync.Mutex
	// inFlight has each call under way: a tool's exchange, or nil for any other.
	inFlight []*exchange
}

// connect also tries the older SSE transport at an address that refuses the newer.
func (s *server) connect() (*connection, serverLists, error) {
	c, offered, err := s.connectBy(s.entry.Type)
	if errors.Is(err, transport.ErrLegacySSEServer) {
		if c, offered, err = s.connectBy("sse"); err != nil && !errors.Is(err, errUnauthorised) {
			err = fmt.Errorf(`no MCP server answers at its "url" (%s)`, s.explain(err))
		}
	}
	return c, offered, err
}

func (s *server) connectBy(kind string) (_ *connection, offered serverLists, err error) {
	c := &connection{kind: kind, changed: make(chan struct{}, 1)}
	c.open, c.shut = context.WithCancel(s.ctx)
	c.alive, c.lose = context.WithCancelCause(c.open)
	if kind == "stdio" {
		err = s.launch(c)
	} else {
		err = s.dial(c)
	}
	if err != nil {
		c.shut()
		return nil, offered, err
	}
	timer := time.AfterFunc(connectTimeout, func() {
		c.lose(fmt.Errorf("it did not answer within %v", connectTimeout))
		c.shut()
	})
	defer timer.Stop()
	if err = c.handshake(); err == nil {
		offered, err = s.list(c.alive, c)
	}
	if err != nil {
		err = cmp.Or(context.Cause(c.alive), err)
		c.close()
		return nil, offered, err
	}
	return c, offered, nil
}

// handshake tries the handshake first, since some servers exit at any other opening.
// One that refuses it may speak only the later protocol, which has none.
func (c *connection) handshake() error {
	hello := protocol.InitializeRequest{Params: protocol.InitializeParams{ClientInfo: protocol.Implementation{Name: "ohmo", Version: version.Number}}}
	try := func(options ...client.ClientOption) error {
		// The library's SSE transport takes no requests from the server.
		if c.kind != "sse" {
			options = append(options, client.WithElicitationHandler(c))
		}
		c.client = client.NewClient(rawTransport{c.wire, c}, options...)
		c.client.OnNotification(c.notified)
		if err := c.client.Start(c.open); err != nil {
			return err
		}
		_, err := c.client.Initialize(c.alive, hello)
		return err
	}
	err := try(client.WithProtocolVersion(protocol.LATEST_LEGACY_PROTOCOL_VERSION))
	_, undelivered := errors.AsType[*transport.Error](err)
	if err != nil && c.kind != "sse" && (!undelivered || errors.Is(err, transport.ErrLegacySSEServer)) && try() == nil {
		err = nil
	}
	if err == nil && protocol.IsModernProtocol(c.client.ProtocolVersion()) {
		go func() {
			// Without this stream the lists stay as they were read, until the next connection.
			_ = c.client.Listen(c.alive, protocol.SubscriptionFilter{ToolsListChanged: true, PromptsListChanged: true})
		}()
	}
	return err
}

func (c *connection) notified(n protocol.JSONRPCNotification) {
	if n.Method == protocol.MethodNotificationToolsListChanged || n.Method == protocol.MethodNotificationPromptsListChanged {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
}

// ping finds out that an idle HTTP server has gone. A busy one need not answer.
func (c *connection) ping() {
	if c.kind == "http" {
		ctx, cancel := context.WithTimeout(c.alive, 10*time.Second)
		defer cancel()
		// rawTransport marks the connection as lost if this shows that the server has gone.
		_ = c.client.Ping(ctx) //nolint:staticcheck // servers with sessions still have it
	}
}

func (c *connection) closeWhenIdle() {
	c.calls.Lock()
	defer c.calls.Unlock()
	c.close()
}

func (c *connection) close() {
	c.shut()
	_ = c.wire.Close() // The server may have gone already.
	c.release()
}

// request makes one request through the library, and ignores what that returns.
type request func(context.Context, *client.Client) error

type resultKey struct{}

// send returns the result as the server wrote it. The library's types drop parts
// of schemas, and refuse a whole result for one odd item.
func (c *connection) send(ctx context.Context, do request) (json.RawMessage, error) {
	if c.alive.Err() != nil || !c.calls.TryRLock() {
		return nil, errUnsent
	}
	defer c.calls.RUnlock()
	var result json.RawMessage
	err := do(context.WithValue(ctx, resultKey{}, &result), c.client)
	var kind struct {
		ResultType string `json:"resultType"`
	}
	if json.Unmarshal(result, &kind) == nil && kind.ResultType == "input_required" {
		// The cause is not wrapped: the server has seen the call, so it must not be sent again.
		return nil, transport.NewError(fmt.Errorf("it asked for input, and the call did not finish: %s", fmt.Sprint(err)))
	}
	if result != nil {
		return result, nil
	}
	return nil, cmp.Or(err, errors.New("the server's answer is empty"))
}

func (s *server) timeout() time.Duration {
	return time.Duration(cmp.Or(s.entry.Timeout, defaultTimeout)) * time.Second
}

// call sends a request, and sends it once more only if it provably did not run.
func (s *server) call(parent context.Context, do request) (result json.RawMessage, err error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	limit, x := s.timeout(), exchangeOf(ctx)
	timer := time.AfterFunc(limit, cancel)
	defer timer.Stop()
	if x != nil {
		x.limit = timer
	}
	for range 2 {
		c, down := s.connection(ctx)
		if down != nil {
			return nil, down
		}
		done := c.track(x)
		result, err = c.send(ctx, do)
		if done(); !didNotRun(err) {
			break
		}
	}
	failure, undelivered := errors.AsType[*transport.Error](err)
	const doubt = "The call may have taken effect, and was not sent again."
	switch {
	case err == nil:
		return result, nil
	case didNotRun(err), errors.Is(err, errScope):
		return nil, fmt.Errorf("the MCP server %q did not take the call: %s", s.name, s.explain(err))
	case undelivered && ctx.Err() != nil && parent.Err() == nil:
		return nil, fmt.Errorf("the MCP server %q did not answer within %v. %s", s.name, limit, doubt)
	case undelivered:
		return nil, fmt.Errorf("the MCP server %q gave no answer (%s). %s", s.name, s.explain(failure.Err), doubt)
	}
	return nil, fmt.Errorf("the MCP server %q answered: %s", s.name, s.explain(err))
}

func didNotRun(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok && (failed.Op == "dial" || failed.Op == "proxyconnect") {
		return true
	}
	return errors.Is(err, errExpired) || errors.Is(err, errUnauthorised) || errors.Is(err, errUnsent)
}

// rawTransport wraps the library's transport, to keep each result as the server wrote it and to
// notice a lost connection.
type rawTransport struct {
	transport.Interface
	c *connection
}

func (t rawTransport) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	type outcome struct {
		response *transport.JSONRPCResponse
		err      error
	}
	// A write to a program that has stopped reading blocks, whatever the context.
	done := make(chan outcome, 1)
	go func() {
		response, err := t.Interface.SendRequest(ctx, req)
		done <- outcome{response, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		o.err = ctx.Err()
	case <-t.c.open.Done():
		o.err = transport.ErrTransportClosed
	}
	if result, ok := ctx.Value(resultKey{}).(*json.RawMessage); ok && o.err == nil && o.response != nil && o.response.Error == nil {
		*result = o.response.Result
	}
	switch {
	case o.err == nil:
	case ctx.Err() != nil:
		go t.cancel(req)
	case errors.Is(o.err, transport.ErrMessageTooLarge):
		o.err = errTooLarge
	case errors.Is(o.err, transport.ErrSessionTerminated) && req.Method != string(protocol.MethodServerDiscover):
		o.err = errExpired
		t.c.lose(errExpired)
	case t.c.kind != "stdio" && didNotRun(o.err):
		t.c.lose(o.err)
	case t.c.kind != "http":
		// Why the program ended, or the stream did, is known a moment later.
		select {
		case <-t.c.alive.Done():
			if !didNotRun(o.err) {
				o.err = errors.New(context.Cause(t.c.alive).Error())
			}
		case <-time.After(2 * time.Second):
		}
	}
	return o.response, o.err
}

func (t rawTransport) cancel(req transport.JSONRPCRequest) {
	if req.Method != string(protocol.MethodToolsCall) {
		return
	}
	ctx, cancel := context.WithTimeout(t.c.open, 5*time.Second)
	defer cancel()
	notice := protocol.Notification{Method: string(protocol.MethodNotificationCancelled)}
	notice.Params.AdditionalFields = map[string]any{"requestId": req.ID}
	_ = t.SendNotification(ctx, protocol.JSONRPCNotification{JSONRPC: protocol.JSONRPC_VERSION, Notification: notice}) // It is a courtesy.
}

func (t rawTransport) SetRequestHandler(handler transport.RequestHandler) {
	if wire, ok := t.Interface.(transport.BidirectionalInterface); ok {
		wire.SetRequestHandler(handler)
	}
}

func (t rawTransport) SetProtocolVersion(version string) {
	if wire, ok := t.Interface.(transport.HTTPConnection); ok {
		wire.SetProtocolVersion(version)
	}
}
