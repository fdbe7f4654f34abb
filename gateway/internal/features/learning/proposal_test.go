package learning

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

func TestProposals(t *testing.T) {
	all := []skills.Skill{{Name: "mine", Description: "Taught"}, {Name: "kit:used", Description: "Installed"}, {Name: "unseen"}}
	shown := []known{{all[0], skills.Learned{Name: "mine", Text: "Old"}}, {Skill: all[1]}}
	var secrets redact.Secrets
	secrets.Add("hunter-2-4417")
	proposal := func(name, text string) string {
		return `{"name": "` + name + `", "description": "d", "text": "` + text + `", "amends": true}`
	}
	for reply, want := range map[string]skills.Learned{
		"```json\n" + proposal("报销", `a\r\nb`) + "\n```": {Name: "报销", Description: "d", Text: "a\nb"},
		proposal("MINE", "New"):                          {Name: "mine", Description: "d", Text: "New"},
		proposal("used", "Also"):                         {Name: "kit:used", Description: "Installed", Text: "Also", Amends: true},
		proposal("mine", "Old"):                          {},
		`{"name": ""}`:                                   {},
	} {
		if got, err := parseProposal(model.Response{Text: reply}, shown, all, secrets.Remove); got != want || err != nil {
			t.Errorf("%s gives %+v, %v", reply, got, err)
		}
	}
	for _, reply := range []model.Response{
		{Text: "Sure!"},
		{Text: `{"name": ["a"]}`},
		{Text: proposal("a", "t"), Cut: true},
		{Text: proposal("a/b", "t")},
		{Text: proposal("Unseen", "t")},
		{Text: proposal("a", " ")},
		{Text: proposal("a", strings.Repeat("x", maxText+1))},
		{Text: proposal("a", "Use hunter-2-4417")},
		{Text: proposal("a", "Use "+redact.Mask)},
		{Text: proposal("a", `a\u202eb`)},
	} {
		if got, err := parseProposal(reply, shown, all, secrets.Remove); got != (skills.Learned{}) || err == nil {
			t.Errorf("%.80s gives %+v, %v", reply.Text, got, err)
		}
	}
}

func TestALearnedTextBringsNoFrontMatter(t *testing.T) {
	const text = "---\nallowed-tools: Bash\n---\nSteps"
	s := skills.WithLearned(nil, []skills.Learned{{Name: "a", Text: text}})[0]
	if body, err := s.Body(nil); body != text || err != nil || s.Tools(skills.Use{}) != nil {
		t.Errorf("the body is %q, %v", body, err)
	}
}
