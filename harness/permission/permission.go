// Package permission decides whether a tool call runs, asks or is refused.
package permission

// Mode is the standing answer to calls that no rule covers.
type Mode string

// The permission modes. Reads run in all of them.
const (
	// Default asks before any change, and before a command that is not plainly a read.
	Default Mode = "default"
	// Plan refuses every change.
	Plan Mode = "plan"
	// FullAuto runs changes without asking.
	FullAuto Mode = "full_auto"
)

// Rules is the "permission" object of settings.json. A denial beats every
// allowance and mode. The tool lists also take Claude Code's names and rules, such
// as "Bash(git add:*)".
type Rules struct {
	Mode           Mode       `json:"mode"`
	AllowedTools   []string   `json:"allowed_tools"`
	DeniedTools    []string   `json:"denied_tools"`
	PathRules      []PathRule `json:"path_rules"`
	DeniedCommands []string   `json:"denied_commands"`
}

// PathRule matches whole paths by a glob in which "*" also crosses "/", and a
// leading "~" is the home folder.
type PathRule struct {
	Pattern string `json:"pattern"`
	// Allow set to false closes the paths. Unset or true, the rule grants nothing.
	Allow *bool `json:"allow"`
}

// Policy is the rules as they apply to one user in one place.
type Policy struct {
	Rules
	// Home is what "~" stands for.
	Home string
	// Closed lists files and folders that are shut, with all they contain, in
	// addition to the usual places for credentials.
	Closed []string
	// BackupList is a file of paths, each ended by a NUL, where a sandbox looks for
	// ohmo's backups. To tools, a backup is closed wherever it is.
	BackupList string
	// Roots, if not empty, are the only folders that file tools can see.
	Roots []string
	// Public, if not empty, means that others read the conversation, and lists the
	// folders that they may see. A call that uses any other path always asks.
	Public []string
	// Guarded lists files and folders whose change [Verdict.Guarded] reports.
	Guarded []string
	// Trusted lists folders whose own hooks and plugins run outside the sandbox. No permit is offered
	// for one, since it could not keep a change to those within bounds.
	Trusted []string
	// Limits are a subagent's tool lists, written as AllowedTools is. A call is
	// refused unless each of them matches it. They allow nothing.
	Limits [][]string
	// Own is a file that is the user's own record, and is changed without asking.
	Own string
	// Unasked lists further files that are changed without asking.
	Unasked []string
	// Supervised makes every action on the host ask, whatever the mode and
	// AllowedTools say.
	Supervised bool
}

// Effect is what happens to a call.
type Effect int

// The effects. The zero value refuses.
const (
	Deny Effect = iota
	Ask
	Allow
)

// Verdict is a policy's answer for one call.
type Verdict struct {
	Effect Effect
	// Reason explains a denial to the model.
	Reason string
	// Host marks an action that reaches beyond the file tools, such as a command.
	Host bool
	// ReadOnly marks a command that plainly changes nothing.
	ReadOnly bool
	// Guarded marks an action that outside text must not be able to bring about.
	Guarded bool
	// Permittable marks an asking edit or command that a permit for its folder would let run.
	Permittable bool
	// Pushes marks a command that holds a git push.
	Pushes bool
	// Secrets lists the secret files for which it asks.
	Secrets []string
	// Private lists the paths outside [Policy.Public] for which it asks.
	Private []string
	// Needs lists the grants that together would let an asking call run. It is
	// empty if only a one-time consent can.
	Needs []Grant
}

// Grant is a standing consent. It covers a need that is equal to it.
type Grant struct {
	// Tool is a tool's name, or "edit" for all that change files.
	Tool string `json:"tool"`
	// Dir is the folder in which the grant holds.
	Dir string `json:"dir"`
	// Scope is the start of a command ("git commit") or one file's name. Empty,
	// it means every use of the tool in Dir.
	Scope string `json:"scope,omitempty"`
}
