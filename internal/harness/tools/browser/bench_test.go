package browser

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

var playwright = flag.String("playwright-mcp", "", "the path of @playwright/mcp's cli.js")

// BenchmarkOutlineSize compares our outlines with the snapshots of @playwright/mcp, in bytes. Ours
// leave out where links lead, so it also gives theirs without those lines.
func BenchmarkOutlineSize(b *testing.B) {
	if *playwright == "" {
		b.Skip("-playwright-mcp is not set")
	}
	f := newFixture(b)
	program, _ := Find("", os.Environ())
	theirs, err := client.NewStdioMCPClient("node", nil, *playwright, "--headless", "--isolated", "--no-sandbox", "--executable-path", program,
		"--output-dir", f.dir, "--proxy-server", loopback.Proxy(b).URL, "--proxy-bypass", "127.0.0.1,localhost")
	f.must(err)
	defer theirs.Close()
	_, err = theirs.Initialize(b.Context(), mcp.InitializeRequest{})
	f.must(err)
	call := func(name string, args map[string]string) string {
		result, err := theirs.CallTool(b.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: args}})
		f.must(err)
		return result.Content[0].(mcp.TextContent).Text
	}
	for _, page := range []string{"article", "form", "shop", "table", "app"} {
		call("browser_navigate", map[string]string{"url": f.url + "/" + page + ".html"})
		answer := call("browser_snapshot", map[string]string{})
		_, snapshot, found := strings.Cut(answer, "```yaml\n")
		if !found {
			b.Fatal(answer)
		}
		snapshot, _, _ = strings.Cut(snapshot, "\n```")
		bare := regexp.MustCompile(`(?m)^ *- /url:.*\n`).ReplaceAllString(snapshot, "")
		_, ours, _ := strings.Cut(f.open("/"+page+".html"), "\n\n")
		if b.Logf("%s: ours %d, theirs %d, theirs without addresses %d", page, len(ours), len(snapshot), len(bare)); len(ours) > len(snapshot) {
			b.Errorf("our outline of %s is the larger", page)
		}
	}
}

// BenchmarkLargestPage opens a page with nearly as many elements as are read.
func BenchmarkLargestPage(b *testing.B) {
	f := newFixture(b)
	var page strings.Builder
	for i := range maxElements/3 - 10 {
		fmt.Fprintf(&page, `<p>Row %d has <b>some</b> text, and <a href="/%[1]d">link %[1]d</a>.</p>`, i)
	}
	for b.Loop() {
		f.contains(f.show(page.String()), "Part 1 of")
	}
}
