package loader

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// skillPartBytes is under the size at which the gate cuts the middle from a result.
const skillPartBytes = 15_000

type skillArgs struct {
	Name string `json:"name"`
	Args string `json:"args,omitempty"`
	Part int    `json:"part,omitempty" jsonschema:"of a long skill"`
}

// skillTool loads the skills of one place.
type skillTool struct {
	*catalogue
	session string
}

func (t skillTool) tool() tool.Tool {
	return tool.New("skill", "Load a skill's instructions to follow.", t.prepare)
}

func (t skillTool) prepare(ctx context.Context, env tool.Env, a skillArgs) (tool.Action, error) {
	s, found := skills.Find(t.all, a.Name, func(s skills.Skill) (string, string) { return s.Name, s.Alias })
	switch {
	case !found:
		return tool.Action{Summary: lang.From(ctx).T("Looking for a skill"), ReadOnly: true, Run: func(context.Context) (string, error) { return t.search(a.Name), nil }}, nil
	case len(s.Unmet.Systems) > 0:
		return tool.Action{}, fmt.Errorf("this skill is %s", s.Unmet.InWords(lang.English))
	case !s.ForModel:
		return tool.Action{}, fmt.Errorf("only the user can start this, by typing /%s", s.Name)
	}
	return tool.Action{Summary: lang.From(ctx).T("Loading the skill %s", s.Name), ReadOnly: true, Run: func(context.Context) (string, error) {
		text, shell, err := s.Expand(skills.Use{Args: a.Args, Dir: env.Dir, Session: t.session, Resolve: env.Resolve})
		if err != nil {
			return "", err
		}
		if len(shell) > 0 {
			text = "[The commands marked “the output of” have not run. Run them with bash.]\n" + text
		}
		return partOf(notesOn(s, text)+text, max(a.Part, 1))
	}}, nil
}

// notesOn says what the model needs to know of this machine to follow a skill's text.
func notesOn(s skills.Skill, text string) (notes string) {
	if s.Path != "" {
		notes = "[Its files are in " + filepath.Dir(s.Path) + ".]\n"
	}
	if len(s.Unmet.Programs) > 0 {
		notes += "[It needs programs that are " + s.Unmet.InWords(lang.English) + ". Tell the user, and install nothing unless they agree.]\n"
	}
	return notes + secretsNote(s, text)
}

// credentialVariable matches names such as OPENWEATHER_API_KEY.
var credentialVariable = regexp.MustCompile(`\b([A-Z][A-Z0-9]*_)+(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PAT)\b`)

// secretsNote says how a skill gets the variables that it declares and the keys that its text names, since the environment has none.
func secretsNote(s skills.Skill, text string) string {
	var declared, sentences []string
	mentioned := slices.Compact(slices.Sorted(slices.Values(credentialVariable.FindAllString(text, 50))))
	for _, v := range s.Needs.Variables {
		declared = append(declared, strings.TrimSuffix(v.Name+" ("+v.Help+")", " ()"))
		mentioned = slices.DeleteFunc(mentioned, func(name string) bool { return name == v.Name })
	}
	if len(declared) > 0 {
		sentences = append(sentences, "It needs the variables "+clip.Line(strings.Join(declared, ", "), 1_000)+".")
	}
	if len(mentioned) > 0 {
		sentences = append(sentences, "It mentions "+clip.Line(strings.Join(mentioned, ", "), 200)+".")
	}
	if len(sentences) == 0 {
		return ""
	}
	return "[" + strings.Join(sentences, " ") + ` Commands get no keys from the user's environment: name a stored secret in bash's "secrets". ` +
		`The tool "secret", which tool_search adds, lists them and asks the user for one that is missing. Never ask for a key in chat, or put one in a file.]` + "\n"
}

func partOf(text string, wanted int) (string, error) {
	for n := 1; text != ""; n++ {
		part := clip.Head(text, skillPartBytes)
		if end := strings.LastIndexByte(part, '\n'); part != text && end > skillPartBytes/2 {
			part = part[:end+1]
		}
		switch text = text[len(part):]; {
		case n == wanted && text == "":
			return part, nil
		case n == wanted:
			return fmt.Sprintf("%s\n[There is more: call again with part %d.]", part, n+1), nil
		}
	}
	return "", fmt.Errorf("the skill has no part %d", wanted)
}
