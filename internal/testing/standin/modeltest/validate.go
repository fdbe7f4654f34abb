package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

var validName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// fields is a JSON object as it was written.
type fields map[string]json.RawMessage

func (f fields) list(key string) []string {
	var values []json.RawMessage
	_ = json.Unmarshal(f[key], &values) // The strict decoding reports any other type.
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// parse returns a [Failure] for a refusal that a client cannot foresee, and any
// other error for a malformed request.
func (r rules) parse(format Format, header http.Header, body []byte) (Request, error) {
	req := Request{Header: header, Body: string(body), Format: format}
	if !strings.HasPrefix(header.Get("Content-Type"), "application/json") {
		return req, errors.New("the content type must be application/json")
	}
	if !utf8.Valid(body) {
		return req, errors.New("the body is not valid UTF-8")
	}
	var top fields
	err := json.Unmarshal(body, &top)
	if err != nil {
		return req, err
	}
	req.RawTools = top.list("tools")
	switch format {
	case Chat:
		err = req.parseChat(body, top)
	case Responses, Codex:
		err = req.parseResponses(body, top, r)
	case Anthropic:
		err = req.parseAnthropic(body, r)
	}
	if err == nil {
		err = errors.Join(req.checkOptions(), checkTools(req.Tools), checkCalls(req.Messages))
	}
	if err == nil {
		err = r.check(req, top)
	}
	return req, err
}

func (r Request) checkOptions() error {
	switch {
	case r.Model == "":
		return errors.New("model is required")
	case len(r.Messages) == 0:
		return errors.New("messages must not be empty")
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, r.Effort):
		return fmt.Errorf("%q is not a level of effort", r.Effort)
	}
	return nil
}

func checkTools(tools []Tool) error {
	if len(tools) > 128 {
		return errors.New("tools must have at most 128 entries")
	}
	seen := map[string]bool{}
	for _, t := range tools {
		if !validName.MatchString(t.Name) || seen[t.Name] {
			return fmt.Errorf("tool %q must have a unique name that matches %s", t.Name, validName)
		}
		seen[t.Name] = true
		if t.Parameters == nil {
			continue
		}
		var schema jsonschema.Schema
		err := json.Unmarshal(t.Parameters, &schema)
		if err == nil && (schema.Type != "object" || schema.Properties == nil) {
			err = errors.New("it must be an object with properties")
		}
		if schema.AnyOf != nil || schema.OneOf != nil || schema.AllOf != nil || schema.Enum != nil || schema.Not != nil {
			err = errors.New("it must not have oneOf, anyOf, allOf, enum or not at the top level")
		}
		if err = errors.Join(err, checkSchema(&schema)); err != nil {
			return fmt.Errorf("invalid schema for tool %q: %w", t.Name, err)
		}
	}
	return nil
}

func checkSchema(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for _, kind := range append([]string{s.Type}, s.Types...) {
		if !slices.Contains([]string{"", "object", "array", "string", "integer", "number", "boolean", "null"}, kind) {
			return fmt.Errorf("%q is not a type", kind)
		}
		if kind == "array" && s.Items == nil {
			return errors.New("an array must have items")
		}
	}
	err := checkSchema(s.Items)
	for _, inner := range slices.AppendSeq(slices.Concat(s.AnyOf, s.OneOf), maps.Values(s.Properties)) {
		err = errors.Join(err, checkSchema(inner))
	}
	return err
}

// checkCalls wants each call well formed, and answered once before anything else is said.
func checkCalls(messages []Message) error {
	var unanswered []string
	used := map[string]bool{}
	for i, m := range messages {
		if m.Role == "tool" {
			at := slices.Index(unanswered, m.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d]: the result for %q answers no open call", i, m.CallID)
			}
			unanswered = slices.Delete(unanswered, at, at+1)
			continue
		}
		if len(unanswered) > 0 {
			break
		}
		for _, c := range m.Calls {
			switch {
			case used[c.ID]:
				return fmt.Errorf("messages[%d]: duplicate call id %q", i, c.ID)
			case c.ID == "" || !validName.MatchString(c.Name):
				return fmt.Errorf("the call %q to %q must have an id and a valid name", c.ID, c.Name)
			case !json.Valid([]byte(c.Args)):
				return fmt.Errorf("the arguments of %q are not JSON", c.ID)
			}
			used[c.ID], unanswered = true, append(unanswered, c.ID)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("the calls %q are not followed by their results", unanswered)
	}
	return nil
}
