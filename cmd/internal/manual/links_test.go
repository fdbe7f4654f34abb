package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// document is what a page offers and refers to.
type document struct {
	anchors map[string]bool
	links   []string
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsInTheReadme(t *testing.T) {
	p, pages := &page{T: t}, map[string]document{}
	paths, err := filepath.Glob(filepath.Join(repository, "*.md"))
	p.must(err)
	p.must(filepath.WalkDir(filepath.Join(repository, "docs"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	}))
	for _, path := range paths {
		source, err := os.ReadFile(path)
		p.must(err)
		pages[path] = parse(source)
	}

	readme := filepath.Join(repository, "README.md")
	listed := map[string]bool{readme: true}
	for path, doc := range pages {
		for _, link := range doc.links {
			u, err := url.Parse(link)
			p.must(err)
			if u.Scheme != "" {
				continue
			}
			target := path
			if u.Path != "" {
				target = filepath.Join(filepath.Dir(path), u.Path)
			}
			if _, err := os.Stat(target); err != nil || u.Fragment != "" && !pages[target].anchors[u.Fragment] {
				t.Errorf("%s links to %s, which does not exist", path, link)
			}
			listed[target] = listed[target] || path == readme
		}
	}
	for _, path := range paths {
		if !listed[path] {
			t.Errorf("the README has no link to %s", path)
		}
	}
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// parse names anchors as GitHub does.
func parse(source []byte) document {
	doc := document{anchors: map[string]bool{}}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // This returns no error.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			doc.links = append(doc.links, string(node.Destination))
		case *ast.Image:
			doc.links = append(doc.links, string(node.Destination))
		case *ast.Heading:
			name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), ""), " ", "-")
			anchor := name
			for n := 1; doc.anchors[anchor]; n++ {
				anchor = fmt.Sprint(name, "-", n)
			}
			doc.anchors[anchor] = true
		}
		return ast.WalkContinue, nil
	})
	return doc
}
