package browser

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// Find returns the browser's program: the one that the settings name, or else the first that is
// installed. Its error says how to get one.
func Find(named string, environ []string) (string, error) {
	environ = process.OwnEnviron(environ, "")
	if named != "" {
		if path := process.Find(environ, named); path != "" {
			return path, nil
		}
		return "", fmt.Errorf("web.browser in settings.json names %q, which is not a program; give its full path, or remove that key", named)
	}
	candidates := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"}
	install := "sudo apt install chromium"
	switch runtime.GOOS {
	case "darwin":
		install = "brew install --cask google-chrome"
		for _, app := range []string{"Google Chrome", "Chromium"} {
			candidates = append(candidates, "/Applications/"+app+".app/Contents/MacOS/"+app)
		}
	case "windows":
		install = "winget install Google.Chrome"
		for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			candidates = append(candidates, filepath.Join(process.Getenv(environ, folder), `Google\Chrome\Application\chrome.exe`))
		}
	}
	for _, candidate := range candidates {
		if path := process.Find(environ, candidate); path != "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("neither Chromium nor Chrome is installed; install one with `%s`", install)
}
