package lsp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct{ Start position }

// item is any of the protocol's kinds of location and symbol.
type item struct {
	Name, Detail, ContainerName string
	Kind                        int
	URI, TargetURI              string
	// The first of these that is set is the most exact.
	SelectionRange, TargetSelectionRange, Range *span
	Location                                    *item
	Children                                    []item
}

const symbolKinds = "symbol file module namespace package class method property field constructor enum interface function " +
	"variable constant string number boolean array object key null member struct event operator parameter"

// flatten lists items with their children. Those that name no file are in file.
func flatten(items []item, file, parent string) []Place {
	var places []Place
	kinds := strings.Fields(symbolKinds)
	for _, it := range items {
		where := cmp.Or(it.Location, &it)
		start := cmp.Or(where.SelectionRange, where.TargetSelectionRange, where.Range, &span{}).Start
		place := Place{Path: file, Line: start.Line + 1, units: start.Character, name: parent + it.Name}
		if uri := cmp.Or(where.URI, where.TargetURI); uri != "" {
			place.Path = toPath(uri)
		}
		if it.Kind < 0 || it.Kind >= len(kinds) {
			it.Kind = 0
		}
		if it.Name != "" {
			place.Label = strings.Join(strings.Fields(kinds[it.Kind]+" "+place.name+" "+it.Detail), " ")
		}
		if it.ContainerName != "" {
			place.Label += " in " + it.ContainerName
		}
		places = append(append(places, place), flatten(it.Children, file, place.name+".")...)
	}
	return places
}

// oneOrMany is a list that may be sent as its only entry, or as null.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data = bytes.TrimSpace(data); data[0] != '[' && data[0] != 'n' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]T)(list))
}

// markup is text, which may be sent in an object with its kind or language.
type markup string

func (m *markup) UnmarshalJSON(data []byte) error {
	var wrapped struct{ Value string }
	if json.Unmarshal(data, &wrapped) == nil {
		*m = markup(wrapped.Value)
		return nil
	}
	return json.Unmarshal(data, (*string)(m))
}
