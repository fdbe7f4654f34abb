package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed grep.md
var grepDoc string

const (
	maxSearchedLine = 1 << 20
	maxShownMatch   = 500
)

type grepArgs struct {
	Pattern        string `json:"pattern"`
	Root           string `json:"root,omitempty" jsonschema:"folder or file"`
	FileGlob       string `json:"file_glob,omitempty" jsonschema:"such as *.go"`
	CaseSensitive  *bool  `json:"case_sensitive,omitempty" jsonschema:"default true"`
	Limit          *int   `json:"limit,omitempty" jsonschema:"1 to 2000; default 200"`
	TimeoutSeconds *int   `json:"timeout_seconds,omitempty" jsonschema:"1 to 120; default 20"`
}

func prepareGrep(ctx context.Context, env tool.Env, a grepArgs) (tool.Action, error) {
	if a.Pattern == "" {
		return tool.Action{}, emptyField("pattern")
	}
	limit, seconds := valueOr(a.Limit, 200), valueOr(a.TimeoutSeconds, 20)
	if err := cmp.Or(checkRange("limit", limit, 2000), checkRange("timeout_seconds", seconds, 120)); err != nil {
		return tool.Action{}, err
	}
	flags := ""
	if !valueOr(a.CaseSensitive, true) {
		flags = "(?i)"
	}
	pattern, err := regexp.Compile(flags + a.Pattern)
	if err != nil {
		return tool.Action{}, fmt.Errorf("the pattern is not valid RE2, which has no lookaround or backreferences: %w", err)
	}
	files := cmp.Or(a.FileGlob, "*")
	if !strings.Contains(files, "/") {
		files = "**/" + files
	}
	prepared, err := newSearch(env, a.Root, files, limit, time.Duration(seconds)*time.Second)
	if err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Searching for %s", clip.Line(a.Pattern, summaryLength)), ReadOnly: true,
		Run: func(ctx context.Context) (string, error) { return grep(ctx, prepared, pattern) },
	}, nil
}

func grep(ctx context.Context, s search, pattern *regexp.Regexp) (string, error) {
	reader := newLineReader(maxSearchedLine)
	var rootErr error
	longLines := false
	s.opensFiles = true
	out, err := s.run(ctx, func(ctx context.Context, shown, resolved string, isDir bool) {
		if isDir {
			return
		}
		err := reader.each(ctx, resolved, func(number int, line []byte, whole bool) bool {
			longLines = longLines || !whole
			match := pattern.FindIndex(line)
			return match == nil || s.add(fmt.Sprintf("%s:%d:%s", shown, number, around(line, match[0])))
		})
		// Files that cannot be read are passed over, unless one was asked for by name.
		if err != nil && shown == s.root && ctx.Err() == nil {
			rootErr = failure("search", shown, err)
		}
	})
	if err = errors.Join(err, rootErr); err != nil {
		return "", err
	}
	if longLines {
		out += "\n[Only the first 1 MB of longer lines was searched.]"
	}
	if len(s.secrets) > 0 {
		out += fmt.Sprintf("\n[Not searched, since they may hold secrets: %s. Give one as root to ask the user.]",
			clip.Line(clip.Valid(strings.Join(s.secrets, ", ")), maxShownMatch))
	}
	return out, nil
}

// around returns a line or, if it is long, the part where the match starts.
func around(line []byte, start int) string {
	if start -= maxShownMatch / 5; len(line) <= maxShownMatch || start <= 0 {
		return shortLine(line, maxShownMatch)
	}
	for start > 0 && !utf8.RuneStart(line[start]) {
		start--
	}
	return "…" + shortLine(line[start:], maxShownMatch)
}
