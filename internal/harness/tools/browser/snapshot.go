package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
)

const (
	// maxElements bounds a page with its frames, as web_fetch bounds what it reads.
	maxElements = 30_000
	maxFrames   = 30
)

var errTooLarge = fmt.Errorf("the page has over %d elements, too many to outline; web_fetch reads its start, and screenshot shows it", maxElements)

// node is a node of the accessibility tree, with what the layout says of it.
type node struct {
	element
	role, name, value string
	ignored           bool
	// states are properties such as "checked", as text.
	states map[string]string
	layout
	children []*node
}

type layout struct {
	display string
	// pointer is set if the pointer is a hand over it, and listens if it has a handler for clicks.
	pointer, listens bool
	// input is an input's type, and href a link's address as written.
	input, href string
	// concealed marks a field into which a secret was typed.
	concealed bool
}

type summary struct {
	Title    string
	Elements int
	// Storage is the session storage, as JSON.
	Storage string
}

type frameTree struct {
	Frame       struct{ ID, ParentID, LoaderID, URL string }
	ChildFrames []frameTree
}

// snapshot reads a page's frames into one tree.
type snapshot struct {
	// children has the frames by their parent's id, and layouts the nodes' by session.
	children map[string][]*frame
	layouts  map[string]map[int]layout
	frames   int
	elements int
}

func (t *tab) snapshot(ctx context.Context) (*node, error) {
	s := &snapshot{children: map[string][]*frame{}, layouts: map[string]map[int]layout{}}
	var sessions map[string]cdp.Session
	t.browser.locked(func() { sessions = maps.Clone(t.remote) })
	if err := s.listFrames(ctx, t.Session); err != nil {
		return nil, err
	}
	for _, session := range sessions {
		// A frame that has gone or hangs, as an advertisement may, must not cost the page.
		ctx, cancel := context.WithTimeout(ctx, maxSearch)
		_ = s.listFrames(ctx, session)
		cancel()
	}
	return s.read(ctx, s.children[""][0])
}

func (s *snapshot) listFrames(ctx context.Context, session cdp.Session) error {
	var answer struct{ FrameTree frameTree }
	if err := session.Call(ctx, "Page.getFrameTree", nil, &answer); err != nil {
		return err
	}
	for trees := []frameTree{answer.FrameTree}; len(trees) > 0; trees = append(trees[1:], trees[0].ChildFrames...) {
		f := trees[0].Frame
		s.children[f.ParentID] = append(s.children[f.ParentID], &frame{Session: session, id: f.ID, loader: f.LoaderID, url: f.URL})
	}
	return nil
}

// text is a value of any JSON type.
type text struct{ Value json.RawMessage }

func (t text) String() (s string) {
	if json.Unmarshal(t.Value, &s) != nil {
		return string(t.Value)
	}
	return s
}

type axNode struct {
	NodeID            string
	Ignored           bool
	Role, Name, Value text
	Properties        []struct {
		Name  string
		Value text
	}
	ChildIDs         []string
	BackendDOMNodeID int
}

func (s *snapshot) read(ctx context.Context, f *frame) (*node, error) {
	var about summary
	if err := f.call(ctx, &about, "summary"); err != nil {
		return nil, err
	}
	if s.elements+about.Elements > maxElements {
		return nil, errTooLarge
	}
	s.elements += about.Elements
	layouts, err := s.layoutsOf(ctx, f.Session)
	if err != nil {
		return nil, err
	}
	var tree struct{ Nodes []axNode }
	if err := f.Call(ctx, "Accessibility.getFullAXTree", cdp.Frame{ID: f.id}, &tree); err != nil {
		return nil, err
	}
	if len(tree.Nodes) == 0 {
		return &node{}, nil
	}
	byID, byElement := map[string]*node{}, map[int]*node{}
	for _, ax := range tree.Nodes {
		n := &node{element: element{f, ax.BackendDOMNodeID}, ignored: ax.Ignored, layout: layouts[ax.BackendDOMNodeID]}
		n.role, n.name, n.value, n.states = ax.Role.String(), ax.Name.String(), ax.Value.String(), map[string]string{}
		for _, p := range ax.Properties {
			n.states[p.Name] = p.Value.String()
		}
		byID[ax.NodeID], byElement[n.node] = n, n
	}
	for _, ax := range tree.Nodes {
		parent := byID[ax.NodeID]
		if parent.children != nil {
			continue // It is listed twice.
		}
		for _, id := range ax.ChildIDs {
			if child := byID[id]; child != nil {
				parent.children = append(parent.children, child)
			}
		}
	}
	s.addFrames(ctx, f, byElement)
	return byID[tree.Nodes[0].NodeID], context.Cause(ctx)
}

// addFrames puts the trees of a frame's own frames under the elements that show them.
func (s *snapshot) addFrames(ctx context.Context, f *frame, byElement map[int]*node) {
	for _, child := range s.children[f.id] {
		var owner cdp.Node
		if f.Call(ctx, "DOM.getFrameOwner", cdp.Frame{ID: child.id}, &owner) != nil {
			continue
		}
		n := byElement[owner.ID]
		if n == nil || n.ignored {
			continue
		}
		child.owner, n.role = &n.element, "frame"
		root, err := (*node)(nil), errors.New("the page has too many frames")
		if s.frames++; s.frames <= maxFrames {
			root, err = s.read(ctx, child)
		}
		if err != nil {
			root = &node{role: "StaticText", name: "(not read: " + err.Error() + ")"}
		}
		n.children = []*node{root}
	}
}

func (s *snapshot) layoutsOf(ctx context.Context, session cdp.Session) (map[int]layout, error) {
	if known, ok := s.layouts[session.ID]; ok {
		return known, nil
	}
	var answer struct {
		Documents []struct {
			Nodes struct {
				BackendNodeID []int
				Attributes    [][]int
				IsClickable   struct{ Index []int }
			}
			Layout struct {
				NodeIndex []int
				Styles    [][]int
			}
		}
		Strings []string
	}
	if err := session.Call(ctx, "DOMSnapshot.captureSnapshot", cdp.Snapshot{Styles: []string{"display", "cursor", "-webkit-text-security"}}, &answer); err != nil {
		return nil, err
	}
	word := func(i int) string {
		if i < 0 {
			return ""
		}
		return answer.Strings[i]
	}
	layouts := map[int]layout{}
	for _, d := range answer.Documents {
		all := make([]layout, len(d.Nodes.BackendNodeID))
		for i, index := range d.Layout.NodeIndex {
			if style := d.Layout.Styles[i]; len(style) == 3 {
				all[index] = layout{display: word(style[0]), pointer: word(style[1]) == "pointer", concealed: word(style[2]) == "disc"}
			}
		}
		for _, index := range d.Nodes.IsClickable.Index {
			all[index].listens = true
		}
		for index, pairs := range d.Nodes.Attributes {
			for ; len(pairs) >= 2; pairs = pairs[2:] {
				switch word(pairs[0]) {
				case "type":
					all[index].input = word(pairs[1])
				case "href":
					all[index].href = word(pairs[1])
				}
			}
			layouts[d.Nodes.BackendNodeID[index]] = all[index]
		}
	}
	s.layouts[session.ID] = layouts
	return layouts, nil
}
