// Package notebook edits Jupyter notebooks, and writes them as Jupyter does so
// that the rest of the file stays the same.
package notebook

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxNewCells keeps a wild index from padding a notebook without end.
const maxNewCells = 100

const blank = `{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}`

// Edit is a change to one cell.
type Edit struct {
	// Index counts from 0. Empty cells are added up to it.
	Index  int
	Source string
	// Type is "code" or "markdown". Empty, it is the cell's own, or code for a new one.
	Type   string
	Append bool
}

// object keeps the fields that it does not know.
type object map[string]json.RawMessage

// Apply returns the notebook after the edit. Blank text is a new notebook.
func Apply(text string, e Edit) (string, error) {
	var (
		whole object
		known struct {
			Cells []object `json:"cells"`
			Minor int      `json:"nbformat_minor"`
		}
	)
	source := []byte(cmp.Or(strings.TrimSpace(text), blank))
	if err := cmp.Or(json.Unmarshal(source, &whole), json.Unmarshal(source, &known)); err != nil {
		return "", fmt.Errorf("it is not a notebook: %w", err)
	}
	cells := known.Cells
	switch {
	case cells == nil || slices.ContainsFunc(cells, func(cell object) bool { return cell == nil }):
		return "", errors.New(`it is not a notebook of format 4, which has a list of "cells"`)
	case e.Index < 0 || e.Index >= len(cells)+maxNewCells:
		return "", fmt.Errorf("cell_index is %d, and the notebook has %d cells; use %[2]d to add one", e.Index, len(cells))
	}
	for len(cells) <= e.Index {
		cell := object{"metadata": json.RawMessage("{}"), "source": json.RawMessage("[]")}
		if known.Minor >= 5 {
			// Not random, since an edit must be the same each time it is prepared.
			cell["id"] = encode(fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, len(cells), text))), "")
		}
		cell.setType("code")
		cells = append(cells, cell)
	}
	if err := cells[e.Index].edit(e); err != nil {
		return "", err
	}
	whole["cells"] = encode(cells, "")
	edited := string(encode(whole, indentOf(text)))
	if strings.Contains(text, "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return edited, nil
}

func (cell object) edit(e Edit) error {
	if old := cell["source"]; e.Append && old != nil {
		// A source is a list of lines, or one string.
		lines := []string{""}
		if json.Unmarshal(old, &lines[0]) != nil && json.Unmarshal(old, &lines) != nil {
			return fmt.Errorf("the source of cell %d is not text", e.Index)
		}
		e.Source = strings.Join(lines, "") + e.Source
	}
	cell["source"] = encode(slices.AppendSeq([]string{}, strings.Lines(e.Source)), "")
	if e.Type != "" {
		cell.setType(e.Type)
	}
	return nil
}

// setType also adds and removes the fields that the format ties to the type.
func (cell object) setType(kind string) {
	cell["cell_type"] = encode(kind, "")
	if kind != "code" {
		delete(cell, "outputs")
		delete(cell, "execution_count")
		return
	}
	delete(cell, "attachments")
	if cell["outputs"] == nil {
		cell["outputs"], cell["execution_count"] = json.RawMessage("[]"), json.RawMessage("null")
	}
}

// indentOf returns the indentation of the second line, or Jupyter's one space.
func indentOf(text string) string {
	_, rest, _ := strings.Cut(text, "\n")
	return cmp.Or(rest[:min(8, len(rest)-len(strings.TrimLeft(rest, " \t")))], " ")
}

func encode[T string | []string | object | []object](value T, indent string) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // Strings and JSON that was parsed cannot fail.
	return json.RawMessage(out.String())
}
