// Package modelname makes one name of the many spellings that services give a model.
package modelname

import (
	"regexp"
	"strings"
	"sync"
)

// Name is a model's name, taken apart.
type Name struct {
	// Key is in lower case, with hyphens for dots, and without a router's prefix or a date.
	Key string
	// Variant is what follows a colon, as "free" does at OpenRouter.
	Variant string
	// Routed means that there was a prefix, and Long that "[1m]" asked for the long context.
	Routed, Long bool
}

// snapshot matches the endings that name a snapshot and not another model.
var snapshot = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([-@]20\d\d-?\d\d-?\d\d|-latest)?(-v\d+:\d+)?$`)
})

// Parse takes a name apart.
func Parse(name string) (n Name) {
	name, n.Long = strings.CutSuffix(strings.ToLower(strings.TrimSpace(name)), "[1m]")
	n.Routed = strings.Contains(name, "/")
	name = name[strings.LastIndex(name, "/")+1:]
	if _, onBedrock, ok := strings.Cut(name, "anthropic."); ok {
		name = onBedrock
	}
	name, n.Variant, _ = strings.Cut(snapshot().ReplaceAllString(name, ""), ":")
	n.Key = dashed(name)
	return n
}

// InFamily reports whether the name is the family's, or continues it after a hyphen or a dot.
func (n Name) InFamily(family string) bool { return strings.HasPrefix(n.Key+"-", dashed(family)+"-") }

func dashed(name string) string { return strings.ReplaceAll(name, ".", "-") }
