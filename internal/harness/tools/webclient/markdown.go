package webclient

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// minArticleBytes is the length from which an article counts, however much surrounds it.
const minArticleBytes = 1000

// converting lets one page at a time be held as a tree.
var converting = make(chan struct{}, 1)

// toMarkdown replaces the page's HTML with its main content.
func (p *Page) toMarkdown(ctx context.Context, address *url.URL, whole bool) error {
	source := p.Text
	p.Text = ""
	select {
	case converting <- struct{}{}:
		defer func() { <-converting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	doc, cut, err := parse(source)
	if err != nil {
		return err
	}
	if title := first(doc, func(n *html.Node) bool { return n.Data == "title" }); title != nil {
		p.Title = clip.Line(textOf(title), 200)
	}
	content, origin := doc, makeAbsolute(doc, address)
	if !whole {
		content = mainContent(doc, origin)
	}
	shown := budget{nodes: 20_000, bytes: 300_000}
	shown.prune(content, 0)
	flattenVastTables(content)
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	)).ConvertNode(content)
	if err != nil {
		return fmt.Errorf("the page cannot be read: %w", err)
	}
	p.Text, p.Cut = string(markdown), p.Cut || cut || shown.spent
	return nil
}

// mainContent returns the article, or the whole of a page that has
// none, such as an index.
func mainContent(doc *html.Node, address *url.URL) *html.Node {
	parser := readability.NewParser()
	parser.KeepClasses = true // They name the language of code.
	if !parser.CheckDocument(doc) {
		return doc
	}
	article, err := parser.ParseDocument(doc, address)
	if err != nil || article.Node == nil || len(textOf(article.Node)) < min(minArticleBytes, len(textOf(doc))/4) {
		return doc
	}
	return article.Node
}

// makeAbsolute rewrites the links, drops those that lead to no document, and
// returns the address that they were relative to.
func makeAbsolute(doc *html.Node, address *url.URL) *url.URL {
	if n := first(doc, func(n *html.Node) bool { return n.Data == "base" }); n != nil {
		if declared, err := address.Parse(attribute(n, "href")); err == nil {
			address = declared
		}
	}
	// Each link repeats the base, which the server chose.
	address = &url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath, RawQuery: address.RawQuery}
	if len(address.String()) > maxAttributeBytes {
		address = &url.URL{Scheme: address.Scheme, Host: clip.Head(address.Host, 260)}
	}
	for n := range doc.Descendants() {
		for i, a := range n.Attr {
			if a.Key != "href" && a.Key != "src" {
				continue
			}
			n.Attr[i].Val = ""
			if link, err := address.Parse(strings.TrimSpace(a.Val)); err == nil && link.Scheme != "javascript" && link.Scheme != "data" {
				n.Attr[i].Val = link.String()
			}
		}
		if n.Type == html.ElementNode && n.Data == "a" && attribute(n, "href") == "" {
			n.Data, n.DataAtom = "span", 0
		}
	}
	return address
}
