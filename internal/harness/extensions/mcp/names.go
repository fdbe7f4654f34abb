package mcp

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

const (
	// maxName is what every provider takes.
	maxName  = 64
	maxLabel = 32
)

var (
	oddCharacter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^A-Za-z0-9_-]`) })
	underscores  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_+`) })
)

func clean(name string) string { return oddCharacter().ReplaceAllString(name, "_") }

// serverLabels never have two underscores together or one at the end, so no two
// servers' tools can have one name.
func serverLabels(names []string) map[string]string {
	return shorten(names, maxLabel, func(name string) string {
		return strings.Trim(underscores().ReplaceAllString(clean(name), "_"), "_")
	})
}

// qualify returns mcp__<label>__<name> for each of a server's names.
func qualify(label string, names []string) map[string]string {
	prefix := "mcp__" + label + "__"
	qualified := shorten(names, maxName-len(prefix), clean)
	for name := range qualified {
		qualified[name] = prefix + qualified[name]
	}
	return qualified
}

// shorten gives each name a valid form of its own. Grants go by that form, so it
// does not depend on the names' order: all that clash get a digest, but for one
// that was valid as it stood.
func shorten(names []string, limit int, valid func(string) string) map[string]string {
	claims := map[string]int{}
	for _, name := range names {
		claims[valid(name)]++
	}
	forms := map[string]string{}
	for _, name := range names {
		form := valid(name)
		if form == "" || len(form) > limit || claims[form] > 1 && form != name {
			sum := sha256.Sum256([]byte(name))
			form = fmt.Sprintf("%s-%x", form[:min(len(form), limit-9)], sum[:4])
		}
		forms[name] = form
	}
	return forms
}
