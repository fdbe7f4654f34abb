package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// field is one property of a form, in the subset of JSON Schema that the protocol allows.
type field struct {
	Type        string   `json:"type"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Default     any      `json:"default"`
	Format      string   `json:"format"`
	Minimum     *float64 `json:"minimum"`
	Maximum     *float64 `json:"maximum"`
	MinLength   *float64 `json:"minLength"`
	MaxLength   *float64 `json:"maxLength"`
	MinItems    *float64 `json:"minItems"`
	MaxItems    *float64 `json:"maxItems"`
	Enum        []any    `json:"enum"`
	EnumNames   []string `json:"enumNames"`
	OneOf       []option `json:"oneOf"`
	AnyOf       []option `json:"anyOf"`
	Items       *field   `json:"items"`

	name     string
	required bool
}

type option struct {
	Value any    `json:"const"`
	Title string `json:"title"`
}

func (f field) needsAnswer() bool { return f.required && f.Default == nil }

// options returns the values to choose among, if there are any.
func (f field) options(l lang.Lang) (all []option) {
	switch {
	case f.Type == "boolean":
		return []option{{true, l.T("Yes")}, {false, l.T("No")}}
	case f.Items != nil:
		return f.Items.options(l)
	}
	for i, value := range f.Enum {
		if all = append(all, option{Value: value}); i < len(f.EnumNames) {
			all[i].Title = f.EnumNames[i]
		}
	}
	// An alternative with no value, such as {"type": "null"}, is no option.
	all = slices.DeleteFunc(slices.Concat(all, f.OneOf, f.AnyOf), func(o option) bool { return o.Value == nil })
	for i, o := range all {
		all[i].Title = cmp.Or(clip.Line(cmp.Or(o.Title, show(o.Value)), 200), `""`)
	}
	return all
}

func show(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}

// showDefault gives the default in the words of the choices.
func (f field) showDefault(l lang.Lang) string {
	values, isList := f.Default.([]any)
	if !isList {
		values = []any{f.Default}
	}
	options, words := f.options(l), make([]string, len(values))
	for i, value := range values {
		words[i] = show(value)
		if at := slices.IndexFunc(options, func(o option) bool { return show(o.Value) == words[i] }); at >= 0 {
			words[i] = options[at].Title
		}
	}
	return cmp.Or(clip.Line(strings.Join(words, ", "), 200), `""`)
}

// read turns an answer into the field's value, or says what is wrong with it.
func (f field) read(l lang.Lang, text string) (value any, problem string) {
	text = strings.TrimSpace(text)
	options := f.options(l)
	if truth, ok := textfile.Truth(text); ok && f.Type == "boolean" {
		return truth, ""
	}
	switch {
	case f.Type == "array":
		chosen := []any{}
		for word := range strings.FieldsFuncSeq(text, textfile.IsComma) {
			if value, problem = pick(l, options, strings.TrimSpace(word)); problem != "" {
				return nil, problem
			}
			chosen = append(chosen, value)
		}
		return chosen, within(float64(len(chosen)), f.MinItems, f.MaxItems, l.T("The number of choices must be %s.", span(f.MinItems, f.MaxItems)))
	case len(options) > 0:
		return pick(l, options, text)
	case f.Type == "number" || f.Type == "integer":
		n, err := strconv.ParseFloat(textfile.Plain(text), 64)
		// Past 2^53 a number is not exact, and would reach the server as another.
		if err != nil || !(math.Abs(n) < 1<<53) {
			return nil, l.T("Type a number, in digits and with no commas.")
		}
		if f.Type == "integer" && n != math.Trunc(n) {
			return nil, l.T("Type a whole number.")
		}
		return n, within(n, f.Minimum, f.Maximum, l.T("The number must be %s.", span(f.Minimum, f.Maximum)))
	case !hasFormat(text, f.Format):
		return nil, l.T("Type it as in %s.", formatExamples[f.Format])
	}
	return text, within(float64(utf8.RuneCountInString(text)), f.MinLength, f.MaxLength, l.T("The number of characters must be %s.", span(f.MinLength, f.MaxLength)))
}

// pick finds an option by its title or its value, as written or else in any case. With no options, any text will do.
func pick(l lang.Lang, options []option, text string) (value any, problem string) {
	if len(options) == 0 {
		return text, ""
	}
	for _, matches := range []func(option) bool{
		func(o option) bool { return o.Title == text },
		func(o option) bool { return show(o.Value) == text },
		func(o option) bool { return strings.EqualFold(o.Title, text) || strings.EqualFold(show(o.Value), text) },
	} {
		if i := slices.IndexFunc(options, matches); i >= 0 {
			return options[i].Value, ""
		}
	}
	return nil, l.T("“%s” is not one of the choices.", clip.Line(text, 60))
}

// within returns problem if n is out of bounds.
func within(n float64, least, most *float64, problem string) string {
	if least != nil && n < *least || most != nil && n > *most {
		return problem
	}
	return ""
}

func span(least, most *float64) string {
	var bounds []string
	if least != nil {
		bounds = append(bounds, fmt.Sprint("≥ ", show(*least)))
	}
	if most != nil {
		bounds = append(bounds, fmt.Sprint("≤ ", show(*most)))
	}
	return strings.Join(bounds, ", ")
}

var formatExamples = map[string]string{"email": "name@example.com", "uri": "https://example.com", "date": "2027-01-31", "date-time": "2027-01-31T09:30:00+01:00"}

func hasFormat(text, format string) bool {
	var err error
	switch format {
	case "email":
		address, err := mail.ParseAddress(text)
		return err == nil && address.Address == text
	case "uri":
		address, err := url.Parse(text)
		return err == nil && address.IsAbs()
	case "date":
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		_, err = time.Parse(time.RFC3339, text)
	}
	return err == nil
}
