package shellfill_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/shellfill"
)

func FuzzAFilledValueStaysText(f *testing.F) {
	f.Add("a;b $(c) `d` \"e\" 'f' \\\n~ *")
	f.Fuzz(func(t *testing.T, value string) {
		// The parser, unlike a shell, drops a carriage return and refuses what is not UTF-8.
		if strings.ContainsAny(value, "\x00\r") || !utf8.ValidString(value) {
			return
		}
		line, err := shellfill.Fill(`echo $A "<${A}>" '$A'`, func(_ string, quoted bool) (string, bool) { return shellfill.Literal(value, quoted), true })
		if err != nil {
			t.Fatal(err)
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%q is not one command: %v", line, err)
		}
		words, err := expand.Fields(&expand.Config{}, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
		if want := []string{"echo", value, "<" + value + ">", "$A"}; err != nil || !slices.Equal(words, want) {
			t.Fatalf("%q has the words %q, %v", line, words, err)
		}
	})
}
