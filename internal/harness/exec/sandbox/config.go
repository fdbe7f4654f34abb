// Package sandbox limits what shell commands can write, read and reach.
package sandbox

import "github.com/ohmo-dev/ohmo/internal/network/guard"

// Config is the "sandbox" object of settings.json. Its zero value is the usual
// sandbox: any back end, the working folder writable and the network on.
type Config struct {
	// Backend is `bubblewrap`, `landlock`, `srt` or `docker`. With `auto`, or if the one named cannot be used, the first of
	// the first three that works is taken. Default: `auto`.
	Backend string `json:"backend" env:"OPENHARNESS_SANDBOX_BACKEND" oneof:"auto,bubblewrap,landlock,srt,docker"`
	// FailIfUnavailable refuses commands when no back end works. Otherwise the owner's run with no sandbox. A member's never do.
	FailIfUnavailable bool `json:"fail_if_unavailable" env:"OPENHARNESS_SANDBOX_FAIL_IF_UNAVAILABLE"`
	// Platforms are the only ones with a sandbox, of `linux`, `wsl` and `macos`. Default: all.
	Platforms  []string   `json:"enabled_platforms" split:"comma" oneof:"linux,wsl,macos,windows"`
	Network    Network    `json:"network"`
	Filesystem Filesystem `json:"filesystem"`
	Limits     Limits     `json:"limits"`
	Docker     Docker     `json:"docker"`

	// GitEnviron holds variables, such as GH_TOKEN, for git and gh alone.
	GitEnviron []string
	// PrivateDir takes the files that configure srt. It should be one that commands
	// cannot write in. The default is the home folder.
	PrivateDir string
	// ForPerson means that a person reads the output, and not a model that could act on advice.
	ForPerson bool

	// guard, if set, has a test's resolver and dialer.
	guard *guard.Guard
}

// Network says what commands can reach. Domains are told apart under srt, and under bubblewrap
// for a member's command or one with a permit.
type Network struct {
	// Enabled lets commands use the network, this machine's servers included. Default: `true`, but not with docker or with
	// allowed domains that cannot be enforced.
	Enabled *bool `json:"enabled"`
	// AllowedDomains, as `a.com` or `*.a.com`, are all that a command can reach, whatever a permit names.
	AllowedDomains []string `json:"allowed_domains" split:"comma"`
	// DeniedDomains beat those, where domains are told apart.
	DeniedDomains []string `json:"denied_domains" split:"comma"`
}

// Filesystem lists paths, which may start at the working folder or with "~". A
// wildcard stands for what it matches when a command starts.
type Filesystem struct {
	// AllowRead opens parts of `deny_read` again, but no closed path.
	AllowRead []string `json:"allow_read" split:"comma"`
	// DenyRead hides paths that exist when a command starts.
	DenyRead []string `json:"deny_read" split:"comma"`
	// AllowWrite lists where commands may write. `.` is the working folder and the command's. Default: `["."]`.
	AllowWrite []string `json:"allow_write" split:"comma"`
	// DenyWrite beats that, for paths that exist when a command starts.
	DenyWrite []string `json:"deny_write" split:"comma"`
}

// Limits end a command, on Linux, that takes more than they allow.
type Limits struct {
	// MemoryMB is for all of a command's processes together. Default: three quarters of this machine's memory.
	MemoryMB int `json:"memory_mb"`
	// Processes counts those that a command has at once, and not their threads. Default: `1024`.
	Processes int `json:"processes"`
}

// Docker is the settings of that back end.
type Docker struct {
	// Image is what commands run in. Default: `openharness-sandbox:latest`.
	Image string `json:"image" env:"OPENHARNESS_SANDBOX_DOCKER_IMAGE"`
	// AutoBuild builds the default image, with Python, git and ripgrep, if it is missing. Default: `true`.
	AutoBuild *bool `json:"auto_build_image"`
	// CPULimit is for `--cpus`, and the other for `--memory`.
	CPULimit    string `json:"cpu_limit"`
	MemoryLimit string `json:"memory_limit"`
	// ExtraMounts are for `--volume`. Members get none.
	ExtraMounts []string `json:"extra_mounts"`
	// ExtraEnv is for `--env`.
	ExtraEnv map[string]string `json:"extra_env"`
}
