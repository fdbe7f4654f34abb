package chatmd

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func outline(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		if n.Tag == "" {
			out.WriteString(n.Text)
		} else {
			fmt.Fprintf(&out, "%s{%s%s}", strings.TrimSpace(n.Tag+" "+n.Href+n.Info), n.Text, outline(n.Children))
		}
	}
	return out.String()
}

func TestTree(t *testing.T) {
	for markdown, want := range map[string]string{
		"**a** _b_ ~~c~~ `d\\*`\ne\\*":                        "p{strong{a} em{b} del{c} code{d\\*}\ne*}",
		"<script>alert(1)</script>":                           "p{<script>alert(1)</script>}",
		"[a](https://a.test) [b](/api)":                       "p{a https://a.test{a} b (/api)}",
		"[a](JavaScript:go) <data:text,x>":                    "p{a (JavaScript:go) data:text,x}",
		"[a](java&#115;cript:go)":                             "p{a (javascript:go)}",
		"[a](mailto:a@a.test) [b](//b.test)":                  "p{a mailto:a@a.test{a} b (//b.test)}",
		"![](http://a.test/x.png)":                            "p{a http://a.test/x.png{http://a.test/x.png}}",
		"[hidden]: https://a.test":                            "p{[hidden]: a https://a.test{https://a.test}}",
		"```diff\n-<b>\n":                                     "pre diff{-<b>\n}",
		"请看https://a.test/x，和：http://b.test。":                 "p{请看a https://a.test/x{https://a.test/x}，和：a http://b.test{http://b.test}。}",
		"[看https://a.test](https://b.test) 看http:":            "p{a https://b.test{看https://a.test} 看http:}",
		"|a|\n|-|\n|b<br>**c<BR />d** `<br>` \\<br>|\n\n<br>": "table{tr{th none{a}}tr{td none{b\nstrong{c\nd} code{<br>} <br>}}}p{<br>}",
		"## a\n3. [x] b":                                      "h2{a}ol 3{li{☑ b}}",
		"|a|\n|-:|\n|b|c|":                                    "table{tr{th right{a}}tr{td right{b}td{c}}}",
	} {
		if got := outline(Tree(markdown)); got != want {
			t.Errorf("%q\n got %q\nwant %q", markdown, got, want)
		}
	}
}

func TestDeepNestingIsFlattenedAndKeepsItsText(t *testing.T) {
	got := outline(Tree(strings.Repeat("> ", 500) + "deep"))
	if strings.Count(got, "{") > maxDepth || !strings.Contains(got, "deep") {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsPastTheBoundsIsShownAsWritten(t *testing.T) {
	for markdown, ending := range map[string]string{
		strings.Repeat("*a* ", maxMarks/2) + "*b* [c](d)":                    "em{a} *b* [c](d)}",
		strings.Repeat("[a](", 100_000):                                      "[a]([a](}",
		strings.Repeat("|a", 102) + "\n" + strings.Repeat("|-", 102) + "\nb": "|-|-\nb}",
		strings.Repeat(">", maxNesting+2) + " deep":                          ">> deep}",
		strings.Repeat("*a*\n\n", maxMarks) + "*b*":                          "p{em{b}}",
	} {
		if got := outline(Tree(markdown)); !strings.Contains(got, ending) {
			t.Errorf("%.20q: %q is not in …%s", markdown, ending, got[max(0, len(got)-100):])
		}
	}
}

func FuzzATreeHasOnlyKnownTagsAndSafeLinks(f *testing.F) {
	for _, seed := range []string{"[a](java&#115;cript:go) <b> ![](//a)", "> - ```\n|a|\n|-|\n|b|c|", "**a *b** c* www.a.test"} {
		f.Add(seed)
	}
	tags := regexp.MustCompile(`^(|a|p|h[1-6]|em|strong|del|code|pre|ul|ol|li|blockquote|hr|table|tr|th|td)$`)
	safe := regexp.MustCompile(`(?i)^(https?://|mailto:)`)
	f.Fuzz(func(t *testing.T, markdown string) {
		var check func(nodes []Node, depth int)
		check = func(nodes []Node, depth int) {
			for _, n := range nodes {
				if !tags.MatchString(n.Tag) || n.Href != "" && !safe.MatchString(n.Href) || depth > maxDepth+1 {
					t.Fatalf("at depth %d: %+v", depth, n)
				}
				check(n.Children, depth+1)
			}
		}
		check(Tree(markdown), 0)
	})
}

func TestATextWithTooManyNodesIsOnePieceOfText(t *testing.T) {
	head := strings.Repeat("|a", 99) + "\n" + strings.Repeat("|-", 99) + "\n"
	for name, markdown := range map[string]string{
		"short rows":        head + strings.Repeat("b\n", 45_000),
		"quoted short rows": "> " + strings.ReplaceAll(head+strings.Repeat("b\n", 500), "\n", "\n> "),
		"many small tables": strings.Repeat(head+strings.Repeat("b\n", 20)+"\n", 20),
		"full rows":         head + strings.Repeat(strings.Repeat("|", 99)+"\n", 2_000),
		"list items":        strings.Repeat("- a\n", 100_000),
		"code spans":        strings.Repeat("`a` ", 100_000),
	} {
		if tree := Tree(markdown); len(tree) != 1 || len(tree[0].Children) != 1 || tree[0].Children[0].Text != markdown {
			t.Errorf("%s: it is not shown as written", name)
		}
	}
	if tree := Tree("|a|b|c|\n|-|-|-|\n" + strings.Repeat("|1|2|3|\n", 5_000)); tree[0].Tag != "table" {
		t.Error("a long, ordinary table is not a table")
	}
}

func TestSimple(t *testing.T) {
	for markdown, want := range map[string]bool{
		"> - **a**\n\n|a|b|\n|-|-|\n|1|2|": true,
		strings.Repeat(">", 1_000):         false,
		strings.Repeat("|a", 99) + "\n" + strings.Repeat("|-", 99) + strings.Repeat("\nb", 50): false,
	} {
		if Simple([]byte(markdown)) != want {
			t.Errorf("%.20q: want %t", markdown, want)
		}
	}
}
