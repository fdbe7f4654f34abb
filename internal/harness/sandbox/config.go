// Package sandbox limits what shell commands can write, read and reach.
package sandbox

// Config is the "sandbox" object of settings.json. Its zero value is the usual
// sandbox: any back end, the working folder writable and the network on.
type Config struct {
	// Backend is "bubblewrap", "landlock", "srt" or "docker". If it is anything
	// else, or cannot be used, the first of those but docker that works is taken.
	Backend string `json:"backend" env:"OPENHARNESS_SANDBOX_BACKEND" oneof:"auto,bubblewrap,landlock,srt,docker"`
	// FailIfUnavailable refuses commands when no back end works. Otherwise they
	// run with no sandbox.
	FailIfUnavailable bool `json:"fail_if_unavailable" env:"OPENHARNESS_SANDBOX_FAIL_IF_UNAVAILABLE"`
	// Platforms, if not empty, are the only ones with a sandbox.
	Platforms  []string   `json:"enabled_platforms" split:"comma" oneof:"linux,wsl,macos,windows"`
	Network    Network    `json:"network"`
	Filesystem Filesystem `json:"filesystem"`
	Docker     Docker     `json:"docker"`

	// GitEnviron holds variables, such as GH_TOKEN, for git and gh alone.
	GitEnviron []string
	// PrivateDir takes the files that configure srt. It should be one that commands
	// cannot write in. The default is the home folder.
	PrivateDir string
}

// Network says what commands can reach. Only srt tells domains apart.
type Network struct {
	// Enabled, if unset, is false with docker or with AllowedDomains that cannot
	// be enforced, and otherwise true.
	Enabled        *bool    `json:"enabled"`
	AllowedDomains []string `json:"allowed_domains" split:"comma"`
	DeniedDomains  []string `json:"denied_domains" split:"comma"`
}

// Filesystem lists paths, which may start at the working folder or with "~". A
// wildcard stands for what it matches when a command starts.
type Filesystem struct {
	// AllowRead opens parts of DenyRead again.
	AllowRead []string `json:"allow_read" split:"comma"`
	DenyRead  []string `json:"deny_read" split:"comma"`
	// AllowWrite is ["."] if nil. There "." also means the command's own folder.
	AllowWrite []string `json:"allow_write" split:"comma"`
	DenyWrite  []string `json:"deny_write" split:"comma"`
}

// Docker is the settings of that back end.
type Docker struct {
	Image string `json:"image" env:"OPENHARNESS_SANDBOX_DOCKER_IMAGE"`
	// AutoBuild builds the default image if it is missing. Unset, it is true.
	AutoBuild *bool `json:"auto_build_image"`
	// CPULimit and MemoryLimit are the arguments of --cpus and --memory. Empty or 0, there is none.
	CPULimit    string `json:"cpu_limit"`
	MemoryLimit string `json:"memory_limit"`
	// ExtraMounts are arguments of --volume. A supervised user has none.
	ExtraMounts []string          `json:"extra_mounts"`
	ExtraEnv    map[string]string `json:"extra_env"`
}
