// Package envfile reads and writes files of NAME=value lines. Nothing in a value is expanded.
package envfile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// Read returns the variables of a file, which may be missing. With an error, which
// quotes no value, it still returns those of the good lines.
func Read(path string) (map[string]string, error) {
	lines, err := readLines(path)
	variables, faults := map[string]string{}, []error{err}
	for i, line := range lines {
		name, value, fault := parse(line)
		if before := variables[name]; before != "" && before != value {
			fault = fmt.Errorf("%s appears twice with different values; remove one", name)
		}
		if fault != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", path, i+1, fault))
		} else if name != "" {
			variables[name] = value
		}
	}
	return variables, errors.Join(faults...)
}

func readLines(path string) ([]string, error) {
	text, err := textfile.Read(path)
	return slices.Collect(strings.Lines(textfile.Unfence(text.Content))), err
}

// parse returns no name for a comment or a blank line.
func parse(line string) (name, value string, err error) {
	if line = textfile.Trim(line); line == "" || line[0] == '#' {
		return "", "", nil
	}
	name, value, found := strings.Cut(strings.TrimPrefix(line, "export "), "=")
	bare, _, _ := strings.Cut(strings.ReplaceAll(value, "\t#", " #"), " #")
	name, value = textfile.Trim(name), textfile.Trim(value)
	if strings.Contains(name, "＝") {
		return "", "", errors.New("＝ is full-width; type = in its place")
	}
	if !found || name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !isAlphanumeric(r) }) {
		return "", "", errors.New("each line must be NAME=value, or start with #")
	}
	var rest string
	switch {
	case strings.HasPrefix(value, `"`):
		quoted, fault := strconv.QuotedPrefix(value)
		rest, found = value[len(quoted):], fault == nil
		value, _ = strconv.Unquote(quoted)
	case strings.HasPrefix(value, "'"):
		value, rest, found = strings.Cut(value[1:], "'")
	default:
		value = textfile.Unquote(bare)
	}
	if rest = strings.TrimSpace(rest); !found || rest != "" && rest[0] != '#' || strings.ContainsRune(value, 0) {
		return "", "", fmt.Errorf("the value of %s cannot be read; put it between single quotes, on one line", name)
	}
	return name, value, nil
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// Update sets variables in a file, keeps its other lines, and gives it mode 0600.
// A broken file is not written to.
func Update(path string, variables map[string]string) error {
	if _, err := Read(path); err != nil {
		return err
	}
	lines, err := readLines(path)
	if err != nil {
		return err
	}
	var text strings.Builder
	missing := maps.Clone(variables)
	for _, line := range lines {
		name, old, _ := parse(line)
		if value, ok := variables[name]; ok && value != old {
			line = format(name, value)
		}
		delete(missing, name)
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		text.WriteString(format(name, missing[name]) + "\n")
	}
	return textfile.Write(path, text.String(), 0o600)
}

func format(name, value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-.,:/@+=%", r) }) {
		value = strconv.Quote(value)
	}
	return name + "=" + value
}

// loaded names the variables of this process that came from the file.
var loaded struct {
	sync.Mutex
	path  string
	names []string
}

// Load gives this process those of a file's variables that its environment lacks or
// leaves blank. A later call follows the changes to the file, unless that is then broken.
func Load(path string) error {
	variables, err := Read(path)
	loaded.Lock()
	defer loaded.Unlock()
	before := loaded.names
	if err != nil && len(before) > 0 {
		return err
	}
	loaded.path, loaded.names = path, nil
	for name, value := range variables {
		if value != "" && (slices.Contains(before, name) || strings.TrimSpace(os.Getenv(name)) == "") {
			loaded.names, err = append(loaded.names, name), errors.Join(err, os.Setenv(name, value))
		}
	}
	for _, name := range before {
		if variables[name] == "" {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}

// Source returns the file that Load took a variable from, or "".
func Source(name string) string {
	loaded.Lock()
	defer loaded.Unlock()
	if !slices.Contains(loaded.names, name) {
		return ""
	}
	return loaded.path
}

// Inherited returns the environment without what Load has added, for a process
// that will read the file itself.
func Inherited() []string {
	loaded.Lock()
	defer loaded.Unlock()
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(loaded.names, name)
	})
}
