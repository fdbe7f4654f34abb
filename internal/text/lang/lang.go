// Package lang translates what ohmo itself says in chat. The English text is the
// key, so it stays in the code that says it.
package lang

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Lang is a language that ohmo speaks. Any other value speaks English.
type Lang string

// The languages.
const (
	English Lang = "en"
	Chinese Lang = "zh"
)

// Parse reads a tag such as "zh-CN", or a language's name.
func Parse(name string) (Lang, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	if end := strings.IndexAny(name, "-_"); end >= 0 {
		name = name[:end]
	}
	switch name {
	case "en", "english", "英文", "英语":
		return English, true
	case "zh", "cn", "chinese", "中文", "简体中文":
		return Chinese, true
	}
	return "", false
}

// LooksChinese reports whether text has Chinese characters, and no Japanese kana.
func LooksChinese(text string) bool {
	has := func(scripts ...*unicode.RangeTable) bool {
		return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, scripts...) })
	}
	return has(unicode.Han) && !has(unicode.Hiragana, unicode.Katakana)
}

// T is [fmt.Sprintf] in l. The format must be a literal: a test finds each one
// and checks its translation.
func (l Lang) T(format string, args ...any) string {
	if l == Chinese {
		if translated, ok := chinese()[format]; ok {
			return fmt.Sprintf(translated, args...)
		}
	}
	return fmt.Sprintf(format, args...)
}

// Count writes a number with commas between its thousands.
func Count[T int | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

type phrase struct {
	format string
	args   []any
}

func (p *phrase) Error() string { return English.T(p.format, p.args...) }

// Errorf returns an error that [Lang.Explain] can put in the reader's language.
func Errorf(format string, args ...any) error { return &phrase{format, args} }

// Explain returns err's text, translated if it came from [Errorf].
func (l Lang) Explain(err error) string {
	if p, ok := errors.AsType[*phrase](err); ok && p.Error() == err.Error() {
		return l.T(p.format, p.args...)
	}
	return err.Error()
}

type contextKey struct{}

// With returns a context whose work is for a speaker of l.
func With(ctx context.Context, l Lang) context.Context {
	return context.WithValue(ctx, contextKey{}, l)
}

// From returns the language of the person that ctx's work is for.
func From(ctx context.Context) Lang {
	l, _ := ctx.Value(contextKey{}).(Lang)
	return l
}
