package wire

import (
	"slices"
	"strings"
)

// Quirks is a set of ways in which an endpoint departs from its format. A client
// learns them from refusals, since a model's name says little about its host.
type Quirks uint32

// The quirks that the client itself allows for. A format numbers its own from OwnQuirk.
const (
	// Unsigned leaves out the signed reasoning of all earlier messages. It concerns
	// one conversation, so it is noted in the reply and not in the client.
	Unsigned Quirks = 1 << iota
	// LowerEffort asks for "high" in place of "xhigh".
	LowerEffort
	NoEffort
	NoLimit
	// PlainSchemas keeps to the keywords that every service knows.
	PlainSchemas
	// CallsAsText retells past calls in words when no tools are declared.
	CallsAsText
	// ImagesApart moves the images of results to a user's message after them.
	ImagesApart
	// Alternate merges a user's consecutive messages. Elsewhere they stay apart,
	// so that one which follows a failed request leaves the cached prefix whole.
	Alternate
	// NoImages leaves out all pictures.
	NoImages
	OwnQuirk
)

// Has reports whether any of other is in q.
func (q Quirks) Has(other Quirks) bool { return q&other != 0 }

// Remedy is a quirk that a refusal points to.
type Remedy struct {
	Quirk Quirks
	// Phrases are in lower case. The refusal must contain one of them.
	Phrases []string
}

// On makes a remedy.
func On(quirk Quirks, phrases ...string) Remedy { return Remedy{quirk, phrases} }

// sharedRemedies come after a format's own.
var sharedRemedies = []Remedy{
	On(NoImages, noImagePhrases...),
	On(LowerEffort, "effort", "xhigh"),
	On(NoEffort, "effort", "does not support thinking", "think value", "thinking level", "thinking_budget"),
	On(CallsAsText, "toolconfig", "`tools=` param", "must define `tools`"),
	On(Alternate, "must alternate", "successive", "consecutive"),
	On(PlainSchemas, "schema", "function.parameters", "function_declarations", "functiondeclaration", "anyof", "oneof"),
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
