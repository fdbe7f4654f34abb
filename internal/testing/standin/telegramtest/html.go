package telegramtest

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	htmlTag    = regexp.MustCompile(`^<(/?)([a-z-]+)((?: [a-z-]+(?:="[^"<>]*")?)*)>`)
	htmlEntity = regexp.MustCompile(`^&(?:lt|gt|amp|quot|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});`)
	styleTags  = strings.Fields("b strong i em u ins s strike del tg-spoiler")
	otherTags  = strings.Fields("a code pre blockquote")
)

// htmlParser holds markup to the Bot API's documented rules, some of which the
// real server bends. An entity's type is its tag's name.
type htmlParser struct {
	text     strings.Builder
	length   int
	entities []wireEntity
	open     []int // indexes into entities
}

func parseHTML(markup string) (string, []wireEntity, error) {
	var p htmlParser
	for at := 0; at < len(markup); {
		n, err := p.next(markup[at:])
		if err != nil {
			return "", nil, fmt.Errorf("%w at byte offset %d", err, at)
		}
		at += n
	}
	if len(p.open) > 0 {
		return "", nil, fmt.Errorf("can't find end tag corresponding to start tag %q", p.entities[p.open[0]].Type)
	}
	return p.text.String(), p.entities, nil
}

// next consumes one tag, entity or run of text, and returns its size.
func (p *htmlParser) next(rest string) (int, error) {
	switch rest[0] {
	case '<':
		tag := htmlTag.FindStringSubmatch(rest)
		switch {
		case tag == nil:
			return 0, errors.New("unsupported start tag")
		case tag[1] == "/":
			return len(tag[0]), p.end(tag[2])
		}
		return len(tag[0]), p.start(tag[2], tag[3])
	case '>':
		return 0, errors.New(`unescaped ">"`)
	case '&':
		entity := htmlEntity.FindString(rest)
		if entity == "" {
			return 0, errors.New("unsupported HTML entity")
		}
		p.write(html.UnescapeString(entity))
		return len(entity), nil
	}
	if end := strings.IndexAny(rest, "<>&"); end >= 0 {
		rest = rest[:end]
	}
	p.write(rest)
	return len(rest), nil
}

func (p *htmlParser) write(text string) {
	p.text.WriteString(text)
	p.length += units(text)
}

func (p *htmlParser) start(name, attributes string) error {
	if !slices.Contains(styleTags, name) && !slices.Contains(otherTags, name) {
		return fmt.Errorf("unsupported start tag %q", name)
	}
	if name == "a" && !strings.HasPrefix(attributes, ` href="`) {
		return errors.New("a link without href")
	}
	for _, i := range p.open {
		if outer := p.entities[i].Type; !mayContain(outer, name) {
			return fmt.Errorf("tag %q inside tag %q", name, outer)
		}
	}
	p.open = append(p.open, len(p.entities))
	p.entities = append(p.entities, wireEntity{Type: name, Offset: p.length})
	return nil
}

func mayContain(outer, inner string) bool {
	switch outer {
	case "blockquote":
		return inner != outer
	case "pre":
		return inner == "code"
	case "code":
		return false
	case "a":
		return slices.Contains(styleTags, inner)
	}
	return inner != "code" && inner != "pre"
}

func (p *htmlParser) end(name string) error {
	last := len(p.open) - 1
	if last < 0 || p.entities[p.open[last]].Type != name {
		return fmt.Errorf("unmatched end tag %q", name)
	}
	entity := &p.entities[p.open[last]]
	entity.Length = p.length - entity.Offset
	p.open = p.open[:last]
	return nil
}
