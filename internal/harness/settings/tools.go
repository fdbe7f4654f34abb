package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

type webJSON struct {
	// An HTTP or SOCKS5 proxy. `NO_PROXY` applies. Default: `HTTPS_PROXY`, `HTTP_PROXY`.
	Proxy jsonfile.Proxy `json:"proxy" env:"OPENHARNESS_WEB_PROXY"`
	// Host names, addresses and ranges that every user may fetch though private, as `10.0.0.0/8`.
	AllowPrivate []string `json:"allow_private" env:"OPENHARNESS_WEB_ALLOW_PRIVATE" split:"comma"`
	// `duckduckgo`, `searxng` or `brave`; or `model`, which asks the model's endpoint to search though it is no known
	// vendor's. `auto` takes `search_url` if it is set, then Brave if it has a key, then [the model's
	// provider](../tools.md#search), then DuckDuckGo. Default: `auto`.
	SearchProvider string `json:"search_provider" env:"OPENHARNESS_WEB_SEARCH_PROVIDER" oneof:"auto,model,duckduckgo,searxng,brave"`
	// The service's address, which may be private. A SearXNG must list `json` under `search.formats`.
	SearchURL jsonfile.URL `json:"search_url" env:"OPENHARNESS_WEB_SEARCH_URL"`
	// Sent only to Brave.
	BraveAPIKey string `json:"brave_api_key" env:"BRAVE_API_KEY"`
	// The Chromium or Chrome of the `browser` tool, by its name or full path. Default: the first that is found.
	Browser string `json:"browser" env:"OPENHARNESS_WEB_BROWSER"`
}

// Web is the settings of web_fetch, web_search and the browser.
type Web struct {
	// Proxy is empty for what HTTPS_PROXY and HTTP_PROXY say.
	Proxy string
	// AllowPrivate lists the host names, addresses and ranges that may be
	// fetched although they are not public.
	AllowPrivate []string
	// SearchProvider is "duckduckgo", "searxng" or "brave". It is empty if the
	// answers from SearchURL must tell which of the first two that is.
	SearchProvider string
	// SearchURL is empty for the provider's own.
	SearchURL string
	// SearchKey is set only for a provider that takes it.
	SearchKey string
	// AskModel puts the search of the model's provider first, and AnyModel does so at any address.
	AskModel, AnyModel bool
	// Browser is the browser's program, or empty for the first that is found.
	Browser string
}

// Web returns the settings of the web tools.
func (s *Settings) Web() Web {
	w := s.written.Web
	web := Web{Proxy: string(w.Proxy), AllowPrivate: slices.Clone(w.AllowPrivate), SearchURL: string(w.SearchURL), Browser: w.Browser}
	switch {
	case w.SearchProvider == "model":
		web.SearchProvider, web.SearchURL, web.AskModel, web.AnyModel = "duckduckgo", "", true, true
	case cmp.Or(w.SearchProvider, "auto") != "auto":
		web.SearchProvider = w.SearchProvider
	case w.SearchURL != "":
	case w.BraveAPIKey != "":
		web.SearchProvider = "brave"
	default:
		web.SearchProvider, web.AskModel = "duckduckgo", true
	}
	if web.SearchProvider == "brave" {
		web.SearchKey = w.BraveAPIKey
	}
	return web
}

// LanguageServer is an entry of lsp_servers.
type LanguageServer struct {
	// Command is the program, which is required, with its arguments.
	Command string   `json:"command"`
	Args    []string `json:"args" exact:"true"`
	// Extensions are the files that it serves, such as `.go`. They are required.
	Extensions []string `json:"extensions" split:"comma"`
	// RootMarkers are the files that stand at the top of a project.
	RootMarkers []string `json:"root_markers" split:"comma"`
	// LanguageID is the protocol's name for the language, if the extension does not tell.
	LanguageID string `json:"language_id"`
	// Env is added to its environment.
	Env map[string]string `json:"env"`
	// Options is a JSON object, in a string.
	Options string `json:"initialization_options"`
	// Disabled turns off the entry, or the built-in server of its name.
	Disabled bool `json:"disabled"`
}

func (l LanguageServer) check() error {
	switch {
	case l.Disabled:
	case l.Command == "" || len(l.Extensions) == 0:
		return errors.New(`it needs a "command" and "extensions"`)
	case l.Options != "" && json.Unmarshal([]byte(l.Options), new(map[string]json.RawMessage)) != nil:
		return errors.New(`"initialization_options" must be a string that holds a JSON object`)
	}
	return nil
}

// LanguageServers returns the usable entries of lsp_servers, by name.
func (s *Settings) LanguageServers() map[string]LanguageServer {
	servers := maps.Clone(s.written.LanguageServers)
	maps.DeleteFunc(servers, func(name string, server LanguageServer) bool {
		return s.settingsReport.ErrAt("lsp_servers", name) != nil || server.check() != nil
	})
	return servers
}

func (s *Settings) warnOfToolMistakes(file *jsonfile.File) {
	for _, name := range slices.Sorted(maps.Keys(s.written.LanguageServers)) {
		if err := s.written.LanguageServers[name].check(); err != nil {
			s.warn(file.Errorf(jsonfile.Key{"lsp_servers", name}, "this server is skipped: %v", err))
		}
	}
	for _, entry := range s.written.Web.AllowPrivate {
		_, notRange := netip.ParsePrefix(entry)
		_, notAddress := netip.ParseAddr(entry)
		if notRange != nil && notAddress != nil && strings.ContainsAny(entry, "/:* ") {
			s.warn(file.Errorf(jsonfile.Key{"web", "allow_private"}, "%q opens nothing; write a host name, an address or a range such as 10.0.0.0/8", entry))
		}
	}
}
