package office

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth = 200
	// maxElements bounds one block, whose elements take more memory than their bytes.
	maxElements = 300_000
)

// element is named without its prefix. One with no name is text. A nil element has no
// attributes, children or text.
type element struct {
	name, data string
	attrs      []xml.Attr
	children   []*element
	source     *scanner
}

// scanner reads a part, and fails if one block of it passes maxBlock.
type scanner struct {
	*archive
	part    string
	content io.Reader
	decoder *xml.Decoder
	// bytes and elements are those of the block so far.
	depth, bytes, elements int
}

func (s *scanner) Read(p []byte) (int, error) {
	if s.bytes > maxBlock {
		return 0, overLimit("one paragraph or row is", maxBlock)
	}
	n, err := s.content.Read(p)
	s.bytes += n
	return n, cmp.Or(s.ctx.Err(), err)
}

// scan calls visit at the start of each element of a part. The element has no children until visit
// calls its load method, and those that are loaded are not visited.
func (a *archive) scan(part string, visit func(*element) error) error {
	content, err := a.open(part)
	if err != nil {
		return err
	}
	defer content.Close()
	s := &scanner{archive: a, part: part, content: transform.NewReader(content, unicode.BOMOverride(transform.Nop))}
	s.decoder = xml.NewDecoder(bufio.NewReader(s))
	s.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for started := false; ; {
		s.bytes, s.elements = 0, 0
		token, err := s.next()
		if errors.Is(err, io.EOF) && started && s.depth == 0 {
			return nil
		} else if err != nil {
			return s.explain(err)
		}
		if start, ok := token.(xml.StartElement); ok {
			e := &element{name: start.Name.Local, attrs: start.Attr, source: s}
			if started = true; e.name == fallback {
				err = e.load()
			} else {
				err = visit(e)
			}
			if err != nil {
				return err
			}
		}
	}
}

// fallback repeats the element before it, for older programs.
const fallback = "Fallback"

func (a *archive) scanIfPresent(part string, visit func(*element) error) error {
	if !a.has(part) {
		return nil
	}
	return a.scan(part, visit)
}

// each visits the loaded elements with a name, in a part that may be missing.
func (a *archive) each(part, name string, visit func(*element) error) error {
	return a.scanIfPresent(part, func(e *element) error {
		if e.name != name {
			return nil
		}
		return e.whenLoaded(visit)
	})
}

func (s *scanner) next() (xml.Token, error) {
	token, err := s.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > maxDepth {
			return nil, fmt.Errorf("%w: its elements nest over %d deep", errTooLarge, maxDepth)
		}
	case xml.EndElement:
		s.depth--
	}
	if s.elements++; s.elements > 2*maxElements {
		return nil, fmt.Errorf("%w: one paragraph or row has over %d elements", errTooLarge, maxElements)
	}
	return token, err
}

func (s *scanner) explain(err error) error {
	if errors.Is(err, errTooLarge) {
		return err
	}
	return cmp.Or(s.ctx.Err(), damagedAt(s.part))
}

// load reads an element's children.
func (e *element) load() error {
	for {
		token, err := e.source.next()
		if err != nil {
			return e.source.explain(err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			return nil
		case xml.CharData:
			e.children = append(e.children, &element{data: string(token)})
		case xml.StartElement:
			child := &element{name: token.Name.Local, attrs: token.Attr, source: e.source}
			if err := child.load(); err != nil {
				return err
			}
			if child.name != fallback {
				e.children = append(e.children, child)
			}
		}
	}
}

func (e *element) whenLoaded(use func(*element) error) error {
	if err := e.load(); err != nil {
		return err
	}
	return use(e)
}

func (e *element) attr(name string) string { return e.attrWhere(name, false) }

// prefixed tells r:id from the id beside it.
func (e *element) prefixed(name string) string { return e.attrWhere(name, true) }

func (e *element) attrWhere(name string, prefixed bool) string {
	if e != nil {
		for _, a := range e.attrs {
			if a.Name.Local == name && a.Name.Space != "xmlns" && (!prefixed || a.Name.Space != "") {
				return a.Value
			}
		}
	}
	return ""
}

// number returns an attribute's value within bounds. One that is missing counts as lowest.
func (e *element) number(name string, lowest, highest int) int {
	n, _ := strconv.Atoi(e.attr(name))
	return min(max(n, lowest), highest)
}

func (e *element) isSet(name string) bool { return e.attr(name) == "1" || e.attr(name) == "true" }

// child follows a path of names, and returns nil if it leads nowhere.
func (e *element) child(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, c := range e.children {
		if c.name == path[0] {
			return c.child(path[1:]...)
		}
	}
	return nil
}

// all yields the elements with a name at any depth, but not those within one of them.
func (e *element) all(name string) iter.Seq[*element] {
	return func(yield func(*element) bool) { e.walk(name, yield) }
}

func (e *element) walk(name string, yield func(*element) bool) bool {
	if e == nil {
		return true
	}
	for _, c := range e.children {
		if c.name == name && !yield(c) || c.name != name && !c.walk(name, yield) {
			return false
		}
	}
	return true
}

// find returns the first of [element.all], or nil.
func (e *element) find(name string) *element {
	for found := range e.all(name) {
		return found
	}
	return nil
}

// text joins all the text within an element.
func (e *element) text() string {
	if e != nil && len(e.children) == 1 && e.children[0].name == "" {
		return e.children[0].data
	}
	var text strings.Builder
	for piece := range e.all("") {
		text.WriteString(piece.data)
	}
	return text.String()
}
