package browser

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxName    = 200
	maxValue   = 2_000
	maxOptions = 25
	// maxIndent keeps a page of any depth from filling its outline with blanks.
	maxIndent = 6
)

var (
	// controlRoles maps those of Chromium that can be acted on to how they are shown.
	controlRoles = map[string]string{
		"link": "", "button": "", "textbox": "", "searchbox": "", "checkbox": "", "radio": "", "switch": "", "combobox": "", "option": "", "tab": "",
		"menuitem": "", "menuitemcheckbox": "", "menuitemradio": "", "slider": "", "spinbutton": "",
		"DisclosureTriangle": "button", "ToggleButton": "button", "Date": "date", "DateTime": "datetime", "InputTime": "time", "ColorWell": "color",
	}
	// groupRoles get a line of their own, with their content indented.
	groupRoles = []string{"dialog", "alertdialog", "alert", "form", "navigation", "table", "grid", "frame", "menu", "tablist", "listbox", "radiogroup"}
	cellRoles  = []string{"cell", "gridcell", "columnheader", "rowheader"}
	states     = []string{"checked", "selected", "pressed", "expanded", "disabled", "required", "invalid"}
)

// control is something on a page that can be acted on.
type control struct {
	element
	identity
}

// identity tells a control from the others, also once its page has been loaded again. It is stored.
type identity struct {
	Role string `json:"role"`
	Name string `json:"name,omitempty"`
	Host string `json:"host,omitempty"`
	// Near is the text before it, and Nth its place among its likes there. Both are set only if it has a namesake.
	Near string `json:"near,omitempty"`
	Nth  int    `json:"nth,omitempty"`
}

// outline is a page as text. Until [outline.text], a NUL stands for each control's reference.
type outline struct {
	lines    []string
	controls []control
	// mask hides secrets, before anything is cut or quoted.
	mask func(string) string

	// line is the one being written, with a prefix such as "- ". within counts the headings and rows around it, which stay on one line.
	line          strings.Builder
	prefix        string
	depth, within int
	// near is the latest text.
	near string
}

func newOutline(root *node, mask func(string) string) *outline {
	o := &outline{mask: func(s string) string { return mask(clip.Valid(s)) }}
	o.addChildren(root, false)
	o.breakLine()
	namesakes, seen := map[identity]int{}, map[identity]int{}
	for _, c := range o.controls {
		namesakes[identity{Role: c.Role, Name: c.Name, Host: c.Host}]++
	}
	for i, c := range o.controls {
		if plain := (identity{Role: c.Role, Name: c.Name, Host: c.Host}); namesakes[plain] == 1 {
			o.controls[i].identity = plain
		} else {
			seen[c.identity]++
			o.controls[i].Nth = seen[c.identity]
		}
	}
	return o
}

// text returns the outline with a reference for each control, in order.
func (o *outline) text(refs []string) string {
	var text strings.Builder
	for i, piece := range strings.Split(strings.Join(o.lines, "\n"), "\x00") {
		if i > 0 {
			text.WriteString(refs[i-1])
		}
		text.WriteString(piece)
	}
	return text.String()
}

func (o *outline) breakLine() {
	if o.within > 0 {
		o.line.WriteByte(' ')
		return
	}
	if text := strings.Join(strings.Fields(o.line.String()), " "); text != "" {
		o.lines, o.prefix = append(o.lines, strings.Repeat(" ", min(o.depth, maxIndent))+o.prefix+text), ""
	}
	o.line.Reset()
}

func (o *outline) addChildren(n *node, inHand bool) {
	for _, child := range n.children {
		o.add(child, inHand)
	}
}

// add writes a node. inHand is set within something clickable, from which the pointer's shape is inherited.
func (o *outline) add(n *node, inHand bool) {
	switch n.role {
	case "InlineTextBox":
		return
	case "StaticText", "ListMarker":
		if text := o.mask(n.name); !n.ignored && (n.role == "StaticText" || strings.ContainsAny(text, "0123456789")) {
			o.line.WriteString(text)
			if len(strings.TrimSpace(text)) > 1 {
				o.near = clip.Tail(o.near+text, 80)
			}
		}
		return
	case "LineBreak":
		o.breakLine()
		return
	}
	_, isControl := controlRoles[n.role]
	isCell := slices.Contains(cellRoles, n.role)
	if block := n.display != "" && n.display != "contents" && !strings.HasPrefix(n.display, "inline"); block && !isControl && !isCell {
		o.breakLine()
		defer o.breakLine()
	}
	switch {
	case !n.ignored && (isControl || n.states["editable"] == "richtext" && n.states["focusable"] == "true"):
		o.addControl(n)
	case n.isClickable(inHand):
		o.addClickable(n)
	case n.ignored:
		o.addChildren(n, inHand || n.pointer)
	default:
		o.addStructure(n, inHand || n.pointer)
	}
}

// isClickable finds what only scripts make a control. A label is left to its field, if that can be seen.
func (n *node) isClickable(inHand bool) bool {
	if n.node == 0 || n.role == "RootWebArea" || n.role == "frame" || inHand {
		return false
	}
	switch {
	case n.role == "treeitem":
		return true
	case n.role == "LabelText":
		return n.pointer && !n.holdsControl() && n.words() != ""
	case n.pointer:
		return (n.listens || !n.holdsControl()) && (!n.ignored || n.words() != "")
	case n.listens && !n.ignored && !n.holdsControl():
		words := n.words()
		return words != "" && len(words) < maxName
	}
	return false
}

func (n *node) holdsControl() bool {
	return slices.ContainsFunc(n.children, func(child *node) bool {
		_, isControl := controlRoles[child.role]
		return isControl && !child.ignored || child.holdsControl()
	})
}

// words returns the text within a node.
func (n *node) words() string {
	if n.role == "StaticText" || n.role == "image" {
		return n.name
	}
	var words []string
	for _, child := range n.children {
		if text := child.words(); text != "" {
			words = append(words, text)
		}
	}
	return strings.Join(words, " ")
}

func (o *outline) addStructure(n *node, inHand bool) {
	switch {
	case n.role == "image":
		if n.name != "" {
			o.line.WriteString(" (image: " + clip.Line(o.mask(n.name), maxName) + ") ")
		}
	case n.role == "heading":
		o.breakLine()
		if level, _ := strconv.Atoi(n.states["level"]); o.within == 0 {
			o.prefix += strings.Repeat("#", min(max(level, 1), 6)) + " "
		}
		o.addLine(n, inHand)
	case n.role == "row":
		o.breakLine()
		o.addLine(n, inHand)
	case slices.Contains(cellRoles, n.role):
		o.line.WriteString(" | ")
		o.addChildren(n, inHand)
	case n.role == "listitem" && o.within == 0:
		o.breakLine()
		o.prefix = "- "
		o.addChildren(n, inHand)
		o.breakLine()
		o.prefix = ""
	case slices.Contains(groupRoles, n.role) && o.within == 0:
		o.addGroup(n, inHand)
	default:
		o.addChildren(n, inHand)
	}
}

func (o *outline) addLine(n *node, inHand bool) {
	o.within++
	o.addChildren(n, inHand)
	o.within--
	o.breakLine()
	o.prefix = ""
}

func (o *outline) addGroup(n *node, inHand bool) {
	o.breakLine()
	o.line.WriteString(n.role + quoted(clip.Line(o.mask(n.name), maxName)) + ":")
	o.breakLine()
	start := len(o.lines)
	o.depth++
	o.addChildren(n, inHand)
	o.breakLine()
	if o.depth--; len(o.lines) == start {
		o.lines = o.lines[:start-1]
	}
}

func quoted(name string) string {
	if name == "" {
		return ""
	}
	return ` "` + name + `"`
}

// open begins a control, which the caller ends with "]".
func (o *outline) open(n *node, role, name string) {
	name = clip.Line(o.mask(name), maxName)
	o.controls = append(o.controls, control{n.element, identity{Role: role, Name: name, Host: parse(n.url).Host, Near: o.near}})
	// A field's label is its name, and need not be said twice.
	if line, last := strings.TrimSpace(o.line.String()), len(o.lines)-1; role != "link" && role != "button" && role != "clickable" {
		if before, labelled := strings.CutSuffix(line, name); labelled && (before == "" || strings.HasSuffix(strings.TrimSpace(before), "]")) {
			o.line.Reset()
			o.line.WriteString(before)
		} else if line == "" && last >= 0 && strings.TrimSpace(o.lines[last]) == name {
			o.lines = o.lines[:last]
		}
	}
	o.line.WriteString("[\x00 " + role + quoted(name))
}

func (o *outline) addClickable(n *node) {
	if words := n.words(); len(words) <= maxName && !n.holdsControl() {
		o.open(n, "clickable", cmp.Or(n.name, words))
		o.line.WriteString("]")
		return
	}
	o.open(n, "clickable", n.name)
	o.line.WriteString("] ")
	o.addChildren(n, true)
}

func (o *outline) addControl(n *node) {
	shown, known := controlRoles[n.role]
	role := cmp.Or(shown, n.role)
	switch {
	case !known:
		role = "textbox"
	case n.input == "password" || n.input == "file":
		role = n.input
	}
	o.open(n, role, n.name)
	switch value := o.mask(n.value); {
	case role == "link" && (strings.HasPrefix(n.href, "mailto:") || strings.HasPrefix(n.href, "tel:")):
		o.line.WriteString(" " + clip.Line(o.mask(n.href), maxName))
	case value == "":
	case n.concealed || role == "password":
		o.line.WriteString(" filled")
	default:
		o.line.WriteString(` = "` + clip.Line(value, maxValue) + `"`)
	}
	for _, state := range states {
		if value := n.states[state]; value == "true" {
			o.line.WriteString(" " + state)
		} else if value == "mixed" {
			o.line.WriteString(" partly " + state)
		}
	}
	if options := n.options(); role == "combobox" && len(options) > 0 {
		more := ""
		if len(options) > maxOptions {
			options, more = options[:maxOptions], fmt.Sprintf(", and %d more", len(options)-maxOptions)
		}
		o.line.WriteString(" of: " + clip.Line(o.mask(strings.Join(options, ", ")), maxValue) + more)
	}
	o.line.WriteString("]")
	if role == "link" || role == "button" {
		o.near = clip.Tail(o.near+o.mask(n.name), 80)
		if len(n.name) > maxName || n.holdsControl() {
			o.addChildren(n, true)
		}
	}
}

func (n *node) options() (names []string) {
	for _, child := range n.children {
		if child.role == "option" || child.role == "MenuListOption" {
			names = append(names, child.name)
		} else {
			names = append(names, child.options()...)
		}
	}
	return names
}
