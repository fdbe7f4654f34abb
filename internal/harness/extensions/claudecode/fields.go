package claudecode

import (
	"encoding/json"
	"maps"
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// Input is the arguments of a call.
type Input map[string]json.RawMessage

// theirFields gives Claude Code's name for each of our fields that has another.
var theirFields = map[string]map[string]string{
	"bash":          {"timeout_seconds": "timeout"},
	"read_file":     {"path": "file_path"},
	"write_file":    {"path": "file_path"},
	"edit_file":     {"path": "file_path", "old_str": "old_string", "new_str": "new_string"},
	"notebook_edit": {"path": "notebook_path"},
	"glob":          {"root": "path"},
	"grep":          {"root": "path", "file_glob": "glob"},
	"lsp":           {"file_path": "filePath"},
	"skill":         {"name": "skill"},
}

// onlyTheirs lists the fields that our tools lack.
var onlyTheirs = map[string][]string{"bash": {"description", "run_in_background"}, "web_fetch": {"prompt"}}

// Theirs returns a call's arguments as Claude Code has them: with its names,
// paths made absolute from dir, and milliseconds.
func Theirs(tool string, ours Input, dir string) Input {
	theirs := Input{}
	for field, value := range ours {
		name, renamed := theirFields[tool][field]
		switch {
		case !renamed:
			name = field
		case name == "timeout":
			value = convert(value, func(seconds float64) float64 { return seconds * 1000 })
		case strings.HasSuffix(strings.ToLower(name), "path"):
			value = convert(value, func(path string) string { return absolute(path, dir) })
		}
		theirs[name] = value
	}
	return theirs
}

// Update lays arguments, in either form, over ours. Fields that the update leaves
// out stay, since its author may not know them: bash's cwd is one.
func Update(tool string, ours, update Input) Input {
	merged := Input{}
	maps.Copy(merged, ours)
	maps.Copy(merged, update)
	for field, name := range theirFields[tool] {
		if value, ok := update[name]; ok {
			if name == "timeout" {
				value = convert(value, func(milliseconds float64) float64 { return float64(max(1, int(milliseconds/1000))) })
			}
			delete(merged, name)
			merged[field] = value
		}
	}
	for _, name := range onlyTheirs[tool] {
		delete(merged, name)
	}
	return merged
}

// convert leaves a value of another type for the tool to refuse.
func convert[T any](raw json.RawMessage, change func(T) T) json.RawMessage {
	var value *T
	if json.Unmarshal(raw, &value) == nil && value != nil {
		if changed, err := json.Marshal(change(*value)); err == nil {
			return changed
		}
	}
	return raw
}

func absolute(path, dir string) string {
	home, _ := os.UserHomeDir() // Without one, "~" stays as it is.
	return paths.Absolute(path, dir, home)
}
