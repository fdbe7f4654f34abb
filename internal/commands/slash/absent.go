package slash

import "strings"

// Where is a place in which commands are typed.
type Where int

// The places: the gateway's chats, and oh.
const (
	Chat Where = iota
	Terminal
)

// PythonCommands names those of the Python version. Each works, or [Instead] knows it.
const PythonCommands = `help exit quit clear version status context summary compact cost usage stats dream memory hooks resume
	session export share copy tag rewind files init feedback onboarding skills fast vim voice effort passes turns continue stop theme
	output-style keybindings doctor branch issue pr_comments privacy-settings rate-limit-options release-notes upgrade agents subagents
	bridge login logout config mcp plugin reload-plugins permissions plan provider model diff commit tasks autopilot ship`

// Instead reports whether name is a command of the Python version that is absent from a
// place, and what to use there instead. use is empty if nothing replaces it.
func Instead(place Where, name string) (use string, absent bool) {
	switch name = strings.ToLower(name); name {
	case "fast":
		return "/effort low", true
	case "passes":
		return "/effort", true
	case "rate-limit-options":
		return "/config set fallback_profiles NAMES", true
	case "keybindings", "onboarding":
		return "/help", true
	case "bridge":
		return "/agents", true
	case "release-notes", "upgrade":
		return "/version", true
	case "feedback", "privacy-settings":
		return "", true
	}
	if place == Terminal {
		use, absent = map[string]string{"output-style": "/theme", "autopilot": "ohmo autopilot", "ship": "ohmo autopilot", "voice": ""}[name]
		return use, absent
	}
	use, absent = map[string]string{
		"output-style": "ohmo soul edit", "login": "ohmo auth login", "logout": "ohmo auth logout", "doctor": "ohmo doctor",
		"exit": "/stop", "quit": "/stop", "session": "/resume", "tag": "/export", "copy": "/export", "files": "/run ls",
		"turns": "/config set max_turns N", "reload-plugins": "/plugin list", "theme": "", "vim": "",
		"init": "oh -p /init", "issue": "/memory add", "pr_comments": "/memory add",
	}[name]
	return use, absent
}
