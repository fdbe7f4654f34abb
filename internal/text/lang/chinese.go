package lang

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

// Each paragraph in these files is an English line and its Chinese line, with \n
// for a line break.
//
//go:embed zh/*.txt
var catalogue embed.FS

var chinese = sync.OnceValue(func() map[string]string {
	phrases, unescape := map[string]string{}, strings.NewReplacer(`\n`, "\n").Replace
	files, _ := fs.Glob(catalogue, "zh/*.txt") // embedded, so neither can fail
	for _, name := range files {
		text, _ := catalogue.ReadFile(name)
		for pair := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			english, translated, _ := strings.Cut(pair, "\n")
			phrases[unescape(english)] = unescape(translated)
		}
	}
	return phrases
})
