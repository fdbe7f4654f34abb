package dryrun

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Report is a dry run's findings. Its JSON form is a documented output format.
type Report struct {
	Mode          string  `json:"mode"`
	Dir           string  `json:"cwd"`
	ConfigPath    string  `json:"config_path"`
	Prompt        *string `json:"prompt"`
	PromptPreview string  `json:"prompt_preview"`
	Settings      struct {
		Profile  string `json:"active_profile"`
		Label    string `json:"profile_label"`
		Provider string `json:"provider"`
		Format   string `json:"api_format"`
		Model    string `json:"model"`
		BaseURL  string `json:"base_url"`
		Mode     string `json:"permission_mode"`
		MaxTurns int    `json:"max_turns"`
		Effort   string `json:"effort"`
		Passes   int    `json:"passes"`
	} `json:"settings"`
	Validation struct {
		Auth   string `json:"auth_status"`
		Client struct {
			Status string `json:"status"`
			Detail string `json:"detail"`
		} `json:"api_client"`
		PromptChars int    `json:"system_prompt_chars"`
		MCP         string `json:"mcp_validation"`
		MCPErrors   int    `json:"mcp_errors"`
	} `json:"validation"`
	Entrypoint      entrypoint `json:"entrypoint"`
	Commands        []command  `json:"commands"`
	Skills          []skill    `json:"skills"`
	Tools           []toolInfo `json:"tools"`
	Recommendations struct {
		Skills   []match `json:"skills"`
		Tools    []match `json:"tools"`
		Commands []match `json:"commands"`
	} `json:"recommendations"`
	Plugins       []plugin `json:"plugins"`
	Servers       []server `json:"mcp_servers"`
	System        string   `json:"system_prompt"`
	SystemPreview string   `json:"system_prompt_preview"`
	Readiness     struct {
		Level   string   `json:"level"`
		Reasons []string `json:"reasons"`
		Next    []string `json:"next_actions"`
	} `json:"readiness"`
}

type entrypoint struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
	*invoked
}

type invoked struct {
	Command     string `json:"command"`
	Args        string `json:"args"`
	Description string `json:"description"`
	Remote      bool   `json:"remote_invocable"`
	AdminOptIn  bool   `json:"remote_admin_opt_in"`
	Behaviour   string `json:"behavior"`
}

type named struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type command struct {
	named
	Remote     bool `json:"remote_invocable"`
	AdminOptIn bool `json:"remote_admin_opt_in"`
	Behaviour  struct {
		Kind   string `json:"kind"`
		Detail string `json:"detail"`
	} `json:"behavior"`
}

type skill struct {
	named
	Source string `json:"source"`
}

type toolInfo struct {
	named
	Required []string `json:"required_args"`
	Optional []string `json:"optional_args"`
	// Deferred tools are declared once tool_search has found them.
	Deferred bool            `json:"deferred"`
	Schema   json.RawMessage `json:"input_schema"`
}

type match struct {
	named
	Score   int      `json:"score"`
	Reasons []string `json:"reasons"`
}

type plugin struct {
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	Skills   int    `json:"skills"`
	Commands int    `json:"commands"`
	Agents   int    `json:"agents"`
	Servers  int    `json:"mcp_servers"`
}

type server struct {
	Name      string   `json:"name"`
	Transport string   `json:"transport"`
	Target    string   `json:"target"`
	Status    string   `json:"status"`
	Issues    []string `json:"issues"`
}

// Formats are the values of --output-format.
var Formats = []string{"text", "json", "stream-json"}

// Write prints the report in one of Formats, with secrets removed by redact.
func (r *Report) Write(w io.Writer, format string, redact func(string) string) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	if encoder.SetEscapeHTML(false); format == "json" {
		encoder.SetIndent("", "  ")
	}
	if format == "text" {
		out.WriteString(md.Visible(r.text()))
	} else if err := encoder.Encode(r); err != nil {
		return err
	}
	_, err := io.WriteString(w, redact(out.String()))
	return err
}

func (r *Report) text() string {
	var out strings.Builder
	line := func(name, format string, args ...any) {
		fmt.Fprintf(&out, "%-12s%s\n", name, strings.TrimSpace(fmt.Sprintf(format, args...)))
	}
	line("Readiness", "%s", r.Readiness.Level)
	for _, reason := range r.Readiness.Reasons {
		line("Reason", "%s", reason)
	}
	for _, action := range r.Readiness.Next {
		line("Next", "%s", action)
	}
	s := r.Settings
	line("Folder", "%s", r.Dir)
	line("Settings", "%s", r.ConfigPath)
	if s.Profile != "" {
		line("Model", "%s, of the profile %s %s", s.Model, s.Profile, s.BaseURL)
	}
	line("Auth", "%s", r.Validation.Auth)
	line("Mode", "%s, with at most %d steps", s.Mode, s.MaxTurns)
	line("Would", "%s", r.Entrypoint.Detail)
	line("Prompt", "%d characters; --output-format json has all of them", r.Validation.PromptChars)
	line("Found", "tools: %d, commands: %d, skills: %d, plugins: %d", len(r.Tools), len(r.Commands), len(r.Skills), len(r.Plugins))
	names := map[bool][]string{}
	for _, t := range r.Tools {
		names[t.Deferred] = append(names[t.Deferred], t.Name)
	}
	line("Tools", "%s", strings.Join(names[false], ", "))
	line("On request", "%s", strings.Join(names[true], ", "))
	for _, server := range r.Servers {
		line("MCP", "%s (%s %s): %s", server.Name, server.Transport, server.Target, server.Status)
	}
	for _, m := range r.Recommendations.Skills {
		line("Suits", "the skill %s", m.Name)
	}
	return out.String()
}
