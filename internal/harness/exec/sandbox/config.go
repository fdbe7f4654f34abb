// Package sandbox limits what shell commands can write, read and reach.
package sandbox

// Config is the "sandbox" object of settings.json. Its zero value is the usual
// sandbox: any back end, the working folder writable and the network on.
type Config struct {
	// Backend is `bubblewrap`, `landlock`, `srt` or `docker`. With `auto`, or if the one named cannot be used, the first of
	// the first three that works is taken. Default: `auto`.
	Backend string `json:"backend" env:"OPENHARNESS_SANDBOX_BACKEND" oneof:"auto,bubblewrap,landlock,srt,docker"`
	// FailIfUnavailable refuses commands when no back end works. Otherwise they run with no sandbox, a member's too.
	FailIfUnavailable bool `json:"fail_if_unavailable" env:"OPENHARNESS_SANDBOX_FAIL_IF_UNAVAILABLE"`
	// Platforms are the only ones with a sandbox, of `linux`, `wsl` and `macos`. Default: all.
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
	// Enabled lets commands use the network, this machine's servers included. Default: `true`, but not with docker or with
	// allowed domains that cannot be enforced.
	Enabled *bool `json:"enabled"`
	// AllowedDomains are enforced only by srt.
	AllowedDomains []string `json:"allowed_domains" split:"comma"`
	DeniedDomains  []string `json:"denied_domains" split:"comma"`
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
