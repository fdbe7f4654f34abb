package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

const (
	// grace is how long a server may take to shut down, or to take in a message.
	grace           = 2 * time.Second
	maxMessageBytes = 32 << 20
)

// server is one running language server. If this process is killed, the server
// finds its input closed and its client's id gone, and exits.
type server struct {
	Language
	root string
	// rights is empty for one that runs in no sandbox.
	rights string
	conn   *jsonrpc2.Conn
	stderr *process.Tail
	kill   context.CancelFunc
	exited chan struct{}

	// turn is held during start-up, and for a whole question, which opens and
	// closes its file. It guards the fields below.
	turn     chan struct{}
	startErr error
	stamps   map[string]stamp
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// codec bounds a message, whatever length its header claims.
type codec struct{ jsonrpc2.VSCodeObjectCodec }

func (codec) ReadObject(stream *bufio.Reader, v any) error {
	length := 0
	for {
		line, err := stream.ReadSlice('\n')
		if err != nil {
			return err
		}
		if len(line) <= len("\r\n") && length > 0 {
			break
		}
		_, _ = fmt.Sscanf(string(line), "Content-Length: %d", &length) // Other lines do not matter.
	}
	if length > maxMessageBytes {
		return fmt.Errorf("a message is over %d MB", maxMessageBytes>>20)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(stream, body); err != nil {
		return err
	}
	return json.Unmarshal(body, v)
}

func start(l Language, root string, q Query) (*server, error) {
	life, kill := context.WithCancel(context.Background())
	s := &server{Language: l, root: root, rights: q.rights(), kill: kill, exited: make(chan struct{}), turn: make(chan struct{}, 1)}
	launch := s.launchBare
	if q.Confined != nil {
		launch = s.launchConfined
	}
	streams, end, err := launch(life, q)
	if err != nil {
		kill()
		return nil, err
	}
	s.conn = jsonrpc2.NewConn(life, jsonrpc2.NewBufferedStream(streams, codec{}), s, jsonrpc2.SetLogger(log.New(s.stderr, "", 0)))
	go func() {
		defer close(s.exited)
		<-s.conn.DisconnectNotify()
		end()
		kill()
	}()
	s.turn <- struct{}{}
	go func() {
		s.startErr = s.initialise(life)
		<-s.turn
	}()
	return s, nil
}

// Handle answers the server's own requests. It never applies an edit.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	if req.Notif {
		return
	}
	// Replying here could block the reader while the server waits to be read.
	go func() {
		switch req.Method {
		case "workspace/configuration":
			var params struct{ Items []json.RawMessage }
			if req.Params != nil {
				_ = json.Unmarshal(*req.Params, &params) // Then it asks for nothing.
			}
			_ = conn.Reply(ctx, req.ID, make([]json.RawMessage, len(params.Items)))
		case "client/registerCapability", "client/unregisterCapability", "window/workDoneProgress/create", "window/showMessageRequest":
			_ = conn.Reply(ctx, req.ID, nil)
		default:
			_ = conn.ReplyWithError(ctx, req.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "not supported"})
		}
	}()
}

func (s *server) broken() bool {
	select {
	case <-s.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}

func (s *server) stop() {
	timer := time.AfterFunc(grace, s.kill)
	defer timer.Stop()
	if s.conn.Call(context.Background(), "shutdown", nil, nil) != nil || s.conn.Notify(context.Background(), "exit", nil) != nil {
		s.kill()
	}
	<-s.exited
}

func (s *server) ask(ctx context.Context, q Query) (Answer, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Answer{}, context.Cause(ctx)
	}
	// Writing to a server that has stopped reading ends only with the server.
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(grace):
			s.kill()
		}
	})()
	answer, err := s.askWithFileOpen(ctx, q)
	refusal, refused := errors.AsType[*jsonrpc2.Error](err)
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return Answer{}, context.Cause(ctx)
	case refused && refusal.Code == jsonrpc2.CodeMethodNotFound:
		return Answer{}, fmt.Errorf("it does not offer %s", q.Operation)
	case refused:
		return Answer{}, errors.New(refusal.Message)
	}
	if _, unwritable := errors.AsType[*fs.PathError](err); unwritable || s.broken() {
		s.kill()
		<-s.exited
		return Answer{}, fmt.Errorf("it stopped, and the next call starts it again; it last said: %q", s.stderr)
	}
	return Answer{}, err
}

const capabilities = `{
	"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}, "symbol": {}},
	"textDocument": {
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
		"hover": {"contentFormat": ["markdown", "plaintext"]}, "definition": {}, "references": {}
	}
}`

// initialise runs apart from the question that started the server, which may give up on it.
func (s *server) initialise(life context.Context) error {
	ctx, cancel := context.WithTimeout(life, 2*askTimeout)
	defer cancel()
	type folder struct {
		URI  string `json:"uri"`
		Name string `json:"name"`
	}
	s.changes() // Before the server reads the files, so that no change is missed.
	root := toURI(s.root)
	var client *int
	if s.rights == "" {
		client = new(os.Getpid()) // A confined server could not see this process, and would exit.
	}
	err := s.conn.Call(ctx, "initialize", struct {
		ProcessID    *int            `json:"processId"`
		RootURI      string          `json:"rootUri"`
		Folders      []folder        `json:"workspaceFolders"`
		Capabilities json.RawMessage `json:"capabilities"`
		Options      json.RawMessage `json:"initializationOptions,omitempty"`
	}{client, root, []folder{{root, filepath.Base(s.root)}}, json.RawMessage(capabilities), json.RawMessage(s.Options)}, nil)
	if err != nil {
		s.kill()
		<-s.exited
		return err
	}
	return s.conn.Notify(ctx, "initialized", struct{}{})
}
