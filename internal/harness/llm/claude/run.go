package claude

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// exitWait is how long the program may take to exit once it has been asked to.
const exitWait = 2 * time.Second

// run is one process, with its tool endpoint and its files.
type run struct {
	output io.Reader
	// stderr is the start of standard error. Read it only after end.
	stderr process.Head
	// dir holds what must stay off the command line, which other users can see.
	dir string
	// end stops and removes everything. It may be called again.
	end func()
}

func (r *run) removeFiles() { _ = os.RemoveAll(r.dir) } // Nothing more can be done about it.

func (c *Client) start(ctx context.Context, program string, req model.Request) (_ *run, err error) {
	r := &run{stderr: process.Head{Limit: 16 << 10}}
	var undo []func()
	r.end = sync.OnceFunc(func() {
		for _, step := range slices.Backward(undo) {
			step()
		}
	})
	defer func() {
		if err != nil {
			r.end()
		}
	}()
	if r.dir, err = os.MkdirTemp("", "ohmo-claude-"); err != nil {
		return nil, err
	}
	undo = append(undo, r.removeFiles)
	servers, closeServer, err := offer(req.Tools)
	if err != nil {
		return nil, err
	}
	undo = append(undo, closeServer)
	systemFile, serversFile := filepath.Join(r.dir, "system.md"), filepath.Join(r.dir, "mcp.json")
	if err := cmp.Or(os.WriteFile(systemFile, []byte(systemPrompt(req.System)), 0o600), os.WriteFile(serversFile, servers, 0o600)); err != nil {
		return nil, err
	}
	input, err := encodeInput(req.Messages)
	if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(ctx)
	undo = append(undo, stop)
	// The root is no project, and is the same each time, as the prompt cache needs.
	cmd, _ := process.Command(ctx, program, c.arguments(systemFile, serversFile), string(filepath.Separator), c.environ(req))
	output, written := io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), written, &r.stderr, exitWait
	cmd.Cancel = func() error { return process.Terminate(cmd) }
	killGroup, err := process.Start(cmd)
	if err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		written.CloseWithError(cmd.Wait())
		killGroup()
	}()
	r.output, undo = output, append(undo, func() {
		stop()
		output.Close()
		<-exited
	})
	return r, nil
}

// arguments leaves out --bare, which would also turn the subscription's login off.
func (c *Client) arguments(systemFile, serversFile string) []string {
	args := []string{
		"--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--model=" + c.endpoint.Model, "--system-prompt-file", systemFile, "--max-turns", "1",
		"--tools", "", "--setting-sources", "", "--settings", `{"disableAllHooks":true}`, "--disable-slash-commands", "--no-session-persistence",
		"--strict-mcp-config", "--mcp-config", serversFile, "--permission-mode", "dontAsk", "--allowedTools", "mcp__" + serverName,
	}
	if c.endpoint.Effort != "" {
		args = append(args, "--effort", c.endpoint.Effort)
	}
	return args
}

// inherited is what the program needs to run, find its login and reach its service.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "CLAUDE_CONFIG_DIR",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
	"HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"SystemRoot", "ComSpec", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP",
}

var switches = []string{
	// Nothing from this machine joins the prompt. Attachments are the @file mentions.
	"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
	"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", "ENABLE_CLAUDEAI_MCP_SERVERS=false",
	// It makes one streamed request. Retries and compaction are the loop's.
	"CLAUDE_CODE_MAX_RETRIES=0", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1", "DISABLE_AUTO_COMPACT=1",
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	// All our tools are in that request.
	"ENABLE_TOOL_SEARCH=false", "MCP_CONNECTION_NONBLOCKING=0",
}

func (c *Client) environ(req model.Request) []string {
	e, environ := c.endpoint, slices.Clone(switches)
	set := func(value string, names ...string) {
		for _, name := range names {
			if value != "" {
				environ = append(environ, name+"="+value)
			}
		}
	}
	for _, name := range inherited {
		set(os.Getenv(name), name)
	}
	if e.Proxy != "" && !strings.Contains(e.Proxy, "://") {
		e.Proxy = "http://" + e.Proxy
	}
	set(e.Proxy, "HTTPS_PROXY", "https_proxy")
	direct := cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
	if direct != "*" {
		direct = strings.TrimPrefix(direct+",127.0.0.1", ",")
	}
	set(direct, "NO_PROXY", "no_proxy")
	set(strings.TrimSpace(e.APIKey), "CLAUDE_CODE_OAUTH_TOKEN")
	if limit := min(cmp.Or(req.MaxTokens, e.MaxTokens), cmp.Or(e.MaxTokens, req.MaxTokens)); limit > 0 {
		set(strconv.Itoa(limit), "CLAUDE_CODE_MAX_OUTPUT_TOKENS")
	}
	return environ
}
