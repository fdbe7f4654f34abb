// Package catalogue holds what is known of models by their names.
package catalogue

// Facts describes a model. A zero field is unknown.
type Facts struct {
	// Window is the most tokens of a request and its reply, and MaxOutput of a reply.
	Window, MaxOutput int
	// Blind models take no images.
	Blind bool
	Price *Price
}

// Price is in US dollars for a million tokens.
type Price struct{ Input, Cached, CacheWritten, Output float64 }

// Lookup finds a model, whatever router's prefix or date its name has.
func Lookup(string) Facts { return Facts{} }
