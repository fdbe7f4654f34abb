package harness

import (
	"regexp"
	"slices"
	"strings"
)

// mayFollowOutsideText reports whether text from strangers could have led the model to a risky
// action: one that is guarded, or that fetches an address which the model made up and so could
// carry data out.
func (r *run) mayFollowOutsideText(p prepared) bool {
	if !p.verdict.Guarded && p.action.Fetches == "" {
		return false
	}
	if !r.Swayed && !HoldsOutsideText(r.history) {
		return false
	}
	return p.verdict.Guarded || !r.history.supplies(p.action.Fetches)
}

// HoldsOutsideText reports whether the model sees text that its user did not write.
func HoldsOutsideText(transcript []Entry) bool {
	return history(transcript).view().any(func(e Entry) bool { return e.Outside })
}

// supplies reports whether an address first appears in the user's words, or in
// a result that cannot be a mere echo of the model's.
func (h history) supplies(address string) bool {
	address, _, _ = strings.Cut(address, "#")
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	// The address must be whole: not part of another host's name, nor cut short.
	mention, err := regexp.Compile(`(^|[^\w.@/-]|//)` + regexp.QuoteMeta(strings.TrimSuffix(address, "/")) + `/?[.,;:!?]?($|[\s#<>()\[\]"'` + "`" + `\x{80}-\x{10FFFF}])`)
	if err != nil {
		return false
	}
	tools := map[string]string{}
	for _, e := range h {
		for _, call := range e.Calls {
			if tools[call.ID] = call.Name; mention.MatchString(call.Args) {
				return false
			}
		}
		fromFile := slices.Contains([]string{"read_file", "grep", "skill"}, tools[e.CallID])
		if (e.Kind == UserEntry && (e.From == "" || e.Outside) || e.Outcome == Succeeded && (e.Outside || fromFile)) && mention.MatchString(e.Preface+"\n"+e.Text) {
			return true
		}
	}
	return false
}
