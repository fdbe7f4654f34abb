package sandbox

// InstallSrt is the command that installs the back end for macOS.
var InstallSrt = []string{"npm", "install", "--global", "@anthropic-ai/sandbox-runtime"}

// Remedy says how to get a back end on an operating system.
func Remedy(system string) string {
	switch system {
	case "darwin":
		return "Install srt with `brew install node ripgrep && npm install --global @anthropic-ai/sandbox-runtime`"
	case "windows":
		return "Run ohmo in WSL 2"
	}
	return "Install bubblewrap, as with `sudo apt install bubblewrap`; in a container, allow user namespaces"
}
