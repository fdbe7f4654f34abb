package office

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

var placeholders = []string{nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder}

func isPlaceholder(t nfp.Token) bool { return slices.Contains(placeholders, t.TType) }

// places joins a section's placeholders, such as "###0" for "#,##0".
func (s section) places() (all string) {
	for _, t := range s {
		if isPlaceholder(t) {
			all += t.TValue
		}
	}
	return all
}

// cut splits a section around its first token of a kind.
func (s section) cut(kind string) (before, after section, found bool) {
	if i := s.index(kind); i >= 0 {
		return s[:i], s[i+1:], true
	}
	return s, nil, false
}

// scaled applies percent signs and the commas that divide by a thousand. It returns the section
// without its commas, and whether one of them groups the digits.
func (s section) scaled(value float64) (_ float64, rest section, grouped bool) {
	afterDigit := false
	for i, t := range s {
		if t.TType == nfp.TokenTypePercent {
			value *= 100
		}
		switch {
		case t.TValue != "," || !afterDigit:
			rest, afterDigit = append(rest, t), isPlaceholder(t)
		case i+1 < len(s) && isPlaceholder(s[i+1]):
			grouped = true
		default:
			value /= 1000
		}
	}
	return value, rest, grouped
}

// decimal shows a value that is not negative.
func (s section) decimal(value float64) string {
	value, s, grouped := s.scaled(value)
	s, exponent, scientific := s.cut(nfp.TokenTypeExponential)
	whole, fraction, hasPoint := s.cut(nfp.TokenTypeDecimalPoint)
	power := 0
	if scientific && value != 0 {
		step := float64(max(1, len(whole.places())))
		power = int(math.Floor(math.Floor(math.Log10(value))/step) * step)
		if rounded, _ := strconv.ParseFloat(round(value/math.Pow10(power), len(fraction.places())), 64); rounded >= math.Pow(10, step) {
			power += int(step)
		}
		value /= math.Pow10(power)
	}
	before, after, _ := strings.Cut(round(value, len(fraction.places())), ".")
	if hasPoint && whole.places() == "" {
		whole = append(slices.Clip(whole), nfp.Token{TType: nfp.TokenTypeHashPlaceHolder, TValue: "#"})
	}
	shown := whole.integer(before, grouped)
	if hasPoint {
		after = strings.TrimRight(after, "0")
		after += strings.Repeat("0", max(0, strings.LastIndexByte(fraction.places(), '0')+1-len(after)))
		if after != "" {
			shown += "."
		}
		for _, t := range fraction {
			if shown += literal(t); isPlaceholder(t) {
				n := min(len(t.TValue), len(after))
				shown, after = shown+after[:n], after[n:]
			}
		}
	}
	if scientific {
		shown += "E" + fmt.Sprintf("%+d", power)[:1] + exponent.integer(strconv.Itoa(max(power, -power)), false)
	}
	return shown
}

// round rounds the value's 15 decimal digits half away from zero, so that 1.005 gives 1.01.
func round(value float64, decimals int) string {
	exact, ok := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', 14, 64))
	if !ok {
		return general(value)
	}
	return exact.FloatString(decimals)
}

// integer fills the placeholders from the right. The first takes the digits that are left over.
func (s section) integer(digits string, grouped bool) string {
	places := s.places()
	digits = strings.TrimLeft(digits, "0")
	if zero := strings.IndexByte(places, '0'); zero >= 0 {
		digits = strings.Repeat("0", max(0, len(places)-zero-len(digits))) + digits
	}
	var shown strings.Builder
	left := len(places)
	for _, t := range s {
		if shown.WriteString(literal(t)); !isPlaceholder(t) {
			continue
		}
		for left -= len(t.TValue); len(digits) > left; digits = digits[1:] {
			if shown.WriteByte(digits[0]); grouped && len(digits) > 1 && len(digits)%3 == 1 {
				shown.WriteByte(',')
			}
		}
	}
	return shown.String()
}

// fraction shows a value that is not negative in a format such as "# ?/?" or "?/8".
func (s section) fraction(value float64) string {
	above, below, _ := s.cut(nfp.TokenTypeFraction)
	if len(above) == 0 || len(below) == 0 {
		return general(value)
	}
	whole, rest := 0.0, value
	if above[:len(above)-1].places() != "" {
		whole, rest = math.Modf(value)
	}
	miss := func(denominator float64) float64 { return math.Abs(math.Round(rest*denominator)/denominator - rest) }
	denominator, err := strconv.ParseFloat(below[0].TValue, 64)
	if err != nil || denominator < 1 {
		denominator = 1
		for d, limit := 2.0, math.Pow10(min(len(below[0].TValue), 3)); d < limit; d++ {
			if miss(d) < miss(denominator) {
				denominator = d
			}
		}
	}
	numerator := math.Round(rest * denominator)
	shown := general(numerator) + "/" + general(denominator)
	if numerator == 0 || numerator == denominator {
		shown = general(whole + numerator/denominator)
	} else if whole > 0 {
		shown = general(whole) + " " + shown
	}
	return above[:max(0, above.index(placeholders...))].fill("", "") + shown + below[1:].fill("", "")
}
