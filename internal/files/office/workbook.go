package office

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	lastColumn = 16_384
	lastRow    = 1 << 24
	// maxGap is the most empty cells that a row shows. After more, it names the next column.
	maxGap = 20
)

// workbook reads an XLSX.
type workbook struct {
	*reader
	// texts holds the texts that cells share, end to end, and ends the end of each.
	texts    strings.Builder
	ends     []uint32
	formats  []*numberFormat
	from1904 bool
}

func (r *reader) readWorkbook(main string, related relations) error {
	w := &workbook{reader: r}
	err := r.each(related.first("sharedStrings"), "si", func(e *element) error {
		text := strings.TrimSpace(richText(e)) // Blanks count towards no limit, and each cell would go through them.
		w.texts.WriteString(text)
		w.ends = append(w.ends, uint32(w.texts.Len()))
		return r.hold(len(text) + 8)
	})
	if err = cmp.Or(err, w.readFormats(related.first("styles"))); err != nil {
		return err
	}
	err = r.scan(main, func(e *element) error {
		switch e.name {
		case "workbookPr":
			w.from1904 = w.from1904 || e.isSet("date1904")
		case "sheet":
			if err := r.writeAs(sheetHeading(e.attr("name"), cmp.Or(e.attr("state"), "visible") != "visible"), true); err != nil {
				return err
			}
			return w.readSheet(related.target(e))
		}
		return nil
	})
	if err == nil && r.written == 0 {
		return fmt.Errorf("%w: it has no sheet", errDamaged)
	}
	return err
}

func sheetHeading(name string, hidden bool) string {
	if hidden {
		name += " (hidden)"
	}
	return "# Sheet: " + name
}

// readFormats finds the number format of each style of cell.
func (w *workbook) readFormats(part string) error {
	codes, parsed, ofCells := map[string]string{}, map[string]*numberFormat{}, false
	return w.scanIfPresent(part, func(e *element) error {
		switch id := e.attr("numFmtId"); e.name {
		case "cellXfs", "cellStyleXfs", "dxfs":
			ofCells = e.name == "cellXfs"
		case "numFmts":
			return e.whenLoaded(func(e *element) error {
				for format := range e.all("numFmt") {
					codes[format.attr("numFmtId")] = format.attr("formatCode")
				}
				return w.hold(e.source.bytes)
			})
		case "xf":
			if !ofCells {
				return nil
			}
			code := cmp.Or(codes[id], builtInFormat(e.number("numFmtId", 0, 1000)))
			if parsed[code] == nil {
				parsed[code] = parseFormat(code)
				w.held += 200 + 100*len(code)
			}
			w.formats = append(w.formats, parsed[code])
			return w.hold(16)
		}
		return nil
	})
}

func (w *workbook) readSheet(part string) error {
	number := 0
	err := w.scan(part, func(e *element) error {
		switch {
		case e.name == "col" && e.isSet("hidden"):
			first, last := columnName(e.number("min", 1, lastColumn)), columnName(e.number("max", 1, lastColumn))
			return w.write("[Hidden columns: " + strings.TrimSuffix(first+" to "+last, " to "+first) + "]")
		case e.name == "row":
			number = cmp.Or(e.number("r", 0, lastRow), number+1)
			return e.whenLoaded(func(e *element) error { return w.writeRow(number, e) })
		}
		return nil
	})
	if err != nil {
		return err
	}
	related, err := w.relations(part)
	if err != nil {
		return err
	}
	return w.each(related.first("comments"), "comment", func(e *element) error {
		return w.write("[Comment on " + e.attr("ref") + "]: " + cellText(richText(e.child("text"))))
	})
}

func (w *workbook) writeRow(number int, e *element) error {
	var row sheetRow
	column := 0
	for cell := range e.all("c") {
		column = cmp.Or(columnNumber(cell.attr("r")), column+1)
		if err := row.add(column, w.value(cell)); err != nil {
			return err
		}
	}
	return w.write(row.line(number, e.isSet("hidden")))
}

func (w *workbook) value(cell *element) string {
	value, format := cell.child("v").text(), &numberFormat{}
	if style := cell.number("s", 0, len(w.formats)); style < len(w.formats) {
		format = w.formats[style]
	}
	switch kind := cell.attr("t"); {
	case kind == "inlineStr":
		return format.text(richText(cell.child("is")))
	case value == "" && kind != "str" && cell.child("f") != nil: // Programs that write workbooks often leave the calculating to Excel.
		return "=" + cell.child("f").text() + " (not calculated)"
	case kind == "s":
		if i, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && i >= 0 && i < len(w.ends) {
			start := uint32(0)
			if i > 0 {
				start = w.ends[i-1]
			}
			return format.text(w.texts.String()[start:w.ends[i]])
		}
		return "(The text is missing from the file.)"
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(value == "1" || value == "true"))
	case kind == "" || kind == "n":
		if n, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil {
			return format.number(n, w.firstDay(n))
		}
	}
	return unescape(value)
}

// firstDay is the date for which a cell holds 0. Excel counts a 29 February 1900, which did not exist.
func (w *workbook) firstDay(serial float64) time.Time {
	switch {
	case w.from1904:
		return time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case serial < 61:
		return time.Date(1899, 12, 31, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
}

// richText leaves out the reading aids that Japanese text has beside it.
func richText(e *element) string {
	var text strings.Builder
	text.WriteString(e.child("t").text())
	for run := range e.all("r") {
		text.WriteString(run.child("t").text())
	}
	return unescape(text.String())
}

var escaped = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

// unescape undoes Excel's spelling of the characters that XML cannot hold.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped().ReplaceAllStringFunc(text, func(code string) string {
		n, _ := strconv.ParseUint(code[2:6], 16, 16) // The pattern has checked it.
		return strings.Trim(string(rune(n)), "\x00")
	})
}

// sheetRow shows each cell in the place of its column, counted from A.
type sheetRow struct {
	text   strings.Builder
	column int
}

func (r *sheetRow) add(column int, value string) error {
	if value = cellText(value); value == "" {
		return nil
	}
	if gap := column - r.column - 1; gap < 0 || gap > maxGap {
		value = "[column " + columnName(column) + "] " + value
	} else {
		r.text.WriteString(strings.Repeat(" |", gap))
	}
	r.text.WriteString(" " + value + " |")
	if r.column = column; r.text.Len() > maxBlock {
		return overLimit("one paragraph or row is", maxBlock)
	}
	return nil
}

// line is empty for an empty row.
func (r *sheetRow) line(number int, hidden bool) string {
	switch {
	case r.column == 0:
		return ""
	case hidden:
		return fmt.Sprintf("Row %d (hidden): |%s", number, &r.text)
	}
	return fmt.Sprintf("Row %d: |%s", number, &r.text)
}

// columnNumber reads the letters of a cell's name such as "AB12". A is 1.
func columnNumber(cell string) (n int) {
	for _, letter := range strings.ToUpper(cell) {
		if letter < 'A' || letter > 'Z' || n > lastColumn {
			break
		}
		n = n*26 + int(letter-'A') + 1
	}
	return n
}

func columnName(n int) string {
	if n <= 0 {
		return ""
	}
	return columnName((n-1)/26) + string(rune('A'+(n-1)%26))
}
