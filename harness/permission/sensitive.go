package permission

import (
	"regexp"
	"strings"
	"sync"
)

// sensitive lists the files and folders that hold credentials. They are closed
// under any folder, with all that they contain.
var sensitive = []string{
	".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains",
	".aws/credentials", ".aws/config", ".aws/sso", ".azure", ".config/gcloud",
	".docker/config.json", ".config/containers/auth.json", ".kube/config",
	".netrc", "_netrc", ".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml",
	".pgpass", ".my.cnf", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
	".vault-token", ".terraform.d/credentials.tfrc.json", ".config/rclone/rclone.conf",
	".codex/auth.json", ".claude/.credentials.json", ".claude.json", ".gemini/oauth_creds.json", ".config/github-copilot",
	".openharness/credentials.json", ".openharness/copilot_auth.json",
	// Browsers' profiles hold cookies, passwords and the console's session.
	".mozilla", ".config/mozilla", ".config/google-chrome", ".config/chromium", ".config/microsoft-edge", ".config/BraveSoftware", "snap/firefox", "snap/chromium",
	"Application Support/Firefox", "Application Support/Google/Chrome", "Application Support/Microsoft Edge", "Application Support/BraveSoftware",
	"Containers/com.apple.Safari", "Roaming/Mozilla", "Chrome/User Data", "Edge/User Data", "Brave-Browser/User Data",
}

// sensitiveAtHome lists those whose namesakes in projects are ordinary files.
var sensitiveAtHome = []string{".npmrc"}

var sensitiveFiles = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-"}

var sensitiveSystem = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/proc/(.+/(environ|cmdline|mem)|kcore)/$|^/etc/(g?shadow-?|ssh/ssh_host_\w+_key)/$`)
})

// isSensitive takes a path's key, and the keys of the names in sensitive.
func isSensitive(key string, names []string) bool {
	for _, name := range names {
		if strings.Contains(key, name) {
			return true
		}
	}
	return sensitiveSystem().MatchString(key)
}
