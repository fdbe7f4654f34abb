// Package ics reads, expands and edits iCalendar events (RFC 5545).
//
// It has its own reader, since go-ical gives up on a whole calendar, or panics, at one faulty line,
// and cuts a text at an unescaped comma. Lines that are not edited are written back as they were read.
package ics

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxLineBytes = 4 << 20
	maxDepth     = 8
	// maxProps bounds the memory of what is kept.
	maxProps = 500_000
)

// Component is a calendar, or a part of one such as an event.
type Component struct {
	Name     string
	Props    []Prop
	Children []*Component
}

// Prop is one line. Params, which start with ";", and Value are as they are written.
type Prop struct{ Name, Params, Value string }

// Param returns a parameter's value, without quotes.
func (p Prop) Param(name string) string {
	for rest := p.Params; rest != ""; {
		end := indexUnquoted(rest[1:], ';') + 1
		if key, value, _ := strings.Cut(rest[1:end], "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `)
		}
		rest = rest[end:]
	}
	return ""
}

// indexUnquoted returns the length of s if c is not in it.
func indexUnquoted(s string, c byte) int {
	quoted := false
	for i := range len(s) {
		if quoted = quoted != (s[i] == '"'); s[i] == c && !quoted {
			return i
		}
	}
	return len(s)
}

// Get returns the first line with a name, or the zero Prop.
func (c *Component) Get(name string) Prop {
	for _, p := range c.Props {
		if p.Name == name {
			return p
		}
	}
	return Prop{}
}

// All returns the lines with a name.
func (c *Component) All(name string) (all []Prop) {
	for _, p := range c.Props {
		if p.Name == name {
			all = append(all, p)
		}
	}
	return all
}

// Is reports whether a line has a keyword as its value.
func (c *Component) Is(name, keyword string) bool {
	return strings.EqualFold(strings.TrimSpace(c.Get(name).Value), keyword)
}

// Remove deletes the lines with these names.
func (c *Component) Remove(names ...string) {
	c.Props = slices.DeleteFunc(c.Props, func(p Prop) bool { return slices.Contains(names, p.Name) })
}

// Set replaces the lines with p's name.
func (c *Component) Set(p Prop) {
	c.Remove(p.Name)
	c.Props = append(c.Props, p)
}

// Text returns a line's value as text.
func (c *Component) Text(name string) string {
	value := c.Get(name).Value
	if strings.Contains(value, `\`) {
		value = strings.NewReplacer(`\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";", `\\`, `\`).Replace(value)
	}
	return strings.TrimSpace(clip.Valid(value))
}

// SetText sets a line to a text, which cannot add lines. An empty one removes it.
func (c *Component) SetText(name, text string) {
	text = strings.NewReplacer(`\`, `\\`, "\r\n", `\n`, "\r", `\n`, "\n", `\n`, ",", `\,`, ";", `\;`).Replace(text)
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r == '\x7f' || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, text)
	if c.Remove(name); text != "" {
		c.Set(Prop{Name: name, Value: text})
	}
}

// Clone returns a copy that shares nothing.
func (c *Component) Clone() *Component {
	clone := &Component{Name: c.Name, Props: slices.Clone(c.Props)}
	for _, child := range c.Children {
		clone.Children = append(clone.Children, child.Clone())
	}
	return clone
}

// String is the component as a file, with long lines folded.
func (c *Component) String() string {
	var out strings.Builder
	out.WriteString("BEGIN:" + c.Name + "\r\n")
	for _, p := range c.Props {
		line := clip.Valid(p.Name + p.Params + ":" + p.Value)
		for len(line) > 74 {
			head := clip.Head(line, 74)
			out.WriteString(head + "\r\n ")
			line = line[len(head):]
		}
		out.WriteString(line + "\r\n")
	}
	for _, child := range c.Children {
		out.WriteString(child.String())
	}
	return out.String() + "END:" + c.Name + "\r\n"
}

// Read reads a calendar, or several in a row as one. It skips a line that it cannot read. keep, if
// set, chooses among the events as they come, so that a long calendar need not fit in memory.
func Read(r io.Reader, keep func(event *Component) bool) (*Component, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(lineSplitter())
	p := &parser{root: &Component{Name: "VCALENDAR"}, keep: keep}
	var line []byte
	for lines.Scan() && p.err == nil {
		switch next := lines.Bytes(); {
		case len(next) == 0:
		case len(line) > maxLineBytes:
			p.err = bufio.ErrTooLong
		case (next[0] == ' ' || next[0] == '\t') && len(line) > 0:
			line = append(line, next[1:]...)
		default:
			p.add(string(line))
			line = append(line[:0], next...)
		}
	}
	p.add(string(line))
	switch err := errors.Join(p.err, lines.Err()); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("it has a line of over %d MB", maxLineBytes>>20)
	case err != nil:
		return nil, err
	case !p.began:
		return nil, errors.New("it is not a calendar in the ICS format")
	case len(p.open) > 0:
		return nil, errors.New("the calendar breaks off before its end")
	}
	return p.root, nil
}

// lineSplitter takes any line end. CRLF gives an empty line more. It remembers how far it has
// searched, since a long line is offered again with each piece that arrives.
func lineSplitter() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (advance int, line []byte, _ error) {
		if i := slices.IndexFunc(data[searched:], func(c byte) bool { return c == '\r' || c == '\n' }); i >= 0 {
			line, searched = data[:searched+i], 0
			return len(line) + 1, line, nil
		}
		if searched = len(data); atEOF && len(data) > 0 {
			searched = 0
			return len(data), data, nil
		}
		return 0, nil, nil
	}
}

type parser struct {
	root *Component
	open []*Component
	keep func(*Component) bool
	// props counts the lines that are held, and settled those outside the open event.
	props, settled int
	began          bool
	err            error
}

func (p *parser) add(line string) {
	colon := indexUnquoted(line, ':')
	if colon == len(line) {
		if colon = strings.IndexByte(line, ':'); colon < 0 {
			return
		}
	}
	start := indexUnquoted(line[:colon], ';')
	prop := Prop{strings.ToUpper(strings.TrimSpace(line[:start])), line[start:colon], line[colon+1:]}
	if prop.Name != "BEGIN" && prop.Name != "END" {
		if len(p.open) > 0 {
			inner := p.open[len(p.open)-1]
			inner.Props = append(inner.Props, prop)
			p.count()
		}
		return
	}
	name := strings.ToUpper(strings.TrimSpace(prop.Value))
	// A component that lacks its end is closed by the next of its kind, or with the one around it.
	if depth := slices.IndexFunc(p.open, func(c *Component) bool { return c.Name == name }); depth >= 0 {
		for len(p.open) > depth {
			p.close()
		}
	}
	switch {
	case prop.Name == "END":
	case name == p.root.Name:
		p.open, p.began = append(p.open, p.root), true
	case len(p.open) == maxDepth:
		p.err = errors.New("its parts are nested too deeply")
	case len(p.open) > 0:
		if len(p.open) == 1 {
			p.settled = p.props
		}
		p.open = append(p.open, &Component{Name: name})
		p.count()
	}
}

func (p *parser) count() {
	if p.props++; p.props > maxProps {
		p.err = fmt.Errorf("it has over %d lines for this time", maxProps)
	}
}

func (p *parser) close() {
	closed := p.open[len(p.open)-1]
	switch p.open = p.open[:len(p.open)-1]; {
	case len(p.open) == 0:
	case closed.Name == "VEVENT" && p.keep != nil && !p.keep(closed):
		p.props = p.settled
	default:
		outer := p.open[len(p.open)-1]
		outer.Children = append(outer.Children, closed)
	}
}
