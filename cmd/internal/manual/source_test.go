package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
)

// source is one package's declarations, by name.
type source struct {
	constants map[string]ast.Expr
	types     map[string]ast.Expr
	functions map[string]*ast.FuncDecl
}

// source reads the package in a folder, once.
func (p *page) source(dir string) *source {
	if p.sources[dir] != nil {
		return p.sources[dir]
	}
	s := &source{map[string]ast.Expr{}, map[string]ast.Expr{}, map[string]*ast.FuncDecl{}}
	paths, err := filepath.Glob(filepath.Join(repository, dir, "*.go"))
	p.must(err)
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		p.must(err)
		for _, decl := range file.Decls {
			s.add(decl)
		}
	}
	if p.sources == nil {
		p.sources = map[string]*source{}
	}
	p.sources[dir] = s
	return s
}

func (s *source) add(decl ast.Decl) {
	if function, ok := decl.(*ast.FuncDecl); ok {
		s.functions[function.Name.Name] = function
		return
	}
	for _, spec := range decl.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.types[spec.Name.Name] = spec.Type
		case *ast.ValueSpec:
			for i, value := range spec.Values {
				s.constants[spec.Names[i].Name] = value
			}
		}
	}
}
