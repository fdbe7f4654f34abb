package configure

import (
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// meanings is generated with docs/reference/configuration.md, from the same comments.
//
//go:embed meanings.json
var meanings string

// Meaning is what the reference says of a key. Code stands between backticks.
type Meaning struct {
	Text    string `json:"text"`
	Default string `json:"default,omitempty"`
}

// Setting is a key of gateway.json or settings.json.
type Setting struct {
	jsonfile.Field
	Meaning
	InGateway bool
}

// Overridden reports whether a variable beats the key.
func (s Setting) Overridden() bool { return strings.TrimSpace(os.Getenv(s.Variable)) != "" }

// Fixed reports whether a change could leave the gateway out of reach, and so is for the terminal.
func (s Setting) Fixed() bool { return s.Key == "http.listen" || s.Key == "database_url" }

// notInForm are keys of settings.json that are only for `oh`, that are set up in a way of their
// own, that may hold a secret under any name, or that say where a login is sent.
var notInForm = []string{
	"profiles", "active_profile", "api_key", "model", "base_url", "api_format", "provider", "memory", "theme", "vim_mode", "verbose",
	"mcp_servers", "lsp_servers", "sandbox.docker.extra_env", "image_generation.codex_base_url",
}

// Form is the keys of both files that may be changed one by one, with their present values.
type Form struct {
	Settings []Setting

	workspace config.Workspace
	store     settings.Store
}

// ReadForm reads a workspace's files.
func ReadForm(w config.Workspace) (*Form, error) {
	store, err := settings.StoreFor(w.Dir)
	if err != nil {
		return nil, err
	}
	var known map[string]Meaning
	own, ownErr := w.Fields()
	shared, sharedErr := store.Fields()
	if err := errors.Join(ownErr, sharedErr, json.Unmarshal([]byte(meanings), &known)); err != nil {
		return nil, err
	}
	// A key may also stand in an address as its user, or in its query.
	credentialsInAddress := regexp.MustCompile(`(://)[^/:@]+(@)|(\?).+`)
	f := &Form{workspace: w, store: store}
	for i, field := range slices.Concat(own, shared) {
		s := Setting{field, known[field.Pattern], i < len(own)}
		if s.Key == "database_url" {
			s.Input, s.Value = jsonfile.SecretInput, "" // Its query may hold the password.
		}
		if isAddress(s.Key) {
			s.Value = credentialsInAddress.ReplaceAllString(s.Value, "${1}${3}"+redact.Mask+"${2}")
		}
		if s.InGateway || !isLeftOut(s.Key) {
			f.Settings = append(f.Settings, s)
		}
	}
	return f, nil
}

func isLeftOut(key string) bool {
	return slices.ContainsFunc(notInForm, func(top string) bool { return strings.HasPrefix(key+".", top+".") })
}

// Find returns a key, which may be one of a map's entry that does not exist yet.
func (f *Form) Find(key string) (Setting, error) {
	if i := slices.IndexFunc(f.Settings, func(s Setting) bool { return strings.EqualFold(s.Key, key) }); i >= 0 {
		return f.Settings[i], nil
	}
	own := config.ConfigKeys()
	for i, pattern := range slices.Concat(own, settings.Keys()) {
		before, after, named := strings.Cut(pattern, "NAME")
		if named && !isLeftOut(pattern) && strings.HasPrefix(key, before) && strings.HasSuffix(key[len(before):], after) {
			return Setting{Field: jsonfile.Field{Key: key}, InGateway: i < len(own)}, nil
		}
	}
	return Setting{}, lang.Errorf("%q is not a key that can be changed here", key)
}

// Save stores what was entered, by key. An empty value unsets its key.
func (f *Form) Save(entered map[string]string) error {
	if err := f.Guard(entered); err != nil {
		return err
	}
	own, shared := map[string]string{}, map[string]string{}
	for key, value := range entered {
		if s, _ := f.Find(key); s.InGateway { // Guard has found it.
			own[s.Key] = s.Encode(value)
		} else {
			shared[s.Key] = s.Encode(value)
		}
	}
	if len(own) > 0 {
		if err := f.workspace.Set(own); err != nil {
			return err
		}
	}
	if len(shared) > 0 {
		return f.store.Set(shared)
	}
	return nil
}

// Guard refuses entries that would have no effect, or that would send a stored secret
// to a new address. Such a secret must be entered again, or unset, along with the address.
func (f *Form) Guard(entered map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(entered)) {
		s, err := f.Find(key)
		switch {
		case err != nil:
			return err
		case s.Overridden():
			return lang.Errorf("the variable %s beats `%s`, so a change here would have no effect", s.Variable, s.Key)
		case s.Fixed():
			return lang.Errorf("a mistake in `%s` would close this console, so change it with `ohmo config set`", s.Key)
		case s.Input == jsonfile.SecretInput:
			continue
		}
		if err := RefuseSecretVariables(entered[key]); err != nil {
			return err
		}
		if !isAddress(s.Key) || strings.TrimSpace(entered[key]) == s.Value {
			continue
		}
		for _, secret := range f.Settings {
			_, again := entered[secret.Key]
			if secret.Input == jsonfile.SecretInput && parent(secret.Key) == parent(s.Key) && (secret.Set || secret.Overridden()) && !again {
				return lang.Errorf("the stored `%s` is not sent to a new address; enter it again along with `%s`", secret.Key, s.Key)
			}
		}
	}
	return nil
}

func parent(key string) string { return key[:max(0, strings.LastIndexByte(key, '.'))] }

// isAddress reports whether a key has a say in where its neighbours' secrets go. Any answer
// of a chat app's set-up may, as an account does that names its server.
func isAddress(key string) bool {
	for _, p := range platforms.BuiltIn {
		if slices.ContainsFunc(p.Setup.Questions, func(q channels.Question) bool { return Key(p, q.Key) == key }) {
			return true
		}
	}
	return key != "http.public_url" && strings.HasSuffix(key, "_url") || strings.HasSuffix(key, ".proxy")
}

// RefuseSecretVariables fails for text that names a variable which holds a secret, since that
// would send the secret wherever the text goes.
func RefuseSecretVariables(text string) error {
	for _, match := range regexp.MustCompile(`\$\{(\w+)`).FindAllStringSubmatch(text, -1) {
		value := os.Getenv(match[1])
		if value != "" && (len(redact.InEnviron([]string{match[1] + "=" + value})) > 0 || strings.Contains(value, "@") && len(jsonfile.Passwords(value)) > 0) {
			return lang.Errorf("the variable %s holds a secret, which is not sent anywhere new from here; enter the value itself", match[1])
		}
	}
	return nil
}
