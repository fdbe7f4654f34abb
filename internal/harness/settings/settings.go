// Package settings reads the model profiles, keys and permission rules in
// settings.json and credentials.json, of ~/.openharness and of a workspace.
package settings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	settingsFile    = "settings.json"
	credentialsFile = "credentials.json"
)

// Settings is both files as they were when loaded, with the defaults and the
// environment applied. Its methods are safe for concurrent use.
type Settings struct {
	Permission permission.Rules
	// MaxTurns is the most model calls that one request may take.
	MaxTurns int
	// SystemPrompt is empty for the built-in one.
	SystemPrompt string

	store       Store
	stats       map[string]os.FileInfo
	written     settingsJSON
	credentials credentialsJSON
	// Faults in a profile or a key count only when it is used.
	settingsReport, credentialsReport *jsonfile.Report

	profiles []namedProfile
	active   string
	// flatOwner names the profile that the flat api_key belongs to.
	flatOwner string
	secrets   []string
	warnings  []string
	overlays  []string
	moreHooks []Hooks
}

// Dir returns the folder of the settings: OPENHARNESS_CONFIG_DIR, else ~/.openharness.
func Dir() (string, error) {
	dir := cmp.Or(env("OPENHARNESS_CONFIG_DIR"), "~/.openharness")
	if rest, ok := strings.CutPrefix(filepath.ToSlash(dir)+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot find the settings (%w); name their folder with OPENHARNESS_CONFIG_DIR", err)
		}
		dir = filepath.Join(home, rest)
	}
	return filepath.Abs(dir)
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// LoadUsual is [Load] for [Dir].
func LoadUsual() (*Settings, error) { return LoadFor("") }

// Load is [Store.Load] for the shared folder dir.
func Load(dir string) (*Settings, error) { return Store{Dir: dir}.Load() }

// Load is [Load], with the overlay on top.
func (o *Overlay) Load(dir string) (*Settings, error) { return o.load(Store{Dir: dir}) }

func (o *Overlay) load(store Store) (*Settings, error) {
	s := &Settings{store: store, stats: map[string]os.FileInfo{}}
	file, err := s.read(settingsFile)
	if err != nil {
		return nil, err
	}
	keys, err := s.read(credentialsFile)
	if err != nil {
		return nil, err
	}
	s.settingsReport, s.credentialsReport = file.Decode(&s.written), keys.Decode(&s.credentials)
	lazy := []jsonfile.Key{{"api_key"}, {"lsp_servers"}, {"hooks"}, {"mcp_servers"}}
	for name := range s.written.Profiles {
		lazy = append(lazy, jsonfile.Key{"profiles", name})
	}
	if err := s.settingsReport.Err(lazy...); err != nil {
		return nil, err
	}
	o.decodeInto(&s.written)
	s.MaxTurns = cmp.Or(s.written.MaxTurns, 200)
	s.SystemPrompt = s.written.SystemPrompt
	s.Permission = permission.Rules(s.written.Permission)
	s.Permission.Mode = cmp.Or(s.Permission.Mode, permission.Default)
	s.Permission.PathRules = slices.Concat(s.Permission.PathRules, s.written.PathRules)
	s.secrets = slices.Concat(file.Secrets(), keys.Secrets(), redact.InEnviron(os.Environ()))
	s.warnings = slices.Concat(s.settingsReport.Warnings(), s.credentialsReport.Warnings())
	s.gatherProfiles(file)
	s.warnOfUnusedSafeguards(file)
	s.warnOfLiftedDenials(file)
	s.warnOfModelMistakes(file)
	s.warnOfBadNumbers()
	s.warnOfToolMistakes(file)
	s.settleSandbox(file)
	s.settleMCPServers(file)
	o.finish(s)
	return s, nil
}

// read notes the files' state first, so that Changed sees an edit made during the read.
func (s *Settings) read(name string) (*jsonfile.File, error) {
	paths := s.store.paths(name)
	for _, path := range paths {
		s.stats[path], _ = os.Stat(path)
	}
	return jsonfile.ReadLayers(paths...)
}

// warnOfLiftedDenials names what the shared file denies and a workspace's own lists do not.
func (s *Settings) warnOfLiftedDenials(file *jsonfile.File) {
	shared, err := jsonfile.Read(s.store.Files()[0])
	if s.store.workspace == "" || err != nil {
		return
	}
	var below settingsJSON
	shared.Decode(&below)
	here, there := s.Permission, below.Permission
	check := func(key string, own, shared []string) {
		if lifted := slices.DeleteFunc(shared, func(rule string) bool { return slices.Contains(own, rule) }); len(lifted) > 0 {
			s.warn(file.Errorf(jsonfile.Key{"permission", key}, "it replaces the list in %s, so this workspace does not deny %q", s.store.Files()[0], lifted))
		}
	}
	check("denied_tools", here.DeniedTools, there.DeniedTools)
	check("denied_commands", here.DeniedCommands, there.DeniedCommands)
	check("path_rules", closedPatterns(here.PathRules), closedPatterns(slices.Concat(there.PathRules, below.PathRules)))
}

func closedPatterns(rules []permission.PathRule) (patterns []string) {
	for _, rule := range rules {
		if rule.Allow != nil && !*rule.Allow {
			patterns = append(patterns, rule.Pattern)
		}
	}
	return patterns
}

func (s *Settings) warnOfUnusedSafeguards(file *jsonfile.File) {
	for _, rule := range s.Permission.PathRules {
		if rule.Pattern == "" {
			s.warn(file.Errorf(jsonfile.Key{"permission", "path_rules"}, `a rule has no "pattern", so it closes nothing`))
		}
	}
}

func (s *Settings) warnOfModelMistakes(file *jsonfile.File) {
	for _, name := range s.written.FallbackProfiles {
		if _, err := s.Named(name, ""); err != nil {
			s.warn(file.Errorf(jsonfile.Key{"fallback_profiles"}, "%v", err))
		}
	}
}

func (s *Settings) warn(problem error) { s.warnings = append(s.warnings, problem.Error()) }

// Changed reports whether any file has been written, made or removed since Load.
func (s *Settings) Changed() bool {
	for path, then := range s.stats {
		now, _ := os.Stat(path)
		if then == nil && now == nil {
			continue
		}
		if !os.SameFile(then, now) || then.Size() != now.Size() || !then.ModTime().Equal(now.ModTime()) {
			return true
		}
	}
	return false
}

// Dir returns the shared folder.
func (s *Settings) Dir() string { return s.store.Dir }

// Store returns where the settings were read from, and where changes to them go.
func (s *Settings) Store() Store { return s.store }

// Secrets returns every credential in the files or the environment, used or not.
func (s *Settings) Secrets() []string { return slices.Clone(s.secrets) }

// SecretPaths lists the files that are closed to every tool.
func (s *Settings) SecretPaths() []string {
	return slices.Concat(s.store.Files(), s.store.paths(credentialsFile), []string{
		s.MCPAuthFile(), s.GrantsFile(), SecretsDir(s.Dir()), filepath.Join(s.Dir(), "data", "snapshots"),
		s.LoginFile(CopilotLogin), s.LoginFile(ChatGPTLogin), s.LoginFile(CodexLogin), s.LoginFile(ClaudeLogin),
	}, s.overlays)
}

// SecretsDir is the folder with the secrets that the commands of oh use, given the settings' folder.
func SecretsDir(dir string) string { return filepath.Join(dir, "secrets") }

// Warnings lists what in the files does not do what it seems to.
func (s *Settings) Warnings() []string { return slices.Clone(s.warnings) }
