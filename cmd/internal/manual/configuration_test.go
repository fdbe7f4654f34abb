package manual

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

// The keys are read from the source of the structs that the files are decoded into.
// A field's comment is its meaning, and may end in "Default: …". A field with no
// comment shares the row of the one before it. A struct near the top that has a
// comment gets a table of its own, and so does the struct named settings of each built-in platform.
func configuration(p *page) {
	meanings := map[string]configure.Meaning{}
	p.say("# Configuration keys")
	p.say("[Configuration](../configuration.md) says where the files are and how they are read. `NAME` is a name of your choice. " +
		"A variable beats its key. A key with no default is off or empty.")
	structs, docs := readStructs(p, "internal/config", "internal/harness/settings", "internal/harness/exec/sandbox", "channels/*", "channels/internal/keys")
	for _, file := range []struct {
		name, pkg, root string
		keys            []string
	}{{"gateway.json", "config", "gatewayJSON", config.ConfigKeys()}, {"settings.json", "settings", "settingsJSON", settings.Keys()}} {
		w := &walker{page: p, structs: structs, docs: docs, listedAt: map[*ast.StructType]string{}, rowOf: map[string]*entry{}}
		w.fields(w.section("## "+file.name, ""), structs[file.pkg+"."+file.root], file.pkg, "")
		w.print()
		for _, key := range file.keys {
			if !slices.ContainsFunc(w.covered, func(listed string) bool { return strings.HasPrefix(key+".", listed+".") }) {
				p.Errorf("the key %s of %s is not on the page", key, file.name)
			} else {
				meanings[key] = w.meaningOfKey(key)
			}
		}
	}
	// The console's settings show the same text. A line for each key keeps changes easy to merge.
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(meanings)) {
		encoded, err := json.Marshal(meanings[key])
		p.must(err)
		lines = append(lines, fmt.Sprintf("%q: %s", key, encoded))
	}
	p.keep("internal/configure/meanings.json", "{\n"+strings.Join(lines, ",\n")+"\n}\n")
}

// meaningOfKey is that of the nearest row, without its links.
func (w *walker) meaningOfKey(key string) configure.Meaning {
	for w.rowOf[key] == nil {
		key = key[:strings.LastIndexByte(key, '.')]
	}
	plain := regexp.MustCompile(`\[([^]]+)]\([^)]+\)`).ReplaceAllString(w.rowOf[key].meaning, "$1")
	text, fallback, _ := strings.Cut(" "+plain, " Default: ")
	fallback, _, _ = strings.Cut(fallback, " Default: ")
	return configure.Meaning{Text: strings.TrimSpace(text), Default: strings.TrimSuffix(fallback, ".")}
}

// readStructs returns the struct types of some packages and their comments, by "package.Name".
func readStructs(p *page, dirs ...string) (map[string]*ast.StructType, map[string]string) {
	structs, docs := map[string]*ast.StructType{}, map[string]string{}
	for _, dir := range dirs {
		paths, err := filepath.Glob(filepath.Join(repository, dir, "*.go"))
		p.must(err)
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			p.must(err)
			for node := range ast.Preorder(file) {
				if decl, ok := node.(*ast.GenDecl); ok && decl.Tok == token.TYPE {
					docs[file.Name.Name+"."+decl.Specs[0].(*ast.TypeSpec).Name.Name] = decl.Doc.Text()
				}
				if spec, ok := node.(*ast.TypeSpec); ok {
					if s, ok := spec.Type.(*ast.StructType); ok && slices.ContainsFunc(s.Fields.List, func(f *ast.Field) bool { return f.Tag != nil }) {
						structs[file.Name.Name+"."+spec.Name.Name] = s
					}
				}
			}
		}
	}
	return structs, docs
}

type section struct {
	// prefix is left off the keys in its rows.
	heading, intro, prefix string
	rows                   []*entry
}

type entry struct {
	keys, variables []string
	meaning         string
}

type walker struct {
	*page
	structs  map[string]*ast.StructType
	docs     map[string]string
	sections []*section
	// listedAt has the first place of each struct, so that it is spelt out once.
	listedAt map[*ast.StructType]string
	covered  []string
	rowOf    map[string]*entry
}

func (w *walker) section(heading, prefix string) *section {
	w.sections = append(w.sections, &section{heading: heading, prefix: prefix})
	return w.sections[len(w.sections)-1]
}

func (w *walker) fields(in *section, s *ast.StructType, pkg, prefix string) {
	w.listedAt[s] = prefix
	var last *entry
	for _, f := range s.Fields.List {
		inner, innerPkg, suffix := w.resolve(f.Type, pkg)
		if len(f.Names) == 0 {
			w.embed(in, inner, innerPkg, prefix)
			continue
		}
		tag, meaning := tagOf(f), meaningOf(f)
		key := prefix + tag.Get("json") + suffix
		switch selector, _ := f.Type.(*ast.SelectorExpr); {
		case tag.Get("json") == "" || selector != nil && selector.Sel.Name == "Idle":
		case key == "channel_configs":
			for _, name := range platforms.Names(platforms.BuiltIn) {
				own := w.section("### "+key+"."+name, key+"."+name+".")
				own.intro = capital(strings.TrimSpace(strings.TrimPrefix(w.docs[name+".settings"], "settings configures ")))
				w.fields(own, w.structs[name+".settings"], name, own.prefix)
			}
		case inner == nil:
			last = w.leaf(in, last, key, meaning, tag)
		case meaning != "" && in.prefix == "":
			own := w.section("### "+key, key+".")
			own.intro, last = meaning, nil
			w.fields(own, inner, innerPkg, key+".")
		case meaning != "":
			last = nil
			w.summarise(in, inner, key, meaning)
		default:
			last = nil
			w.fields(in, inner, innerPkg, key+".")
		}
	}
}

// resolve finds the struct that a type is, or is a map of. It is nil for a single value or a list.
func (w *walker) resolve(t ast.Expr, pkg string) (_ *ast.StructType, itsPkg, suffix string) {
	switch t := t.(type) {
	case *ast.StructType:
		if len(t.Fields.List) > 0 {
			return t, pkg, ""
		}
	case *ast.Ident:
		return w.structs[pkg+"."+t.Name], pkg, ""
	case *ast.SelectorExpr:
		return w.resolve(t.Sel, t.X.(*ast.Ident).Name)
	case *ast.MapType:
		s, itsPkg, _ := w.resolve(t.Value, pkg)
		return s, itsPkg, ".NAME"
	}
	return nil, pkg, ""
}

func (w *walker) embed(in *section, s *ast.StructType, pkg, prefix string) {
	first, listed := w.listedAt[s]
	if !listed {
		w.fields(in, s, pkg, prefix)
		return
	}
	row := &entry{meaning: "As in " + code(strings.TrimSuffix(first, ".")) + "."}
	for _, name := range namesOf(s) {
		row.keys, w.rowOf[prefix+name] = append(row.keys, prefix+name), w.rowOf[first+name]
	}
	in.rows, w.covered = append(in.rows, row), append(w.covered, row.keys...)
}

// summarise gives one row to a struct whose keys are explained elsewhere on the page.
func (w *walker) summarise(in *section, s *ast.StructType, key, meaning string) {
	row := &entry{keys: []string{key}, meaning: meaning + " It takes " + code(namesOf(s)...) + "."}
	in.rows, w.covered, w.rowOf[key] = append(in.rows, row), append(w.covered, key), row
}

func (w *walker) leaf(in *section, row *entry, key, meaning string, tag reflect.StructTag) *entry {
	if meaning != "" || row == nil {
		if meaning == "" {
			w.Errorf("the field of the key %s needs a comment", key)
		}
		text, fallback, _ := strings.Cut(meaning, " Default: ")
		choices := strings.Split(tag.Get("oneof"), ",")
		if len(choices) > 1 && !slices.ContainsFunc(choices, func(choice string) bool { return strings.Contains(text, code(choice)) }) {
			text += " One of " + code(choices...) + "."
		}
		row = &entry{meaning: text + " Default: " + fallback}
		in.rows = append(in.rows, row)
	}
	row.keys, w.covered, w.rowOf[key] = append(row.keys, key), append(w.covered, key), row
	if variable := tag.Get("env"); variable != "" {
		row.variables = append(row.variables, variable)
	}
	return row
}

func (w *walker) print() {
	for _, s := range w.sections {
		if w.say("%s", s.heading); s.intro != "" {
			w.say("%s", s.intro)
		}
		w.table("Key", "Meaning", "Default", "Variable")
		for _, row := range s.rows {
			var keys []string
			for _, key := range row.keys {
				keys = append(keys, strings.TrimPrefix(key, s.prefix))
			}
			meaning, fallback, _ := strings.Cut(row.meaning, " Default: ")
			w.row(code(keys...), meaning, strings.TrimSuffix(fallback, "."), code(row.variables...))
		}
	}
}

func tagOf(f *ast.Field) reflect.StructTag {
	return reflect.StructTag(strings.Trim(cmp.Or(f.Tag, &ast.BasicLit{}).Value, "`"))
}

func namesOf(s *ast.StructType) (names []string) {
	for _, f := range s.Fields.List {
		names = append(names, tagOf(f).Get("json"))
	}
	return names
}

// meaningOf drops the Go name that starts an exported field's comment.
func meaningOf(f *ast.Field) string {
	names := platforms.Names(platforms.BuiltIn)
	text := strings.NewReplacer(
		"{account}", code(platforms.ExampleAccount()), "{channels}", code(names[:len(names)-1]...)+" and "+code(names[len(names)-1]),
	).Replace(strings.Join(strings.Fields(f.Doc.Text()), " "))
	if name := regexp.MustCompile(`^` + f.Names[0].Name + ` (is |are )?`).FindString(text); name != "" {
		return capital(text[len(name):])
	}
	return text
}
