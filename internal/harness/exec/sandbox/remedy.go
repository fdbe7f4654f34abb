package sandbox

import "github.com/ohmo-dev/ohmo/internal/text/lang"

// InstallSrt is the command that installs the back end for macOS.
var InstallSrt = []string{"npm", "install", "--global", "@anthropic-ai/sandbox-runtime"}

// Remedy says how to get a back end on an operating system.
func Remedy(l lang.Lang, system string) string {
	switch system {
	case "darwin":
		return l.T("Install srt with `brew install node ripgrep && npm install --global @anthropic-ai/sandbox-runtime`")
	case "windows":
		return l.T("Run ohmo in WSL 2")
	}
	return l.T("Install bubblewrap, as with `sudo apt install bubblewrap`; in a container, allow user namespaces")
}
