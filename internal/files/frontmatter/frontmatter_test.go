package frontmatter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
)

func TestFrontMatterIsTheSameHoweverItIsTyped(t *testing.T) {
	for _, text := range []string{
		"---\npermissionMode: plan\ntools: bash, grep\nquiet: true\n---\nBody",
		"\n--- \nPermission-Mode: Plan.\nTOOLS:\n  - bash\n  - grep\nquiet: \"YES\"\nquiet: YES\n...\n\nBody\n",
		"---\npermission_mode：ｐｌａｎ\ntools： bash，grep\nquiet:true\n---\nBody",
		"---\npermissionMode:\u00a0“plan”\ntools: [“bash”、“grep”]\nquiet: ‘on’\n---\nBody",
		"```markdown\n---\npermissionMode: plan\ntools: bash grep\nquiet: 1\n---\nBody\n```\n",
	} {
		d, err := frontmatter.Parse(text)
		quiet, flagErr := d.Flag("quiet", false)
		if got := fmt.Sprintf("%s %q %t %s", d.Keyword("permissionmode"), d.List("tools"), quiet, d.Body); got != `plan ["bash" "grep"] true Body` || err != nil || flagErr != nil {
			t.Errorf("%q: got %s, %v, %v", text, got, err, flagErr)
		}
	}
}

func TestFrontMatterThatCouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"---\nmaxTurns: 1\nmax_turns: 2\n---":                    `line 3: "max_turns" appears twice`,
		"---\ntools: [a]\ntools: [b]\n---":                       "appears twice",
		"—\ntools: grep\n—\nBody":                                "three plain hyphens",
		"```yaml\n---\ntools: grep\n---\n```\nBody":              "no ``` before it",
		"---\njust words\n---":                                   "not lines of",
		"---\na: " + strings.Repeat("[", 60_000) + "\n---":       "not lines of",
		"---\n" + strings.Repeat("a: b\n", 20_000) + "---\nBody": "over 64 KB",
	} {
		if _, err := frontmatter.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %.200v, want %s", text, err, want)
		}
	}
}

func FuzzTheBodyIsNeverTakenForFrontMatter(f *testing.F) {
	f.Add("name: a: b\ntools: [a, b(c, d)]", "One.\n---\ntools: bash\n---")
	f.Add("a: &x 1\ntools：*x", "```\ncode\n```")
	f.Fuzz(func(t *testing.T, head, body string) {
		head = "---\n" + head + "\n---\n"
		alone, err := frontmatter.Parse(head)
		if err != nil || alone.Body != "" {
			return
		}
		d, err := frontmatter.Parse(head + body)
		if err != nil || d.Body != strings.TrimSpace(body) || d.Text("name") != alone.Text("name") || !slices.Equal(d.List("tools"), alone.List("tools")) {
			t.Fatalf("got %+v, %v", d, err)
		}
	})
}

func TestProseIsTextWhateverItHolds(t *testing.T) {
	for written, want := range map[string]string{
		"Use when: it's late":    "Use when: it's late",
		"[file] [line]":          "[file] [line]",
		"null":                   "",
		"[a, b]":                 "[a, b]",
		`"Deploy" the app`:       `"Deploy" the app`,
		"Fixes issue #12":        "Fixes issue #12",
		"Deploys # a comment":    "Deploys",
		"One: a\n  and two: b":   "One: a and two: b",
		`"a: \"b\"" # a comment`: `a: "b"`,
		"'it''s'":                "it's",
		"\"One\n  and two\"":     "One and two",
		">\n  One: a\n  and two": "One: a and two",
		"“Deploys”":              "Deploys",
	} {
		d, err := frontmatter.Parse("---\ndescription: " + written + "\ntools: grep\n---\n")
		if got := d.Text("description"); got != want || !d.Has("tools") || err != nil {
			t.Errorf("%q: got %q, %v", written, got, err)
		}
	}
}

func TestExamplesAtTheMarginArePartOfTheDescription(t *testing.T) {
	const example = "<example>\nContext: A list is long\nuser: \"Sort it\"\ntools: all\n# A heading\n</example>"
	for _, written := range []string{
		"Sorts. Examples:\n\n" + example + "\n\n" + example + "\n",
		"Sorts: " + example + "\nAnd another.\nExamples:\n" + example,
		"|\n  Sorts.\n" + example,
	} {
		d, err := frontmatter.Parse("---\nname: sorter\ndescription: " + written + "\ntools: grep\nmodel: inherit\n---\nBody")
		if got := d.Text("description"); err != nil || !strings.Contains(got, `user: "Sort it"`) || !strings.HasSuffix(got, "</example>") || d.Text("tools") != "grep" {
			t.Errorf("%q: got %q with tools %q, %v", written, got, d.Text("tools"), err)
		}
	}
	// A limit on tools must never vanish into a description.
	for _, head := range []string{"Sorts.\n<example>\ntools: grep", "Sorts.\ntools: grep\n" + example} {
		if d, err := frontmatter.Parse("---\ndescription: " + head + "\n---\nBody"); err == nil && !d.Has("tools") {
			t.Errorf("%q lost its tools", head)
		}
	}
}
