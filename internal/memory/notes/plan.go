package notes

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
)

var (
	//go:embed extract.md
	extractPrompt string
	//go:embed consolidate.md
	consolidatePrompt string
)

// PromptBytes bounds each of the two parts of a request: the notes, and what was said.
const PromptBytes = 24_000

// Numbered is a note under the id by which a model knows it.
type Numbered struct {
	ID int64
	Note
}

// Plan is the changes that a model proposes. Its JSON form is stored.
type Plan struct {
	Write  []Draft `json:"write"`
	Remove []int64 `json:"remove,omitempty"`
}

// Draft is a new note, or one that takes the place of others.
type Draft struct {
	Text       string  `json:"text"`
	Importance int     `json:"importance,omitempty"`
	Replaces   []int64 `json:"replaces,omitempty"`
	Days       int     `json:"days,omitempty"`
}

// Note returns the draft as a note written at a time.
func (d Draft) Note(now time.Time) Note {
	n := Note{Text: d.Text, Importance: d.Importance}
	if d.Days > 0 {
		n.Expires = now.AddDate(0, 0, min(d.Days, 36_500))
	}
	return n
}

// Batches splits notes into groups that each fit a request. A long note is left
// out, since a model must not rewrite what it has seen only in part.
func Batches(all []Numbered) (batches [][]Numbered) {
	size := PromptBytes
	for _, n := range all {
		if len(n.Text) > PromptBytes/8 {
			continue
		}
		if size += len(n.Full()) + 40; size > PromptBytes {
			batches, size = append(batches, nil), len(n.Full())
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], n)
	}
	return batches
}

func request(system string, now time.Time, known []Numbered, more string) model.Request {
	text := "Today is " + now.Format("Monday 2006-01-02") + ".\n\n<notes>\n"
	for _, n := range known {
		text += fmt.Sprintf("id %d, %s: %q\n", n.ID, n.Updated.Format(time.DateOnly), n.Full())
	}
	return model.Request{System: system, Messages: []model.Message{{Role: model.User, Text: text + "</notes>" + more}}}
}

// Extraction asks for the lasting facts in what a person said.
func Extraction(now time.Time, known []Numbered, said []string) model.Request {
	return request(extractPrompt, now, known, "\n\n<said>\n"+strings.Join(said, "\n")+"\n</said>")
}

// Consolidate asks a model, batch by batch, how notes should be merged, corrected and
// expired. A draft that replaces no note is dropped, since the model can only have invented it.
func Consolidate(now time.Time, all []Numbered, ask func(model.Request, []Numbered) (Plan, error)) (plan Plan, err error) {
	for _, batch := range Batches(all) {
		part, err := ask(request(consolidatePrompt, now, batch, ""), batch)
		if err != nil {
			return Plan{}, err
		}
		plan.Write = append(plan.Write, slices.DeleteFunc(part.Write, func(d Draft) bool { return len(d.Replaces) == 0 })...)
		plan.Remove = append(plan.Remove, part.Remove...)
	}
	return plan, nil
}

// ErrMalformed means that a reply is no plan, or not one for the notes that were shown.
var ErrMalformed = errors.New("the model's reply was malformed")

// ParsePlan accepts a reply whole or not at all, but for drafts that hold a secret.
func ParsePlan(reply model.Response, known []Numbered) (Plan, error) {
	var plan Plan
	from, to := strings.Index(reply.Text, "{"), strings.LastIndex(reply.Text, "}")
	if reply.Cut || from < 0 || to < from || json.Unmarshal([]byte(reply.Text[from:to+1]), &plan) != nil || plan.Write == nil && plan.Remove == nil {
		return Plan{}, ErrMalformed
	}
	ids := slices.Clone(plan.Remove)
	for _, d := range plan.Write {
		if ids = append(ids, d.Replaces...); strings.TrimSpace(d.Text) == "" {
			return Plan{}, ErrMalformed
		}
	}
	for i, id := range ids {
		if slices.Contains(ids[:i], id) || !slices.ContainsFunc(known, func(n Numbered) bool { return n.ID == id }) {
			return Plan{}, ErrMalformed
		}
	}
	plan.Write = slices.DeleteFunc(plan.Write, func(d Draft) bool { return (&Note{Text: d.Text}).Clean() != nil })
	return plan, nil
}
