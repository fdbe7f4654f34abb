package permission

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// ErrSecret is in the error of a [Policy.Resolver] for a file that is not closed, but
// may be read only with consent, such as ".env". The resolved path comes with it.
var ErrSecret = errors.New("it may hold secrets, so it is read only with the user's consent")

// secretName matches, in lower case, the names of files that usually hold secrets.
var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join([]string{
		// Variables.
		`\.env(rc)?([._-].*)?`, `.+\.env`, `\.flaskenv`, `\.dev\.vars(\..*)?`,
		// What was typed in shells, REPLs and editors.
		`\.(.*[._-])?history`, `\.(z|r)history`, `\.histfile`, `fish_history`, `consolehost_history\.txt`, `history\.(sqlite3?|db)`,
		`[0-9a-f-]{36}\.history(new)?`, `\.viminfo`,
		// Stores of keys. Keys in text are known by their content.
		`.+\.(p12|pfx|jks|keystore|kdbx)`, `master\.key`,
		// Programs' own credentials.
		`\.?secrets?\.(json|ya?ml|toml)`, `\.secrets`, `credentials\.json`, `client_secret.*\.json`, `.+\.tf(vars|state)(\.json)?`,
		`\.htpasswd`, `\.s3cfg`, `\.boto`,
		// The copy that is kept to undo an edit, which may be of any of these.
		`[0-9a-f]{16}\.original`,
	}, "|") + `)(~|\.(bak|backup|old|orig|save|swp))?$`)
})

// exampleName matches the names of files that show the form, with no real values.
var exampleName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults|schema)([._-]|$)`)
})

func hasSecretName(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return secretName().MatchString(name) && !exampleName().MatchString(name)
}

// isSecret judges the file at target by its content, and by each name that leads to it.
func isSecret(target string, names ...string) bool {
	head, regular := readHead(target, headBytes)
	return regular && (hasSecretName(target) || slices.ContainsFunc(names, hasSecretName) || holdsKey(head) || startsBackup(head))
}

// secretsOf returns the secret files that a command names and, of each folder that it searches, the first.
func (p Policy) secretsOf(command string, line shell.Findings) (secrets []string) {
	if reading, ok := shell.Reads(command, p.Home); ok && !reading.ShowsContent {
		return nil
	}
	for _, path := range line.Paths {
		if target, links, err := followLinks(path); err == nil && isSecret(target, links...) {
			secrets = append(secrets, target)
		}
	}
	for _, search := range line.Searches {
		walk(realPath(search.Dir), maxSearched, func(path string, entry fs.DirEntry) error {
			if entry.IsDir() && search.Skips(entry.Name()) {
				return fs.SkipDir
			}
			if !entry.IsDir() && search.Includes(entry.Name()) && isSecret(realPath(path), path) {
				secrets = append(secrets, path)
				return fs.SkipAll
			}
			return nil
		})
	}
	return secrets
}

// WithSecrets returns the verdict for a call that would also read these secret files.
// Only mode full_auto lets it run unasked, and no grant covers it.
func (p Policy) WithSecrets(v Verdict, files []string) Verdict {
	if len(files) == 0 || !p.asksForSecrets(v) {
		return v
	}
	v.Secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Secrets, files))))
	// The file may be in a folder that the owner has shared, so the owner decides.
	v.Effect, v.Needs, v.Host = Ask, nil, v.Host || p.Supervised
	return v
}

func (p Policy) asksForSecrets(v Verdict) bool {
	return v.Effect != Deny && (p.Mode != FullAuto || p.Supervised)
}
