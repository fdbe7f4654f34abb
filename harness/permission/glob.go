package permission

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// compileGlob matches a literal prefix followed by a glob, in which "*" stands
// for any text and a backslash for itself.
func compileGlob(prefix, glob string) *regexp.Regexp {
	// Patterns come from JSON and are valid UTF-8, but a folder's name need not be.
	prefix, glob = strings.ToValidUTF8(prefix, "\uFFFD"), strings.ToValidUTF8(glob, "\uFFFD")
	start := "(?s)^" + regexp.QuoteMeta(prefix)
	if expr, err := pattern.Regexp(strings.ReplaceAll(glob, `\`, `\\`), 0); err == nil {
		if compiled, err := regexp.Compile(start + expr + "$"); err == nil {
			return compiled
		}
	}
	// A rule with a stray bracket must still deny what it says.
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	return regexp.MustCompile(start + wildcards.Replace(regexp.QuoteMeta(glob)) + "$")
}
