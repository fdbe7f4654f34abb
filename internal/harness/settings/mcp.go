package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// MCPServer is an entry of mcp_servers, or of a plugin's mcp.json.
type MCPServer struct {
	// Type is `stdio`, `http` (streamable, falling back to SSE) or `sse`. Default: `http` with a `url`, else `stdio`.
	Type string `json:"type"`
	// Command is the program, which runs with no shell, with its arguments.
	Command string   `json:"command"`
	Args    []string `json:"args" exact:"true"`
	// Env is added to an environment that has no secrets. Pass one on as `"GH_TOKEN": "${GH_TOKEN}"`.
	Env map[string]string `json:"env"`
	// Dir is its folder. Default: where ohmo was started.
	Dir string `json:"cwd"`
	// URL is the address, with headers for every request. Redirects to another origin are refused.
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	OAuth   struct {
		// ClientID is needed only where clients cannot register themselves.
		ClientID     string   `json:"client_id"`
		ClientSecret string   `json:"client_secret"`
		CallbackPort int      `json:"callback_port"`
		Scopes       []string `json:"scopes"`
		// ClientMetadataURL is the address of your client ID metadata document, for login services that take one.
		ClientMetadataURL string `json:"client_metadata_url"`
		// ClientCredentials logs in with no browser, as the client itself, with its secret or its key.
		ClientCredentials bool `json:"client_credentials"`
		// PrivateKeyFile holds that key, in PEM.
		PrivateKeyFile string `json:"private_key_file"`
	} `json:"oauth"`
	// Timeout is the limit on one call. Default: 600.
	Timeout int `json:"timeout_seconds"`
	// Disabled keeps the entry, and does not start it.
	Disabled bool `json:"disabled"`

	problem error
}

// Err returns why the entry cannot be used, if it cannot.
func (m MCPServer) Err() error { return m.problem }

// settle fills in the type, and checks that the rest fits it.
func (m *MCPServer) settle() error {
	switch m.Type = textfile.Keyword(m.Type); {
	case m.Type == "" && m.URL == "":
		m.Type = "stdio"
	case m.Type == "" || strings.HasPrefix(m.Type, "streamable"):
		m.Type = "http"
	}
	switch address, err := url.Parse(m.URL); {
	case m.Type != "stdio" && m.Type != "http" && m.Type != "sse":
		return fmt.Errorf(`"type" is %.20q, and must be stdio, http or sse`, m.Type)
	case m.Type == "stdio" && m.Command == "":
		return errors.New(`it needs a "command", or a "url" and no "type"`)
	case m.Type != "stdio" && (err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New(`it needs a "url" that starts with https:// or http://`)
	case m.OAuth.ClientCredentials && (m.OAuth.ClientID == "" || m.OAuth.ClientSecret+m.OAuth.PrivateKeyFile == ""):
		return errors.New(`"oauth.client_credentials" needs a "client_id", and a "client_secret" or a "private_key_file"`)
	case m.OAuth.PrivateKeyFile != "" && !m.OAuth.ClientCredentials:
		return errors.New(`"oauth.private_key_file" needs "client_credentials": true`)
	case m.OAuth.ClientMetadataURL != "" && !strings.HasPrefix(m.OAuth.ClientMetadataURL, "https://"):
		return errors.New(`"oauth.client_metadata_url" must start with https://`)
	}
	return nil
}

// MCPServers returns the entries of mcp_servers by name, the unusable ones too.
func (s *Settings) MCPServers() map[string]MCPServer {
	servers := map[string]MCPServer{}
	maps.Copy(servers, s.written.MCPServers)
	return servers
}

func (s *Settings) settleMCPServers(file *jsonfile.File) {
	for _, name := range slices.Sorted(maps.Keys(s.written.MCPServers)) {
		server := s.written.MCPServers[name]
		server.problem = s.settingsReport.ErrAt("mcp_servers", name)
		if err := server.settle(); err != nil && server.problem == nil {
			server.problem = file.Errorf(jsonfile.Key{"mcp_servers", name}, "this server is skipped: %v", err)
			s.warn(server.problem)
		}
		s.written.MCPServers[name] = server
	}
}

// MCPAuthFile returns where the servers' tokens are kept.
func (s *Settings) MCPAuthFile() string { return filepath.Join(s.store.Dir, "mcp_auth.json") }

// variable is ${VAR}, or ${VAR:-default} as Claude Code's files have it.
var variable = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-([^}]*))?\}`)

// ParseMCPServer reads an entry from outside settings.json, with its variables
// filled in. [MCPServer.Err] then begins with source.
func ParseMCPServer(source string, entry json.RawMessage) MCPServer {
	var m MCPServer
	err := jsonfile.Unmarshal(entry, &m)
	fill := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			parts := variable.FindStringSubmatch(reference)
			value, set := os.LookupEnv(parts[1])
			if !set && parts[2] == "" && err == nil {
				err = fmt.Errorf("the environment variable %s is not set", parts[1])
			}
			return cmp.Or(value, parts[3])
		})
	}
	for _, text := range []*string{&m.Command, &m.Dir, &m.URL, &m.OAuth.ClientID, &m.OAuth.ClientSecret} {
		*text = fill(*text)
	}
	for i := range m.Args {
		m.Args[i] = fill(m.Args[i])
	}
	for _, table := range []map[string]string{m.Env, m.Headers} {
		for name := range table {
			table[name] = fill(table[name])
		}
	}
	if err = cmp.Or(err, m.settle()); err != nil {
		m.problem = fmt.Errorf("%s: %w", source, err)
	}
	return m
}

// AddMCPServer saves an entry, which is JSON, in place of all of any server of that name.
func (st Store) AddMCPServer(name, entry string) error {
	if err := CheckMCPName(name); err != nil {
		return err
	}
	// The gateway may have variables that this shell lacks, and one may be a whole address.
	filled := regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(strings.ReplaceAll(entry, `"${`, `"https://${`), "x")
	if err := ParseMCPServer("the entry was not saved", []byte(filled)).Err(); err != nil {
		return err
	}
	return st.Set(map[string]string{"mcp_servers." + name: entry})
}

// CheckMCPName says why a new server cannot have a name.
func CheckMCPName(name string) error {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	if name == "" || name[0] == '_' || strings.ContainsFunc(name, odd) {
		return lang.Errorf("%q cannot name a server; use letters, digits, - and _, and do not start with _", name)
	}
	return nil
}
