package harness

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// mayFollowOutsideText reports whether text from strangers could have led the model to a guarded
// action. An edit of the user's own record can be undone, so only this turn's text counts for it.
func (r *run) mayFollowOutsideText(p prepared) bool {
	if !p.verdict.Guarded {
		return false
	}
	if r.Policy.IsOwn(p.action) {
		return r.Swayed || slices.ContainsFunc(r.history.turn(), func(e Entry) bool { return e.Outside })
	}
	return r.Swayed || HoldsOutsideText(r.history)
}

// mayCarryDataOut reports whether an action fetches an address that the model composed after
// reading a file or outside text.
func (r *run) mayCarryDataOut(p prepared) bool {
	if p.action.Fetches == "" {
		return false
	}
	outside := r.Swayed || HoldsOutsideText(r.history)
	return (outside || HoldsFileContent(r.history)) && !r.Policy.AllowsAddress(p.call.Name, p.action, outside) && !r.supplied(p.action)
}

// HoldsOutsideText reports whether the model sees text that its user did not write.
func HoldsOutsideText(transcript []Entry) bool {
	return history(transcript).view().any(func(e Entry) bool { return e.Outside })
}

// HoldsFileContent reports whether the model sees what may have come from the user's files.
func HoldsFileContent(transcript []Entry) bool {
	return history(transcript).view().any(func(e Entry) bool { return e.FromFiles })
}

var (
	// fileReaders return what an agent may have written earlier, as it does a mail's draft.
	fileReaders = []string{"read_file", "grep", "skill", "mail"}
	// echoers return what a model, or a program that it wrote, has composed.
	echoers = []string{"bash", "task_create", "task_input", "task_output", "memory_search"}
)

// supplied reports whether the address that an action fetches first appears in the user's words, in a
// job that they agreed to, or in a result that cannot be the work of a model.
func (r *run) supplied(a tool.Action) bool {
	address := a.Fetches
	if a.ActsOn == "" { // A fragment is not sent, but a browser gives it to the page's scripts.
		address, _, _ = strings.Cut(address, "#")
	}
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	// The address must be whole: not part of another host's name, nor cut short.
	mention, err := regexp.Compile(`(^|[^\w.@/-]|//)` + regexp.QuoteMeta(strings.TrimSuffix(address, "/")) + `/?[.,;:!?]?($|[\s#<>()\[\]"'` + "`" + `\x{80}-\x{10FFFF}])`)
	if err != nil {
		return false
	}
	// Once an agent may have written files, an address in one could be of its own making.
	tools, wrote := map[string]string{}, false
	for _, e := range r.history {
		for _, call := range e.Calls {
			if tools[call.ID] = call.Name; mention.MatchString(unescaped(call.Args)) {
				return false
			}
			wrote = wrote || call.Name == "agent"
		}
		var supplies bool
		switch name := tools[e.CallID]; {
		case e.Kind == StartEntry, e.Kind == SummaryEntry:
			wrote = true
		case e.Kind == UserEntry && e.From == "task":
			supplies, wrote = !e.Outside && !e.FromFiles && !r.Swayed, true
		case e.Kind == UserEntry:
			// A job's earlier runs may have written files.
			supplies, wrote = true, wrote || e.From == "schedule" || e.From == "trigger"
		case slices.Contains(fileReaders, name):
			supplies = e.Outcome == Succeeded && !wrote
		default:
			supplies = e.Outcome == Succeeded && e.Outside && !slices.Contains(echoers, name)
		}
		if strings.HasPrefix(e.Text, tool.ModelWritten) {
			_, e.Text, _ = strings.Cut(e.Text, "\n")
		}
		if supplies && mention.MatchString(r.withoutEchoes(e.Preface)+"\n"+e.Text) {
			return true
		}
	}
	return false
}

func (r *run) withoutEchoes(preface string) string {
	lines := strings.Split(preface, "\n")
	for _, isEcho := range r.Echoes {
		lines = slices.DeleteFunc(lines, isEcho)
	}
	return strings.Join(lines, "\n")
}

// unescaped adds the strings of a call's arguments as its tool reads them, which an escape such as \u0061 would hide.
func unescaped(args string) string {
	texts := []string{args}
	for decoder := json.NewDecoder(strings.NewReader(args)); ; {
		token, err := decoder.Token()
		if err != nil {
			return strings.Join(texts, "\n")
		}
		if text, ok := token.(string); ok {
			texts = append(texts, text)
		}
	}
}
