package office

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"
)

// maxFormatBytes is above what Excel takes.
const maxFormatBytes = 1000

// builtInFormat returns a format that files name only by its number. Those of dates follow
// the reader's country, so they are given in ISO's order.
func builtInFormat(id int) string {
	switch {
	case id == 14, id >= 27 && id <= 31, id == 36, id >= 50 && id <= 54, id == 57, id == 58:
		return "yyyy-mm-dd"
	case id == 20, id == 32:
		return "h:mm"
	case id == 21, id == 33:
		return "h:mm:ss"
	case id == 34, id == 35, id == 55, id == 56: // These are times in Chinese, and dates in Japanese and Korean.
		return "[<1]h:mm:ss;yyyy-mm-dd h:mm:ss"
	case id == 5, id == 6, id == 37, id == 38, id == 41, id == 42:
		return "#,##0;(#,##0)"
	case id == 7, id == 8, id == 39, id == 40, id == 43, id == 44:
		return "#,##0.00;(#,##0.00)"
	}
	return map[int]string{
		1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
		15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 22: "yyyy-mm-dd h:mm",
		45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
	}[id]
}

// numberFormat shows a cell's value as a spreadsheet does. The zero value is the format "General".
type numberFormat struct {
	// numbers has the sections for positive, negative and zero values, unless they state other conditions.
	numbers []section
	texts   section
}

type section []nfp.Token

func parseFormat(code string) (f *numberFormat) {
	if f = new(numberFormat); len(code) > maxFormatBytes {
		return f
	}
	defer func() {
		if recover() != nil { // The parser trusts its input.
			f = &numberFormat{}
		}
	}()
	parser := nfp.NumberFormatParser()
	for _, s := range parser.Parse(strings.NewReplacer("上午/下午", "AM/PM", "E-", "E+").Replace(code)) {
		if s.Type == nfp.TokenSectionText {
			f.texts = s.Items
		} else {
			f.numbers = append(f.numbers, s.Items)
		}
	}
	return f
}

func (s section) index(kinds ...string) int {
	return slices.IndexFunc(s, func(t nfp.Token) bool { return slices.Contains(kinds, t.TType) })
}

// literal returns what a token shows if it stands for no part of the value.
func literal(t nfp.Token) string {
	switch t.TType {
	case nfp.TokenTypeLiteral, nfp.TokenTypePercent, nfp.TokenTypeDecimalPoint, nfp.TokenTypeThousandsSeparator:
		return t.TValue
	case nfp.TokenTypeCurrencyLanguage:
		if rest, ok := strings.CutPrefix(t.TValue, "[$"); ok {
			currency, _, _ := strings.Cut(strings.TrimSuffix(rest, "]"), "-")
			return currency
		}
	}
	return ""
}

// fill shows a section in which one kind of token stands for the whole value.
func (s section) fill(kind, value string) string {
	var shown strings.Builder
	for _, t := range s {
		if shown.WriteString(literal(t)); t.TType == kind {
			shown.WriteString(value)
			value = ""
		}
	}
	return shown.String()
}

func (f *numberFormat) text(value string) string {
	if f.texts.index(nfp.TokenTypeTextPlaceHolder) < 0 {
		return value
	}
	return f.texts.fill(nfp.TokenTypeTextPlaceHolder, value)
}

func (f *numberFormat) number(value float64, firstDay time.Time) string {
	s, signed := f.sectionFor(value)
	if len(f.numbers) == 0 || math.IsNaN(value) || math.Abs(value) > 1e100 {
		return general(value)
	}
	var shown string
	switch size := math.Abs(value); {
	case s.index(nfp.TokenTypeGeneral) >= 0:
		shown = s.fill(nfp.TokenTypeGeneral, general(size))
	case s.index(nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes) >= 0:
		if value >= 0 || s.index(nfp.TokenTypeElapsedDateTimes) < 0 {
			return s.date(value, firstDay)
		}
		shown = s.date(size, firstDay)
	case s.index(nfp.TokenTypeFraction) >= 0:
		shown = s.fraction(size)
	default:
		shown = s.decimal(size)
	}
	if shown = strings.TrimSpace(shown); value < 0 && signed && strings.ContainsAny(shown, "123456789") {
		return "-" + shown
	}
	return shown
}

// sectionFor also reports whether a negative value needs a minus, which its own section would spell out.
func (f *numberFormat) sectionFor(value float64) (_ section, signed bool) {
	for i, s := range f.numbers {
		last := i == len(f.numbers)-1
		if c := s.index(nfp.TokenTypeCondition); c >= 0 {
			if meets(value, s[c]) {
				return s, meets(math.SmallestNonzeroFloat64, s[c])
			}
			continue
		}
		conditional := f.numbers[0].index(nfp.TokenTypeCondition) >= 0
		if last || i == 0 && (value > 0 || value == 0 && len(f.numbers) == 2) || i == 1 && value < 0 {
			return s, i != 1 || conditional && last
		}
	}
	return section{{TType: nfp.TokenTypeGeneral}}, true
}

func meets(value float64, condition nfp.Token) bool {
	if len(condition.Parts) != 2 {
		return false
	}
	operator := condition.Parts[0].Token.TValue
	bound, _ := strconv.ParseFloat(condition.Parts[1].Token.TValue, 64)
	return value < bound && strings.Contains(operator, "<") || value > bound && strings.Contains(operator, ">") || value == bound && strings.Contains(operator, "=")
}

// general keeps the 15 digits that a spreadsheet does, so that 0.1+0.2 shows as 0.3.
func general(value float64) string {
	short := strconv.FormatFloat(value, 'G', 15, 64)
	if size := math.Abs(value); size >= 1e-9 && size < 1e21 {
		rounded, _ := strconv.ParseFloat(short, 64) // It has just been written.
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return short
}
