package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	maxFields = 30
	// maxOptionButtons leaves room for the other buttons, within the ten that every chat app shows.
	maxOptionButtons = 6
	// maxWrongAnswers ends a form whose user is evidently talking of something else.
	maxWrongAnswers = 3
)

// form is what a server wants to know, asked one field at a time.
type form struct {
	lang.Lang
	server, message string
	fields          []field
}

func newForm(l lang.Lang, server string, params protocol.ElicitationParams) (form, error) {
	f := form{Lang: l, server: server, message: clip.Head(clip.Valid(params.Message), 2_000)}
	var schema struct {
		Properties map[string]field `json:"properties"`
		Required   []string         `json:"required"`
	}
	raw, err := json.Marshal(params.RequestedSchema)
	switch {
	case params.URL != "":
		return f, errors.New("the client takes forms only")
	case err != nil || json.Unmarshal(raw, &schema) != nil:
		return f, errors.New("the form's schema is not valid")
	case len(schema.Properties) > maxFields:
		return f, fmt.Errorf("the form has over %d fields", maxFields)
	}
	// The library loses the order in which the server wrote them.
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		one := schema.Properties[name]
		one.name, one.required = name, slices.Contains(schema.Required, name)
		f.fields = append(f.fields, one)
	}
	rank := func(one field) int { return slices.Index([]bool{true, false}, one.needsAnswer()) }
	slices.SortStableFunc(f.fields, func(a, b field) int { return rank(a) - rank(b) })
	return f, nil
}

// fill asks until the form is complete or given up. With an error, the response cancels it.
func (f form) fill(ask func(tool.Question) (tool.Answer, error)) (protocol.ElicitationResponse, error) {
	fields := f.fields
	if len(fields) == 0 {
		// The server only wants the user to agree.
		fields = []field{{Type: "boolean", required: true}}
	}
	content, problem, wrong := map[string]any{}, "", 0
	for i := 0; i < len(fields); {
		answer, err := ask(f.question(fields, i, problem))
		is := func(button string) bool { return textfile.Keyword(answer.Text) == textfile.Keyword(button) }
		switch {
		case err != nil || answer.Withdrawn:
			return protocol.ElicitationResponse{Action: protocol.ElicitationResponseActionCancel}, err
		case answer.Declined || is(f.T("Decline")):
			return protocol.ElicitationResponse{Action: protocol.ElicitationResponseActionDecline}, nil
		case !fields[i].needsAnswer() && is(f.T("Skip the rest")):
			i = len(fields)
			continue
		case !fields[i].needsAnswer() && is(f.T("Skip")):
			i, problem, wrong = i+1, "", 0
			continue
		}
		var value any
		if value, problem = fields[i].read(f.Lang, answer.Text); problem == "" {
			content[fields[i].name], i, wrong = value, i+1, 0
		} else if wrong++; wrong == maxWrongAnswers {
			return protocol.ElicitationResponse{Action: protocol.ElicitationResponseActionCancel}, nil
		}
	}
	if len(f.fields) == 0 {
		if content[""] != true {
			return protocol.ElicitationResponse{Action: protocol.ElicitationResponseActionDecline}, nil
		}
		clear(content)
	}
	for _, one := range f.fields {
		if _, given := content[one.name]; !given && one.Default != nil {
			content[one.name] = one.Default
		}
	}
	return protocol.ElicitationResponse{Action: protocol.ElicitationResponseActionAccept, Content: content}, nil
}

// question asks for one field. It always names the server, so that nobody takes it for the agent's own.
func (f form) question(fields []field, i int, problem string) (q tool.Question) {
	one := fields[i]
	lines := []string{f.T("The MCP server %s asks: %s", f.server, f.message), ""}
	label := clip.Line(strings.Trim(cmp.Or(one.Title, one.name)+": "+one.Description, ": "), 400)
	if len(fields) > 1 {
		label = fmt.Sprintf("(%d/%d) %s", i+1, len(fields), label)
	}
	lines = append(lines, label)
	var titles []string
	for _, o := range one.options(f.Lang) {
		titles = append(titles, o.Title)
	}
	switch {
	case one.Type == "array":
		lines = append(lines, f.T("Name any of these, with commas between them: %s", clip.Line(strings.Join(titles, ", "), 1_500)))
	case len(titles) > maxOptionButtons:
		lines = append(lines, f.T("Name one of these: %s", clip.Line(strings.Join(titles, ", "), 1_500)))
	default:
		q.Choices = titles
	}
	if one.Default != nil {
		lines = append(lines, f.T("If you skip this, it is %s.", one.showDefault(f.Lang)))
	}
	if !one.needsAnswer() {
		q.Choices = append(q.Choices, f.T("Skip"))
	}
	if !one.needsAnswer() && i < len(fields)-1 {
		var defaults []string
		for _, later := range fields[i+1:] {
			if later.Default != nil {
				defaults = append(defaults, clip.Line(cmp.Or(later.Title, later.name), 60)+": "+later.showDefault(f.Lang))
			}
		}
		if q.Choices = append(q.Choices, f.T("Skip the rest")); len(defaults) > 0 {
			lines = append(lines, f.T("Skipping the rest sends %s.", strings.Join(defaults, "; ")))
		}
	}
	if len(f.fields) > 0 {
		q.Choices = append(q.Choices, f.T("Decline"))
	}
	if problem != "" {
		lines = append(lines, "", "⚠️ "+problem)
	}
	q.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	return q
}
