package claude

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	serverName = "ohmo"
	// toolPrefix is what the program puts before our tools' names.
	toolPrefix = "mcp__" + serverName + "__"
)

type serverEntry struct {
	Type       string            `json:"type"`
	URL        string            `json:"url"`
	Headers    map[string]string `json:"headers"`
	AlwaysLoad bool              `json:"alwaysLoad"`
}

// offer serves the tools' declarations on a loopback port until stop is called,
// and returns the program's configuration for them.
func offer(tools []model.Tool) (config []byte, stop func(), err error) {
	if len(tools) == 0 {
		return []byte(`{"mcpServers":{}}`), func() {}, nil
	}
	declarations := server.NewMCPServer(serverName, version.Number, server.WithToolCapabilities(false))
	for _, t := range tools {
		declarations.AddTool(mcp.NewToolWithRawSchema(t.Name, t.Description, objectSchema(t.Schema)), handBack)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	bearer := "Bearer " + rand.Text()
	handler := server.NewStreamableHTTPServer(declarations, server.WithStateLess(true), server.WithDisableStreaming(true))
	endpoint := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(bearer)) != 1 {
			http.Error(w, "this endpoint needs its token", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = endpoint.Serve(listener) }() // It ends in an error when it is closed.
	config, _ = json.Marshal(map[string]map[string]serverEntry{"mcpServers": {serverName: {
		Type: "http", URL: "http://" + listener.Addr().String() + "/mcp", Headers: map[string]string{"Authorization": bearer}, AlwaysLoad: true,
	}}}) // Strings always encode.
	return config, func() {
		_ = endpoint.Close()
		_ = listener.Close() // Serve may not have begun.
		_ = handler.Shutdown(context.Background())
	}, nil
}

// objectSchema makes the top of a schema a plain object. One that is not would cost
// every tool. Arguments are still checked against the tool's own schema.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var top map[string]json.RawMessage
	if json.Unmarshal(schema, &top) != nil || top == nil {
		top = map[string]json.RawMessage{}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		delete(top, keyword)
	}
	if top["type"] = json.RawMessage(`"object"`); top["properties"] == nil {
		top["properties"] = json.RawMessage("{}")
	}
	schema, _ = json.Marshal(top) // Its parts have just been decoded.
	return schema
}

// handBack runs nothing, and uses up the program's only turn. The calls are taken
// from its output, which alone shows that a message is whole and has no more.
func handBack(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText("The call has been handed to ohmo. Its result comes with the next step."), nil
}
