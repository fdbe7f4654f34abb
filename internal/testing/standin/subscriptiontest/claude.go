package subscriptiontest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// Claude is a claude program in a folder of its own. The model sees its input as
// one user message. A failure with the code "usage_limit" is the plan's limit,
// which resets after RetryAfter.
type Claude struct {
	// Dir belongs first on the PATH.
	Dir string
	// Token is the one that it takes in CLAUDE_CODE_OAUTH_TOKEN.
	Token string

	loopback.Service
	model *modeltest.Server
	state ClaudeState
	runs  []Run
}

// ClaudeState is how the program is set up. The zero value is logged in and well.
type ClaudeState struct {
	LoggedOut bool
	// Lacks is a flag that this version does not know.
	Lacks string
	// KeepsBash and NoMCP are what a wrapper or a policy might do.
	KeepsBash, NoMCP bool
}

// NewClaude installs the program until the test ends.
func NewClaude(t testing.TB, model *modeltest.Server) *Claude {
	t.Helper()
	c := &Claude{Dir: t.TempDir(), Token: "sk-ant-oat01-standin-7d41c09b", model: model}
	c.Start(t, http.HandlerFunc(c.serve), nil, false)
	self, err := os.Executable()
	if err = errors.Join(err, os.Symlink(self, filepath.Join(c.Dir, "claude")), os.WriteFile(filepath.Join(c.Dir, addressFile), []byte(c.URL), 0o600)); err != nil {
		t.Fatal(err)
	}
	return c
}

// Set applies to later runs.
func (c *Claude) Set(state ClaudeState) {
	defer c.Change()()
	c.state = state
}

// Runs returns the starts so far, oldest first.
func (c *Claude) Runs() []Run {
	defer c.Change()()
	return slices.Clone(c.runs)
}

// Getenv returns a variable of the run.
func (r Run) Getenv(name string) string {
	for _, pair := range r.Environ {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Flag returns the value of a flag of the run.
func (r Run) Flag(name string) string {
	flags, _ := r.flags()
	return flags[name]
}

var (
	plainFlags = []string{"--print", "--verbose", "--include-partial-messages", "--disable-slash-commands", "--no-session-persistence", "--strict-mcp-config"}
	// With any other values, the real program would act, or read the user's set-up.
	fixedFlags = map[string]string{
		"--input-format": "stream-json", "--output-format": "stream-json", "--max-turns": "1", "--tools": "", "--setting-sources": "",
		"--settings": `{"disableAllHooks":true}`, "--permission-mode": "dontAsk", "--allowedTools": "mcp__ohmo",
	}
	freeFlags = []string{"--model", "--system-prompt-file", "--mcp-config", "--effort"}
)

func (r Run) flags() (map[string]string, error) {
	flags := map[string]string{}
	for args := r.Args; len(args) > 0; args = args[1:] {
		name, value, joined := strings.Cut(args[0], "=")
		_, fixed := fixedFlags[name]
		switch {
		case slices.Contains(plainFlags, name):
		case !fixed && !slices.Contains(freeFlags, name), !joined && len(args) == 1:
			return nil, fmt.Errorf("unknown or incomplete option %q", name)
		case !joined:
			args = args[1:]
			value = args[0]
		}
		flags[name] = value
	}
	for name, want := range fixedFlags {
		if value, given := flags[name]; !given || value != want {
			return nil, fmt.Errorf("%s must be %q", name, want)
		}
	}
	for _, name := range plainFlags {
		if _, given := flags[name]; !given {
			return nil, fmt.Errorf("%s is missing", name)
		}
	}
	if !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, flags["--effort"]) {
		return nil, errors.New("--effort is invalid")
	}
	return flags, nil
}

func (c *Claude) checkEnviron(r Run) error {
	for _, pair := range r.Environ {
		name, _, _ := strings.Cut(pair, "=")
		secret := strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_TOKEN") && name != "CLAUDE_CODE_OAUTH_TOKEN"
		if secret || strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "OHMO_") {
			return fmt.Errorf("%s was passed on", name)
		}
	}
	switch line := strings.Join(r.Args, " "); {
	case strings.Contains(line, c.Token), strings.Contains(line, "Bearer"):
		return errors.New("a token is on the command line")
	case r.Getenv("CLAUDE_CODE_DISABLE_ATTACHMENTS") != "1":
		return errors.New("@file mentions would be read")
	case r.Getenv("HTTP_PROXY") != "" && !strings.Contains(r.Getenv("NO_PROXY"), "127.0.0.1"):
		return errors.New("the tools would be fetched through the proxy")
	}
	return nil
}

func (c *Claude) serve(w http.ResponseWriter, r *http.Request) {
	var run Run
	if json.NewDecoder(r.Body).Decode(&run) != nil {
		return // It was killed while it was sending.
	}
	c.Mu.Lock()
	c.runs = append(c.runs, run)
	state := c.state
	c.Mu.Unlock()
	s := &step{Claude: c, run: run, state: state, out: w}
	w.Header().Set("Trailer", exitTrailer+","+saidTrailer)
	if slices.Contains(run.Args, state.Lacks) && state.Lacks != "" {
		s.exit = 1
		w.WriteHeader(http.StatusOK)
		w.Header().Set(saidTrailer, "error: unknown option '"+state.Lacks+"'")
	} else if err := s.perform(r.Context()); err != nil && r.Context().Err() == nil {
		c.T.Errorf("the claude stand-in refused a run: %v\n%q", err, run.Args)
	}
	w.Header().Set(exitTrailer, fmt.Sprint(s.exit))
}

// connect lists the configured server's tools, once it has refused a caller without its token.
func (s *step) connect(ctx context.Context) error {
	var config struct {
		Servers map[string]struct {
			Type, URL string
			Headers   map[string]string
		} `json:"mcpServers"`
	}
	text, err := os.ReadFile(s.run.Flag("--mcp-config"))
	if err = errors.Join(err, json.Unmarshal(text, &config)); err != nil || len(config.Servers) == 0 || s.state.NoMCP {
		return err
	}
	entry, direct := config.Servers["ohmo"], loopback.Client()
	if len(config.Servers) > 1 || entry.Type != "http" {
		return errors.New("the only server must be ohmo, over HTTP")
	}
	res, err := direct.Post(entry.URL, "application/json", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return err
	}
	if res.Body.Close(); res.StatusCode != http.StatusUnauthorized {
		return fmt.Errorf("the endpoint answered %d without its token", res.StatusCode)
	}
	if s.mcp, err = client.NewStreamableHttpClient(entry.URL, transport.WithHTTPHeaders(entry.Headers), transport.WithHTTPBasicClient(direct)); err != nil {
		return err
	}
	if _, err := s.mcp.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "stand-in", Version: "1"}}}); err != nil {
		return err
	}
	list, err := s.mcp.ListTools(ctx, mcp.ListToolsRequest{})
	if err == nil {
		s.tools = list.Tools
	}
	return err
}
