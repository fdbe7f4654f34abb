package permission

import (
	"strings"
)

// signInDenial refuses `ohmo web` and `ohmo --print`, since with either an agent could act as the
// user and allow its own requests.
func signInDenial(commands []string) string {
	for _, command := range commands {
		words := strings.Fields(command)
		if len(words) == 0 || strings.TrimSuffix(words[0], ".exe") != "ohmo" {
			continue
		}
		for i := 1; i < len(words); i++ {
			if words[i] == "web" {
				return "`ohmo web` signs in to the console, which only the user may do; ask them to run it in their own terminal"
			}
			if strings.HasPrefix(words[i], "-p") || strings.HasPrefix(words[i], "--print") {
				return "`ohmo --print` speaks as the user, which only the user may do; to hand work over, start a subagent"
			}
			if words[i] == "--workspace" || words[i] == "--cwd" {
				i++
			} else if !strings.HasPrefix(words[i], "-") {
				break
			}
		}
	}
	return ""
}
