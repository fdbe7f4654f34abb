package manual

import (
	_ "embed"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed limits.md.tmpl
var limitsTemplate string

// limits fills each {folder.constant} of its template with that constant's value. With " bytes" after it, the value is a size.
func limits(p *page) {
	place := regexp.MustCompile(`\{([\w/]+)\.(\w+)( bytes)?\}`)
	p.say("%s", place.ReplaceAllStringFunc(strings.TrimSpace(limitsTemplate), func(match string) string {
		parts := place.FindStringSubmatch(match)
		expression := p.source(parts[1]).constants[parts[2]]
		if expression == nil {
			p.Fatalf("there is no constant %s", match)
		}
		written := types.ExprString(expression)
		inSeconds := strings.NewReplacer("time.Second", "1", "time.Minute", "60", "time.Hour", "3600").Replace(written)
		result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, inSeconds)
		p.must(err)
		n, err := strconv.ParseInt(result.Value.String(), 10, 64)
		switch p.must(err); {
		case inSeconds != written:
			return duration(time.Duration(n) * time.Second)
		case parts[3] != "":
			return size(n)
		}
		return lang.Count(n)
	}))
}

func size(bytes int64) string {
	for i, unit := range []string{"GB", "MB", "KB"} {
		if one := int64(1) << (30 - 10*i); bytes%one == 0 && bytes%1000 != 0 {
			return fmt.Sprint(bytes/one, " ", unit)
		}
	}
	return lang.Count(bytes) + " bytes"
}

func duration(d time.Duration) string {
	switch {
	case d > 24*time.Hour:
		return fmt.Sprint(d.Hours()/24, " days")
	case d >= time.Minute:
		return fmt.Sprint(d.Minutes(), " min")
	}
	return fmt.Sprint(d.Seconds(), " s")
}
