package claude

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	serverName     = "ohmo"
	latestProtocol = "2025-11-25"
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
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	bearer := "Bearer " + rand.Text()
	endpoint := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(bearer)) != 1 {
			http.Error(w, "this endpoint needs its token", http.StatusUnauthorized)
			return
		}
		serve(w, r, tools)
	})}
	go func() { _ = endpoint.Serve(listener) }() // It ends in an error when it is closed.
	config, _ = json.Marshal(map[string]map[string]serverEntry{"mcpServers": {serverName: {
		Type: "http", URL: "http://" + listener.Addr().String() + "/mcp", Headers: map[string]string{"Authorization": bearer}, AlwaysLoad: true,
	}}}) // Strings always encode.
	return config, func() {
		_ = endpoint.Close()
		_ = listener.Close() // Serve may not have begun.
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

// serve answers MCP's four requests itself, since the library's server takes 10 ms
// and 2 MB at every start of the program, used or not.
func serve(w http.ResponseWriter, r *http.Request, tools []model.Tool) {
	var request struct {
		ID     mcp.RequestId        `json:"id"`
		Method mcp.MCPMethod        `json:"method"`
		Params mcp.InitializeParams `json:"params"`
	}
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if request.ID.IsNil() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	answer := mcp.JSONRPCResponse{JSONRPC: mcp.JSONRPC_VERSION, ID: request.ID, Result: struct{}{}}
	switch request.Method {
	case mcp.MethodPing:
	case mcp.MethodInitialize:
		answer.Result = json.RawMessage(fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":%q,"version":%q}}`,
			min(request.Params.ProtocolVersion, latestProtocol), serverName, version.Number))
	case mcp.MethodToolsList:
		var list mcp.ListToolsResult
		for _, t := range tools {
			list.Tools = append(list.Tools, mcp.NewToolWithRawSchema(t.Name, t.Description, objectSchema(t.Schema)))
		}
		answer.Result = list
	case mcp.MethodToolsCall:
		// This runs nothing, and uses up the program's only turn. The calls are taken
		// from its output, which alone shows that a message is whole and has no more.
		answer.Result = mcp.NewToolResultText("The call has been handed to ohmo. Its result comes with the next step.")
	default:
		_ = json.NewEncoder(w).Encode(mcp.NewJSONRPCError(request.ID, mcp.METHOD_NOT_FOUND, "no such method", nil)) // The program has gone.
		return
	}
	_ = json.NewEncoder(w).Encode(answer) // Likewise.
}
