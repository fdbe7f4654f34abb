package office

import (
	"cmp"
	"strings"
)

// document reads a DOCX.
type document struct {
	*reader
	lists *lists
	// related are the relations of the part that is being read.
	related relations
	// revised is set at the first tracked change, and noted once the reader has been told.
	revised, noted bool
	// graphics are the charts and diagrams of the block that is being read.
	graphics []*element
	// produced counts the text of that block, which links and numbers make longer than its XML.
	produced int
}

func (r *reader) readDocument(main string, related relations) error {
	lists, err := readLists(r.archive, related)
	if err != nil {
		return err
	}
	d := &document{reader: r, lists: lists, related: related}
	err = r.scan(main, func(e *element) error {
		switch e.name {
		case "p", "tr":
			return e.whenLoaded(d.writeBlock)
		case "tbl":
			return d.write("[Table]")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.writeMargins(related)
}

func (d *document) writeBlock(e *element) error {
	d.graphics, d.produced = nil, 0
	text := d.blocks(&element{children: []*element{e}})
	if d.produced > maxBlock {
		return overLimit("one paragraph or row is", maxBlock)
	}
	if d.revised && !d.noted {
		d.noted = true
		if err := d.write("[The document has tracked changes, which are shown as if accepted.]"); err != nil {
			return err
		}
	}
	if err := d.writeAs(text, e.name == "p" && d.lists.styleOf(e).heading == 1); err != nil {
		return err
	}
	return d.writeGraphics(d.related, d.graphics...)
}

// writeMargins writes what stands outside the body: notes, comments, headers and footers.
func (d *document) writeMargins(related relations) error {
	seen := map[string]bool{}
	for _, kind := range []struct{ relation, element, label string }{
		{"footnotes", "footnote", "[^"}, {"endnotes", "endnote", "[^e"}, {"comments", "comment", "[^c"}, {"header", "hdr", "[Header"}, {"footer", "ftr", "[Footer"},
	} {
		for _, part := range related.all {
			if part.kind != kind.relation {
				continue
			}
			var err error
			if d.related, err = d.relations(part.target); err != nil {
				return err
			}
			err = d.each(part.target, kind.element, func(e *element) error {
				d.produced = 0
				text := strings.TrimSpace(d.blocks(e))
				if author := e.attr("author"); author != "" {
					text = "Comment by " + author + ": " + text
				}
				line := kind.label + e.attr("id") + "]: " + text
				if text == "" || seen[line] {
					return nil
				}
				seen[line] = true
				return cmp.Or(d.hold(len(line)+50), d.write(line))
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// blocks returns the paragraphs and rows within an element, a line for each.
func (d *document) blocks(parent *element) string {
	var lines []string
	for _, e := range parent.children {
		var line string
		switch e.name {
		case "p":
			line = d.paragraph(e)
		case "tr":
			line = d.row(e)
		default:
			line = d.blocks(e)
		}
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (d *document) row(row *element) string {
	const maxColumns = 64
	if row.child("trPr", "del") != nil {
		d.revised = true
		return ""
	}
	cells := make([]string, row.child("trPr", "gridBefore").number("val", 0, maxColumns))
	for cell := range row.all("tc") {
		cells = append(cells, cellText(d.blocks(cell)))
		cells = append(cells, make([]string, cell.child("tcPr", "gridSpan").number("val", 1, maxColumns)-1)...)
	}
	return tableRow(cells)
}

func (d *document) paragraph(p *element) string {
	text := d.inline(p)
	if text == "" && p.child("pPr", "rPr", "del") != nil {
		return ""
	}
	style := d.lists.styleOf(p)
	label := d.lists.next(style)
	switch d.produced += len(label); {
	case strings.TrimSpace(text) == "":
		return ""
	case style.heading > 0:
		return strings.Repeat("#", style.heading) + " " + strings.TrimLeft(label, " ") + text
	}
	return label + text
}

func (d *document) inline(parent *element) string {
	var text strings.Builder
	for _, e := range parent.children {
		if d.produced > maxBlock {
			break
		}
		text.WriteString(d.piece(e))
	}
	return text.String()
}

func (d *document) piece(e *element) string {
	switch e.name {
	case "t":
		return e.text()
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "pPr", "rPr", "sdtPr", "rt":
		return ""
	case "del", "moveFrom":
		d.revised = true
		return ""
	case "ins", "moveTo":
		d.revised = true
	case "r":
		if isOn(e.child("rPr", "vanish")) {
			return ""
		}
		// A raised number would otherwise join the one before it, and turn 10 to the 6th into 106.
		if text := e.child("t").text(); e.child("rPr", "vertAlign").attr("val") == "superscript" && strings.TrimLeft(text, "-−0123456789") != text {
			return "^" + d.inline(e)
		}
	case "checkBox":
		if isOn(cmp.Or(e.child("checked"), e.child("default"))) {
			return "☒"
		}
		return "☐"
	case "hyperlink":
		address := d.related.target(e)
		d.produced += len(address)
		return link(d.inline(e), address)
	case "footnoteReference":
		return "[^" + e.attr("id") + "]"
	case "endnoteReference":
		return "[^e" + e.attr("id") + "]"
	case "commentReference":
		return "[^c" + e.attr("id") + "]"
	case "txbxContent":
		return "\n" + d.blocks(e) + "\n"
	case "drawing":
		if d.graphics = append(d.graphics, e); e.find("pic") != nil {
			return picture(e.find("docPr").attr("descr")) + d.inline(e)
		}
	case "f": // An equation's fraction would otherwise read as one number.
		if e.child("num") == nil {
			return ""
		}
		return "(" + d.inline(e.child("num")) + ")/(" + d.inline(cmp.Or(e.child("den"), &element{})) + ")"
	case "sup":
		return "^" + d.inline(e)
	}
	return d.inline(e)
}

// isOn reads one of Word's switches, which is on by its presence unless it says otherwise.
func isOn(e *element) bool {
	return e != nil && e.attr("val") != "0" && e.attr("val") != "false" && e.attr("val") != "off"
}
