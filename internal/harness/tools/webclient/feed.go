package webclient

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"html"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxSummary = 300
	// maxFeedTags bounds memory, since an empty entry takes a hundred times its bytes.
	maxFeedTags = 200_000
)

// feedStart returns a feed up to maxFeedTags.
func feedStart(body []byte) []byte {
	tags := 0
	for i, c := range body {
		if c == '<' {
			if tags++; tags > maxFeedTags {
				return body[:i]
			}
		}
	}
	return body
}

// feed has the elements of RSS 1.0, RSS 2.0 and Atom.
type feed struct {
	XMLName      xml.Name
	Title        []string    `xml:"title"`
	ChannelTitle []string    `xml:"channel>title"`
	ChannelItems []feedEntry `xml:"channel>item"`
	Items        []feedEntry `xml:"item"`
	Entries      []feedEntry `xml:"entry"`
}

// feedEntry keeps lists, since extensions such as iTunes's repeat the names.
type feedEntry struct {
	Title []string `xml:"title"`
	Links []struct {
		Text     string `xml:",chardata"`
		Address  string `xml:"href,attr"`
		Relation string `xml:"rel,attr"`
	} `xml:"link"`
	PubDate     string   `xml:"pubDate"`
	Published   string   `xml:"published"`
	Date        string   `xml:"date"`
	Description []string `xml:"description"`
	Summary     []string `xml:"summary"`
	Content     []string `xml:"content"`
}

// readFeed returns a feed as a line for each entry, without the times of its own last update.
// Of one that is cut, it returns the entries that are whole.
func readFeed(body []byte, cut bool) (title, text string, ok bool) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader, decoder.Entity, decoder.Strict = charset.NewReaderLabel, xml.HTMLEntity, false
	var f feed
	err := decoder.Decode(&f)
	entries := slices.Concat(f.ChannelItems, f.Items, f.Entries)
	if err != nil && (!cut || len(entries) == 0) || !slices.Contains([]string{"rss", "RDF", "feed"}, f.XMLName.Local) {
		return "", "", false
	}
	var lines []string
	for _, e := range entries {
		var link string
		for _, l := range e.Links {
			if l.Relation == "" || l.Relation == "alternate" {
				link = cmp.Or(link, strings.TrimSpace(l.Address+l.Text))
			}
		}
		summary := clip.Line(firstAsText(slices.Concat(e.Description, e.Summary, e.Content)...), maxSummary)
		parts := []string{firstAsText(e.Title...), firstAsText(e.PubDate, e.Published, e.Date), clip.Line(link, 2_000), summary}
		lines = append(lines, "- "+strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " | "))
	}
	return firstAsText(slices.Concat(f.ChannelTitle, f.Title)...), cmp.Or(strings.Join(lines, "\n"), "(The feed has no entries.)"), true
}

var tag = regexp.MustCompile(`</?[a-zA-Z][^<>]*>`)

// firstAsText returns the first of some pieces of HTML that is not empty, as one line of text.
func firstAsText(pieces ...string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(cmp.Or(pieces...), " "))), " ")
}
