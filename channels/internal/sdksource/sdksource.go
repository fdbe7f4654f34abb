// Package sdksource lets tests read a list, such as of the types of messages, from an SDK's source.
package sdksource

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Find returns the first group of each match of pattern in a module's files. It fails the test if there is none.
func Find(t *testing.T, module, glob, pattern string) (found []string) {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		t.Fatalf("cannot find %s: %v", module, err)
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), glob)) // a bad glob finds nothing
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			found = append(found, string(match[1]))
		}
	}
	if found == nil {
		t.Fatalf("nothing in %s of %s matches %s", glob, module, pattern)
	}
	return found
}

// WantListed checks that each of an SDK's names is in a table, once.
func WantListed(t *testing.T, what string, names, table []string) {
	t.Helper()
	for _, name := range names {
		if at := slices.Index(table, name); at < 0 || slices.Contains(table[at+1:], name) {
			t.Errorf("the SDK has the %s %q: handle it or say why it is ignored, in one place", what, name)
		}
	}
}
