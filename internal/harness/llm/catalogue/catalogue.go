// Package catalogue holds what is known of models by their names. Its table is generated, and is
// searched as the text that it is, so it costs nothing at start and stays out of the heap.
package catalogue

//go:generate go run ./refresh

import (
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/catalogue/modelname"
)

var (
	//go:embed models.txt
	generated string
	//go:embed unlisted.txt
	unlisted string
)

// Facts describes a model. A zero field is unknown.
type Facts struct {
	// Window is the most tokens of a request and its reply, and MaxOutput of a reply.
	Window, MaxOutput int
	// Blind models take no images.
	Blind bool
	// Format is the wire format in which the service that was asked about serves the model:
	// "openai", "responses" or "anthropic".
	Format string
	Price  *Price
}

// Price is in US dollars for a million tokens.
type Price struct{ Input, Cached, CacheWritten, Output float64 }

// PerMinute has the prices of the models that are paid by the length of a recording, in US dollars.
var PerMinute = map[string]float64{"gpt-transcribe": 0.0045, "whisper-1": 0.006}

// Claude's long context is used only by a name that ends in "[1m]".
const claudeWindow, longWindow = 200_000, 1_000_000

// Lookup finds a model, whatever router's prefix or date its name has. The service may be
// empty. A model that is not listed may have the window of its family, but never its price.
func Lookup(service Service, name string) Facts {
	n := modelname.Parse(name)
	facts, found := listed(service, n)
	for family := n.Key; !found && strings.Contains(family, "-"); {
		family = family[:strings.LastIndex(family, "-")]
		for relative := range rows(family) {
			facts.Window, found = relative.Window, true
			break
		}
	}
	if n.Long {
		facts.Window = longWindow
	} else if n.InFamily("claude") && (facts.Window == 0 || facts.Window > claudeWindow) {
		facts.Window = claudeWindow
	}
	return facts
}

// Lists reports whether the source lists a model at a service or, if that is empty, at any.
func Lists(service Service, name string) bool {
	for r := range rowsIn(generated, modelname.Parse(name).Key) {
		if service == "" || r.service == service {
			return true
		}
	}
	return false
}

// listed prefers the service's own row, and then the first, which is the maker's if there is one.
func listed(service Service, n modelname.Name) (facts Facts, found bool) {
	all := slices.Collect(rows(n.Key))
	if own := slices.IndexFunc(all, func(r row) bool { return r.service == service && r.variant == n.Variant }); own >= 0 {
		return all[own].Facts, true
	}
	if len(all) == 0 {
		return facts, false
	}
	first := all[max(0, slices.IndexFunc(all, func(r row) bool { return slices.Contains(makers, r.service) }))]
	facts = Facts{Window: first.Window, Blind: first.Blind}
	// Many hosts serve an open model, each at its own price, so a router's name for one has none.
	if first.variant == n.Variant && (IsClosed(n.Key) || !n.Routed && slices.Contains(makers, first.service)) {
		facts.MaxOutput, facts.Price = first.MaxOutput, first.Price
	}
	return facts, true
}

// IsClosed reports whether a model has no open weights, so that whatever serves it passes the
// request on to its vendor.
func IsClosed(name string) bool {
	families := []string{"claude", "gpt-4.1", "gpt-4o", "gpt-5", "gpt-6", "gpt-7", "gpt-audio", "gpt-transcribe", "gemini", "qwen-plus"}
	return slices.ContainsFunc(families, modelname.Parse(name).InFamily)
}

type row struct {
	Facts
	service Service
	variant string
}

func rows(key string) iter.Seq[row] {
	return slices.Values(slices.AppendSeq(slices.Collect(rowsIn(generated, key)), rowsIn(unlisted, key)))
}

func rowsIn(table, key string) iter.Seq[row] {
	return func(yield func(row) bool) {
		for rest, found := table, key != ""; found; {
			if _, rest, found = strings.Cut(rest, "\n"+key+" "); found {
				line, _, _ := strings.Cut(rest, "\n")
				found = yield(parseRow(strings.Fields(line)))
			}
		}
	}
}

// parseRow reads the columns after the name, which a test has checked.
func parseRow(columns []string) row {
	number := func(i int) float64 {
		n, _ := strconv.ParseFloat(columns[i], 64)
		return n
	}
	service, variant, _ := strings.Cut(columns[0], ":")
	r := row{service: Service(service), variant: variant, Facts: Facts{
		Format: columns[1], Window: int(number(2)), MaxOutput: int(number(3)), Blind: columns[4] == "text",
	}}
	if len(columns) > 5 {
		r.Price = &Price{Input: number(5), Cached: number(6), CacheWritten: number(7), Output: number(8)}
	}
	return r
}
