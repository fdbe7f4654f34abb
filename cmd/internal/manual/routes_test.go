package manual

import (
	"cmp"
	"go/ast"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// routes lists those that two packages register, with the JSON that their handlers' signatures name.
func routes(p *page) {
	p.say("# Routes\n\nAll are under `/api/v1/`. [HTTP API](../api.md) has the tokens, the errors and the chat. A field with `?` may be left out.")
	for _, api := range []struct{ heading, dir, prefix string }{{"The console", "gateway/internal/frontends/console", ""}, {"Setting up", "gateway/internal/frontends/setupapi", "setup"}} {
		p.say("## %s", api.heading)
		p.table("Route", "Takes", "Answers")
		r := &routeReader{page: p, dir: api.dir}
		prefix := api.prefix
		for node := range ast.Preorder(p.source(api.dir).functions["Routes"]) {
			switch node := node.(type) {
			case *ast.KeyValueExpr:
				prefix = literal(node.Key)
			case *ast.CallExpr:
				if method, ok := node.Fun.(*ast.SelectorExpr); ok && slices.Contains([]string{"Get", "Post", "Put", "Delete"}, method.Sel.Name) {
					r.route(strings.ToUpper(method.Sel.Name), path.Join(prefix, literal(node.Args[0])), node.Args[1])
				}
			}
		}
		p.say("- %s", strings.Join(r.notes, "\n- "))
	}
}

func literal(e ast.Expr) string {
	lit, _ := e.(*ast.BasicLit)
	text, _ := strconv.Unquote(cmp.Or(lit, &ast.BasicLit{}).Value)
	return text
}

type routeReader struct {
	*page
	dir string
	// notes has the comments of the fields so far.
	notes []string
}

var choiceInPath = regexp.MustCompile(`\{action:(?:\(\?:)?([\w|]+)\)?\}`)

func (r *routeReader) route(method, route string, handler ast.Expr) {
	if wrapped, ok := handler.(*ast.CallExpr); ok {
		handler = wrapped.Args[1]
	}
	function := r.source(r.dir).functions[handler.(*ast.SelectorExpr).Sel.Name]
	var takes, answers string
	if function.Type.Results == nil {
		takes, answers = "See [HTTP API](../api.md#the-browser)", ""
	} else if answers = r.shape(r.dir, function.Type.Results.List[0].Type, 0); len(function.Type.Params.List) > 0 {
		takes = r.shape(r.dir, function.Type.Params.List[0].Type, 0)
	}
	if names := r.parameters(function, 2); len(names) > 0 {
		route += "?" + strings.Join(names, "=&") + "="
	}
	r.row(code(method+" "+choiceInPath.ReplaceAllString(route, "$1")), takes, answers)
}

// parameters finds the names that a handler, or what it calls, reads from the query.
func (r *routeReader) parameters(function *ast.FuncDecl, depth int) (names []string) {
	for node := range ast.Preorder(function) {
		call, _ := node.(*ast.CallExpr)
		method, ok := cmp.Or(call, &ast.CallExpr{}).Fun.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		receiver, _ := method.X.(*ast.Ident)
		switch called := r.source(r.dir).functions[method.Sel.Name]; {
		case receiver == nil || function.Recv == nil || receiver.Name != function.Recv.List[0].Names[0].Name:
		case method.Sel.Name == "query" || method.Sel.Name == "number":
			names = append(names, literal(call.Args[0]))
		case called != nil && depth > 0:
			names = append(names, r.parameters(called, depth-1)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// packages are those whose types the handlers use.
var packages = map[string]string{"control": "gateway/internal/frontends/control", "channels": "channels", "chatapi": "internal/chatapi"}

// shape names a struct's fields, and those of the structs in it. It is empty for any other type.
func (r *routeReader) shape(dir string, t ast.Expr, depth int) string {
	switch t := t.(type) {
	case *ast.StarExpr:
		return r.shape(dir, t.X, depth)
	case *ast.ArrayType:
		return r.shape(dir, t.Elt, depth)
	case *ast.SelectorExpr:
		if dir := packages[t.X.(*ast.Ident).Name]; dir != "" {
			return r.shape(dir, t.Sel, depth)
		}
	case *ast.Ident:
		if declared := r.source(dir).types[t.Name]; declared != nil && depth < 3 {
			return r.shape(dir, declared, depth)
		}
	case *ast.StructType:
		var fields []string
		for _, f := range t.Fields.List {
			fields = append(fields, r.field(dir, f, depth))
			r.note(t, f)
		}
		return strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), ", ")
	}
	return ""
}

func (r *routeReader) field(dir string, f *ast.Field, depth int) string {
	if len(f.Names) == 0 {
		return r.shape(dir, f.Type, depth)
	}
	name, options := jsonName(f)
	if name == "" || name == "-" {
		return ""
	}
	if options != "" {
		name += "?"
	}
	if inner := r.shape(dir, f.Type, depth+1); inner != "" {
		return code(name) + " (" + inner + ")"
	}
	return code(name)
}

func jsonName(f *ast.Field) (name, options string) {
	name, options, _ = strings.Cut(reflect.StructTag(literal(cmp.Or(f.Tag, &ast.BasicLit{}))).Get("json"), ",")
	return name, options
}

// note keeps a field's comment, with the JSON names of the struct's fields in place of their own.
func (r *routeReader) note(in *ast.StructType, f *ast.Field) {
	comment := strings.NewReplacer("[", "", "]", "").Replace(prose(f.Doc.Text()))
	for _, other := range in.Fields.List {
		if name, _ := jsonName(other); name != "" && len(other.Names) > 0 {
			comment = regexp.MustCompile(`\b`+other.Names[0].Name+`\b`).ReplaceAllLiteralString(comment, code(name))
		}
	}
	if name, _ := jsonName(f); name != "" && comment != "" && !slices.Contains(r.notes, comment) {
		r.notes = append(r.notes, comment)
	}
}
