package learning

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

//go:embed proposal.md
var instructions string

const (
	maxRecordBytes = 24_000
	// maxKnown is how many skills the model is shown, each up to maxKnownBytes.
	maxKnown, maxKnownBytes = 4, 6_000
	// These are in characters, and leave room past what the model is told.
	maxText, maxDescription = 3_000, 300
)

// known is a skill that the model is shown, and so may mend.
type known struct {
	skills.Skill
	// taught is the latest version that its user has kept, if any.
	taught skills.Learned
}

func (k known) isLearned() bool { return k.taught.Text != "" && !k.taught.Amends }

// knownSkills returns the skills that the work used, and then the person's own that are about the same.
func (r *review) knownSkills() (all []known) {
	var names, said []string
	for _, e := range r.entries {
		if command, _, _ := strings.Cut(e.Text, "\n"); e.Expanded {
			command, _, _ = strings.Cut(command, " ")
			names = append(names, command)
		} else if isOwnWords(e) {
			said = append(said, e.Text)
		}
		for _, call := range e.Calls {
			var args struct{ Name string }
			if call.Name == "skill" && json.Unmarshal([]byte(call.Args), &args) == nil {
				names = append(names, args.Name)
			}
		}
	}
	var personal []*skills.Skill
	for i := range r.skills {
		if r.skills[i].Personal {
			personal = append(personal, &r.skills[i])
		}
	}
	for _, match := range skills.Rank(personal, strings.Join(said, "\n")) {
		names = append(names, match.Name)
	}
	for _, name := range names {
		s, found := skills.Find(r.skills, name, func(s skills.Skill) (string, string) { return s.Name, s.Alias })
		if found && len(all) < maxKnown && !slices.ContainsFunc(all, func(k known) bool { return k.Name == s.Name }) {
			all = append(all, known{s, r.all.versions(r.Persona, s.Name).latest().Skill})
		}
	}
	return all
}

// request leaves out the text of installed skills, which is in the record as far as the work loaded it.
func (r *review) request(shown []known, mask func(string) string) model.Request {
	var text strings.Builder
	for _, k := range shown {
		if k.isLearned() {
			fmt.Fprintf(&text, "<skill name=%q kind=\"learned\">\n%s\n\n%s\n</skill>\n", k.Name, k.Description, k.taught.Text)
		} else {
			fmt.Fprintf(&text, "<skill name=%q kind=\"installed\">\n%s\n\nEarlier corrections:\n%s\n</skill>\n", k.Name, k.Description, cmp.Or(k.taught.Text, "None."))
		}
	}
	var lines []string
	add := func(who, what string, bytes int) { lines = append(lines, who+": "+clip.Head(mask(what), bytes)) }
	tools := map[string]string{}
	for _, e := range r.entries {
		switch {
		case e.Expanded:
			add("The user's command", e.Text, maxKnownBytes)
		case isOwnWords(e):
			add("User", e.Text, 4_000)
		case e.Kind == harness.AssistantEntry && e.Text != "":
			add("Assistant", e.Text, 1_000)
		case e.Kind == harness.ResultEntry && tools[e.CallID] == "skill":
			add("Result", e.Text, maxKnownBytes)
		case e.Kind == harness.ResultEntry:
			add("Result, "+string(e.Outcome), e.Text, 300)
		}
		for _, call := range e.Calls {
			tools[call.ID] = call.Name
			add("Call of "+call.Name, call.Args, 600)
		}
	}
	if r.reaction != "" {
		add("The user's next message", r.reaction, 1_000)
	}
	record := strings.Join(lines, "\n")
	if len(record) > maxRecordBytes {
		record = clip.Head(record, maxRecordBytes/3) + "\n[…]\n" + clip.Tail(record, maxRecordBytes*2/3)
	}
	fmt.Fprintf(&text, "<record>\n%s\n</record>", record)
	return model.Request{System: instructions, Messages: []model.Message{{Role: model.User, Text: text.String()}}}
}

// parseProposal returns the zero value if the model proposes nothing, or its answer is malformed.
func parseProposal(reply model.Response, shown []known, all []skills.Skill, mask func(string) string) (none skills.Learned, _ error) {
	var p skills.Learned
	from, to := strings.Index(reply.Text, "{"), strings.LastIndex(reply.Text, "}")
	if reply.Cut || from < 0 || to < from || json.Unmarshal([]byte(reply.Text[from:to+1]), &p) != nil {
		return none, errors.New("the model's proposal is not JSON")
	}
	p = skills.Learned{Name: strings.TrimSpace(p.Name), Description: clip.Line(p.Description, maxDescription), Text: strings.TrimSpace(strings.ReplaceAll(p.Text, "\r\n", "\n"))}
	if p.Name == "" {
		return none, nil
	}
	mended, mends := skills.Find(shown, p.Name, func(k known) (string, string) { return k.Name, k.Alias })
	if mends {
		if p.Name, p.Amends = mended.Name, !mended.isLearned(); p.Amends || p.Description == "" {
			p.Description = clip.Line(mended.Description, maxDescription)
		}
	}
	_, taken := skills.Find(all, p.Name, func(s skills.Skill) (string, string) { return s.Name, s.Alias })
	switch whole := p.Name + "\n" + p.Description + "\n" + p.Text; {
	case !mends && (taken || !skills.IsName(p.Name)):
		return none, errors.New("the model's proposal has a name that is taken or is not valid")
	case p.Text == "" || p.Description == "" || utf8.RuneCountInString(p.Text) > maxText:
		return none, errors.New("the model's proposal is empty or too long")
	case mask(whole) != whole || strings.Contains(whole, redact.Mask):
		return none, errors.New("the model's proposal holds a secret")
	case hasHiddenText(whole):
		return none, errors.New("the model's proposal has characters that the user would not see")
	case mends && p.Text == mended.taught.Text:
		return none, nil
	}
	return p, nil
}

// hasHiddenText allows the joiners that emoji and Persian are written with.
func hasHiddenText(text string) bool {
	text = strings.NewReplacer("\u200c", "", "\u200d", "").Replace(text)
	return md.Visible(text) != text || clip.Valid(text) != text
}
