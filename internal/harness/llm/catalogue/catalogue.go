// Package catalogue holds what is known of models by their names.
package catalogue

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Facts describes a model. A zero field is unknown.
type Facts struct {
	// Window is the most tokens of a request and its reply, and MaxOutput of a reply.
	Window, MaxOutput int
	// Blind models take no images.
	Blind bool
	// Closed models run only at their vendor, so they are paid for at any address.
	Closed bool
	Price  *Price
}

// Price is in US dollars for a million tokens.
type Price struct{ Input, Cached, CacheWritten, Output float64 }

// version matches the endings that name a snapshot and not another model.
var version = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([-@]20\d\d-?\d\d-?\d\d|-latest)?(-v\d+:\d+)?$`)
})

// Lookup finds a model, whatever router's prefix or date its name has. A model
// that is not listed may have the limits of its family, but never its price.
func Lookup(name string) Facts {
	name, long := strings.CutSuffix(strings.ToLower(strings.TrimSpace(name)), "[1m]")
	routed := strings.Contains(name, "/")
	name = name[strings.LastIndex(name, "/")+1:]
	if _, onBedrock, ok := strings.Cut(name, "anthropic."); ok {
		name = onBedrock
	}
	name, _, variant := strings.Cut(version().ReplaceAllString(name, ""), ":")
	name = dashed(name)

	inFamily := func(family string) bool { return strings.HasPrefix(name+"-", dashed(family)+"-") }
	facts := Facts{Closed: slices.ContainsFunc(closedFamilies, inFamily)}
	for _, f := range families {
		if inFamily(f.name) {
			facts.Window, facts.MaxOutput, facts.Blind = f.window, f.output, f.blind
			break
		}
	}
	if long {
		facts.Window = 1_000_000
	}
	// Many hosts serve an open model, each at its own price, so a router's name for one has none.
	for _, p := range slices.Concat(prices, speechPrices) {
		if dashed(p.name) == name && !variant && (!routed || facts.Closed) {
			facts.Price = &p.Price
		}
	}
	return facts
}

// dashed makes one name of a router's "claude-opus-4.6" and the vendor's "claude-opus-4-6".
func dashed(name string) string { return strings.ReplaceAll(name, ".", "-") }
