package lsp

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Language is a server that could be started.
type Language struct {
	Name string
	settings.LanguageServer
	// IDs has the protocol's name for the language of each extension, such as ".go". It may be empty.
	IDs map[string]string
}

func builtIn() []Language {
	define := func(name, line, extensions, markers, options string) Language {
		words := strings.Fields(line)
		return Language{Name: name, LanguageServer: settings.LanguageServer{
			Command: words[0], Args: words[1:], Extensions: strings.Fields(extensions), RootMarkers: strings.Fields(markers), Options: options,
		}}
	}
	const pythonMarkers = "pyproject.toml setup.py setup.cfg requirements.txt"
	return []Language{
		define("gopls", "gopls", ".go", "go.work go.mod", `{"symbolScope":"workspace"}`),
		define("pyright", "pyright-langserver --stdio", ".py .pyi", pythonMarkers, ""),
		define("pylsp", "pylsp", ".py .pyi", pythonMarkers, ""),
		define("typescript", "typescript-language-server --stdio", ".ts .tsx .mts .cts .js .jsx .mjs .cjs",
			"tsconfig.json jsconfig.json package.json", `{"disableAutomaticTypingAcquisition":true}`),
		// Left to itself, it runs the project's build scripts and macros.
		define("rust-analyzer", "rust-analyzer", ".rs", "Cargo.lock Cargo.toml",
			`{"cargo":{"buildScripts":{"enable":false}},"procMacro":{"enable":false},"checkOnSave":false}`),
		define("clangd", "clangd", ".c .h .cc .cpp .cxx .hpp", "compile_commands.json CMakeLists.txt", ""),
	}
}

// languages puts the configured servers before the built-in ones that they do not replace.
func languages(configured map[string]settings.LanguageServer) []Language {
	var all []Language
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if !configured[name].Disabled {
			all = append(all, Language{Name: name, LanguageServer: configured[name]})
		}
	}
	return append(all, slices.DeleteFunc(builtIn(), func(l Language) bool {
		_, replaced := configured[l.Name]
		return replaced
	})...)
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func (l Language) serves(path string) bool {
	return slices.ContainsFunc(l.Extensions, func(e string) bool { return extension("."+e) == extension(path) })
}

func (l Language) idOf(path string) string {
	known := map[string]string{
		"py": "python", "pyi": "python", "rs": "rust", "rb": "ruby", "cs": "csharp", "kt": "kotlin", "sh": "shellscript",
		"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "typescriptreact",
		"js": "javascript", "mjs": "javascript", "cjs": "javascript", "jsx": "javascriptreact",
		"h": "cpp", "cc": "cpp", "cxx": "cpp", "hpp": "cpp",
	}
	return cmp.Or(l.LanguageID, l.IDs[filepath.Ext(path)], known[extension(path)], extension(path))
}

// choose returns the first server for a file that is installed, with its command made absolute.
func choose(all []Language, path string, environ []string) (Language, error) {
	var missing []string
	for _, l := range all {
		if !l.serves(path) {
			continue
		}
		if program := process.Find(environ, l.Command); program != "" {
			l.Command = program
			return l, nil
		}
		missing = append(missing, l.Command)
	}
	if len(missing) > 0 {
		return Language{}, fmt.Errorf("the language server for %s is not on PATH; install %s, or use grep", filepath.Base(path), strings.Join(missing, " or "))
	}
	return Language{}, fmt.Errorf("no language server is set for %s; the owner can add one to lsp_servers in settings.json", filepath.Base(path))
}

// rootOf returns the top of a file's project: the nearest open folder with the
// first marker that has one, else the working folder if the file is in it.
func (l Language) rootOf(q Query) string {
	for _, marker := range append(slices.Clone(l.RootMarkers), ".git") {
		for dir := filepath.Dir(q.File); dir != filepath.Dir(dir) && q.Open(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, marker)); err == nil {
				return dir
			}
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
				break
			}
		}
	}
	if relative, err := filepath.Rel(q.Dir, q.File); err == nil && filepath.IsLocal(relative) {
		return q.Dir
	}
	return filepath.Dir(q.File)
}

// maxWalked bounds a walk, since a project's root may be someone's home folder.
const maxWalked = 50_000

// walk visits the regular files under root, less hidden folders and those of dependencies.
func walk(root string, visit func(path string, entry fs.DirEntry)) {
	walked := 0
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		switch walked++; {
		case walked > maxWalked || entry == nil:
			return fs.SkipAll
		case entry.Type().IsRegular():
			visit(path, entry)
		case entry.IsDir() && path != root && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "target", "venv", "__pycache__"}, entry.Name())):
			return fs.SkipDir
		}
		return nil
	})
}

// typicalFile returns the shallowest open file of the commonest language in a folder.
func typicalFile(all []Language, q Query) (string, error) {
	counts, shallowest, best := map[string]int{}, map[string]string{}, ""
	depth := func(path string) int { return strings.Count(path, string(filepath.Separator)) }
	walk(q.Dir, func(path string, _ fs.DirEntry) {
		i := slices.IndexFunc(all, func(l Language) bool { return l.serves(path) })
		if i < 0 {
			return
		}
		name := all[i].Name
		if (shallowest[name] == "" || depth(path) < depth(shallowest[name])) && q.Open(path) {
			shallowest[name] = path
		}
		if counts[name]++; counts[name] > counts[best] && shallowest[name] != "" {
			best = name
		}
	})
	if best == "" {
		return "", fmt.Errorf("%s has no code that a language server is set for; give a file_path in the project", q.Dir)
	}
	return shallowest[best], nil
}
