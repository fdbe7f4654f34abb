package office

import (
	"cmp"
	"fmt"
	"strings"
)

// readPresentation reads a PPTX.
func (r *reader) readPresentation(main string, related relations) error {
	number := 0
	return r.scan(main, func(e *element) error {
		// The lists of sections name slides too, but with no relation.
		if e.name != "sldId" || e.prefixed("id") == "" {
			return nil
		}
		number++
		return r.readSlide(number, related.target(e))
	})
}

func (r *reader) readSlide(number int, part string) error {
	related, err := r.relations(part)
	if err != nil {
		return err
	}
	err = r.scan(part, func(e *element) error {
		switch e.name {
		case "sld":
			return r.write(slideHeading(number, e.attr("show") == "0" || e.attr("show") == "false"))
		case "sp", "pic", "graphicFrame":
			return e.whenLoaded(func(shape *element) error { return r.writeShape(shape, related) })
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.each(related.first("notesSlide"), "sp", func(shape *element) error {
		if text := drawnText(shape, relations{}); shape.find("ph").attr("type") == "body" && text != "" {
			return r.write("Notes: " + text)
		}
		return nil
	})
}

func slideHeading(number int, hidden bool) string {
	if hidden {
		return fmt.Sprintf("# Slide %d (hidden)", number)
	}
	return fmt.Sprintf("# Slide %d", number)
}

func (r *reader) writeShape(shape *element, related relations) error {
	switch role := shape.find("ph").attr("type"); {
	case shape.name == "pic":
		return r.write(picture(shape.find("cNvPr").attr("descr")))
	case role == "sldNum":
		return nil
	case role == "title" || role == "ctrTitle":
		if title := drawnText(shape, related); title != "" {
			return r.write("## " + strings.ReplaceAll(title, "\n", " "))
		}
	case shape.name == "sp":
		return r.write(drawnText(shape, related))
	}
	for row := range shape.all("tr") {
		var cells []string
		for cell := range row.all("tc") {
			cells = append(cells, cellText(drawnText(cell, relations{})))
		}
		if err := r.write(tableRow(cells)); err != nil {
			return err
		}
	}
	return r.writeGraphics(related, shape)
}

// drawnText returns the paragraphs of a shape, a cell or a chart's title.
func drawnText(shape *element, related relations) string {
	var text strings.Builder
	for p := range shape.all("p") {
		text.WriteString("\n" + strings.Repeat("  ", p.child("pPr").number("lvl", 0, listLevels)))
		for _, e := range p.children {
			address := ""
			if text.Len() < maxBlock { // Links could make the text many times as long as its XML.
				address = related.target(e.child("rPr", "hlinkClick"))
			}
			if text.WriteString(link(e.child("t").text(), address)); e.name == "br" {
				text.WriteString("\n")
			}
		}
	}
	return strings.TrimSpace(text.String())
}

// writeGraphics writes the charts and diagrams within frames, whose words are in parts of their own.
func (r *reader) writeGraphics(related relations, frames ...*element) error {
	for _, frame := range frames {
		if err := r.each(related.target(frame.find("chart")), "chart", r.writeChart); err != nil {
			return err
		}
		err := r.each(related.byID[frame.find("relIds").attr("dm")], "pt", func(point *element) error { return r.write(drawnText(point, relations{})) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) writeChart(chart *element) error {
	if err := r.write(strings.TrimSpace("[Chart] " + drawnText(chart.child("title"), relations{}))); err != nil {
		return err
	}
	for series := range chart.all("ser") {
		labels := map[string]string{}
		for point := range cmp.Or(series.child("cat"), series.child("xVal")).all("pt") {
			labels[point.attr("idx")] = cmp.Or(labels[point.attr("idx")], point.child("v").text())
		}
		cells := []string{cellText(series.child("tx").find("v").text())}
		for point := range cmp.Or(series.child("val"), series.child("yVal")).all("pt") {
			cells = append(cells, cellText(strings.TrimPrefix(labels[point.attr("idx")]+": "+point.child("v").text(), ": ")))
			delete(labels, point.attr("idx"))
		}
		if err := r.write(tableRow(cells)); err != nil {
			return err
		}
	}
	return nil
}
