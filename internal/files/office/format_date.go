package office

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/xuri/nfp"
)

// lastSerial is the day after 31 December 9999.
const lastSerial = 2_958_466

// date shows a number of days since firstDay. One that could be read with its day and month
// swapped is followed by its ISO form.
func (s section) date(serial float64, firstDay time.Time) string {
	if math.Abs(serial) >= lastSerial {
		return general(serial)
	}
	milliseconds := int64(math.Round(serial * 24 * 60 * 60 * 1000))
	at := time.UnixMilli(firstDay.UnixMilli() + milliseconds).UTC()
	// codes has the parts of the date in lower case, and is empty for the rest.
	codes := make([]string, len(s))
	for i, t := range s {
		if t.TType == nfp.TokenTypeDateTimes || t.TType == nfp.TokenTypeElapsedDateTimes {
			codes[i] = strings.ToLower(t.TValue)
		}
	}
	var shown, order string
	for i, t := range s {
		switch code := codes[i]; {
		case t.TType == nfp.TokenTypeZeroPlaceHolder:
			shown += fmt.Sprintf("%03d", at.Nanosecond()/1e6)[:min(3, len(t.TValue))]
		case code == "":
			shown += literal(t)
		case t.TType == nfp.TokenTypeElapsedDateTimes:
			unit := map[byte]int64{'h': 3_600_000, 'm': 60_000}[code[0]]
			shown += fmt.Sprintf("%0*d", len(code), milliseconds/max(unit, 1000))
		case code[0] == 'm' && len(code) <= 2 && isMinutes(codes, i):
			shown += fmt.Sprintf("%0*d", len(code), at.Minute())
		default:
			shown += datePart(at, code, slices.Contains(codes, "am/pm") || slices.Contains(codes, "a/p"))
			if len(code) <= 2 || code[0] == 'y' {
				order += code[:1]
			}
		}
	}
	return withISODate(shown, at, strings.HasPrefix(order, "dm") || strings.HasPrefix(order, "md"))
}

func withISODate(shown string, at time.Time, numeric bool) string {
	if numeric && at.Day() <= 12 && at.Day() != int(at.Month()) && !strings.Contains(shown, "月") {
		return shown + at.Format(" (2006-01-02)")
	}
	return shown
}

// isMinutes tells minutes from a month, which has the same letter, by the hours before or the seconds after.
func isMinutes(codes []string, i int) bool {
	return strings.HasSuffix(strings.Join(codes[:i], ""), "h") || strings.HasPrefix(strings.Join(codes[i+1:], ""), "s")
}

func datePart(at time.Time, code string, twelveHours bool) string {
	padded := func(n int) string { return fmt.Sprintf("%0*d", min(len(code), 2), n) }
	switch code {
	case "am/pm":
		return at.Format("PM")
	case "a/p":
		return at.Format("PM")[:1]
	case "y", "yy":
		return at.Format("06")
	case "m", "mm":
		return padded(int(at.Month()))
	case "mmm":
		return at.Format("Jan")
	case "d", "dd":
		return padded(at.Day())
	case "ddd", "aaa":
		return at.Format("Mon")
	}
	switch code[0] {
	case 'y', 'e':
		return at.Format("2006")
	case 'm':
		return at.Format("January")
	case 'd', 'a':
		return at.Format("Monday")
	case 's':
		return padded(at.Second())
	case 'h':
		if twelveHours {
			return padded((at.Hour()+11)%12 + 1)
		}
		return padded(at.Hour())
	}
	return ""
}
