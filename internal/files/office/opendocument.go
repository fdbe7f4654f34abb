package office

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// openDocument reads an ODT, ODS or ODP. These store each cell as it is shown.
type openDocument struct {
	*reader
	// levels has the styles of lists, by name and depth. counts has each style's latest number at the top.
	levels map[string]map[int]listLevel
	counts map[string]int
	// hidden has the styles that hide a sheet or a slide.
	hidden     map[string]bool
	isWorkbook bool
	row, slide int
}

func (r *reader) readOpenDocument() error {
	err := r.scan("META-INF/manifest.xml", func(e *element) error {
		if e.name == "encryption-data" {
			return errEncrypted
		}
		return nil
	})
	if err != nil {
		return err
	}
	d := &openDocument{reader: r, levels: map[string]map[int]listLevel{}, counts: map[string]int{}, hidden: map[string]bool{}}
	if err := r.each("styles.xml", "list-style", d.addListStyle); err != nil {
		return err
	}
	return r.scan("content.xml", d.visit)
}

func (d *openDocument) addListStyle(e *element) error {
	levels := map[int]listLevel{}
	for l := range e.all("list-level-style-number") {
		pattern := clip.Head(l.attr("num-prefix")+"%"+l.attr("num-suffix"), 20)
		levels[l.number("level", 1, 10)-1] = listLevel{l.attr("num-format"), pattern, l.number("start-value", 1, 1<<20)}
	}
	d.levels[e.attr("name")] = levels
	return d.hold(e.source.bytes + 1000)
}

func (d *openDocument) visit(e *element) error {
	switch e.name {
	case "list-style":
		return e.whenLoaded(d.addListStyle)
	case "style":
		return e.whenLoaded(func(e *element) error {
			d.hidden[e.attr("name")] = e.child("table-properties").attr("display") == "false" || e.child("drawing-page-properties").attr("visibility") == "hidden"
			return d.hold(len(e.attr("name")) + 50)
		})
	case "spreadsheet":
		d.isWorkbook = true
	case "page":
		d.slide++
		return d.write(slideHeading(d.slide, d.hidden[e.attr("style-name")]))
	case "table":
		if d.row = 0; d.isWorkbook {
			return d.writeAs(sheetHeading(e.attr("name"), d.hidden[e.attr("style-name")]), true)
		}
		return d.write("[Table]")
	case "table-row":
		if d.isWorkbook {
			return e.whenLoaded(d.writeSheetRows)
		}
		fallthrough
	case "p", "h", "list", "notes", "tracked-changes", "content-validations":
		return e.whenLoaded(func(e *element) error {
			return d.writeAs(d.block(e), e.name == "h" && e.number("outline-level", 1, 2) == 1)
		})
	}
	return nil
}

func (d *openDocument) writeSheetRows(e *element) error {
	var row sheetRow
	column := 0
	for _, cell := range e.children {
		if !strings.HasSuffix(cell.name, "table-cell") {
			continue
		}
		value, repeats := d.blocks(cell), cell.number("number-columns-repeated", 1, lastColumn)
		if at, err := time.Parse(time.DateOnly, clip.Head(cell.attr("date-value"), len(time.DateOnly))); err == nil {
			value = withISODate(value, at, dayAndMonth().MatchString(value))
		}
		for i := 1; value != "" && i <= repeats; i++ {
			if err := row.add(column+i, value); err != nil {
				return err
			}
		}
		column = min(column+repeats, lastColumn)
	}
	repeats := e.number("number-rows-repeated", 1, lastRow)
	for i := 1; row.column > 0 && i <= repeats; i++ {
		if err := d.write(row.line(d.row+i, cmp.Or(e.attr("visibility"), "visible") != "visible")); err != nil {
			return err
		}
	}
	d.row = min(d.row+repeats, lastRow)
	return nil
}

var dayAndMonth = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\D*\d\d?[./-]\d`) })

func (d *openDocument) blocks(parent *element) string {
	var lines []string
	for _, e := range parent.children {
		if line := d.block(e); strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (d *openDocument) block(e *element) string {
	switch e.name {
	case "tracked-changes", "content-validations":
		return ""
	case "p":
		return d.inline(e)
	case "h":
		return strings.Repeat("#", e.number("outline-level", 1, listLevels)) + " " + d.inline(e)
	case "list":
		return d.list(e, e.attr("style-name"), 0)
	case "notes":
		if text := d.blocks(e); text != "" {
			return "Notes: " + text
		}
	case "annotation":
		return "[Comment: " + d.blocks(e) + "]"
	case "table-row":
		var cells []string
		for _, cell := range e.children {
			if strings.HasSuffix(cell.name, "table-cell") {
				cells = append(cells, cellText(d.blocks(cell)))
			}
		}
		return tableRow(cells)
	default:
		return d.blocks(e)
	}
	return ""
}

func (d *openDocument) list(e *element, style string, depth int) string {
	level := d.levels[style][depth]
	number := level.start - 1
	if depth == 0 && (e.isSet("continue-numbering") || e.attr("continue-list") != "") {
		number = cmp.Or(d.counts[style], number)
	}
	var lines []string
	for _, item := range e.children {
		label := "- "
		if item.name == "list-item" && level.format != "" {
			number = cmp.Or(item.number("start-value", 0, 1<<20), number+1)
			label = strings.Replace(level.pattern, "%", spell(number, level.format), 1) + " "
		}
		for _, part := range item.children {
			if part.name == "list" {
				lines = append(lines, d.list(part, cmp.Or(part.attr("style-name"), style), depth+1))
			} else if text := d.block(part); text != "" {
				lines, label = append(lines, strings.Repeat("  ", min(depth, listLevels))+label+text), "  "
			}
		}
	}
	if depth == 0 && level.format != "" {
		d.counts[style] = number
	}
	return strings.Join(lines, "\n")
}

func (d *openDocument) inline(parent *element) string {
	var text strings.Builder
	for _, e := range parent.children {
		switch e.name {
		case "":
			text.WriteString(strings.ReplaceAll(e.data, "\n", " "))
		case "s":
			text.WriteString(strings.Repeat(" ", e.number("c", 1, 20)))
		case "tab":
			text.WriteString("\t")
		case "line-break":
			text.WriteString("\n")
		case "a":
			text.WriteString(link(d.inline(e), e.attr("href")))
		case "note":
			text.WriteString(" [Note: " + d.blocks(e) + "]")
		case "annotation":
			text.WriteString(" " + d.block(e))
		case "frame", "custom-shape", "g":
			if inner := d.blocks(e); inner != "" {
				text.WriteString("\n" + inner + "\n")
			} else if e.child("image") != nil {
				text.WriteString(picture(cmp.Or(e.child("desc").text(), e.child("title").text())))
			}
		case "ruby-text":
		default:
			text.WriteString(d.inline(e))
		}
	}
	return text.String()
}
