package session

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// extraForm gives one of the common commands arguments that only oh takes.
type extraForm struct {
	// usage replaces the command's. run serves the arguments that start with one of the verbs.
	usage string
	verbs []string
	run   slash.Func[*invocation]
}

func extraForms() map[string]extraForm {
	return map[string]extraForm{
		"model":   {"[NAME|default|add NAME|remove NAME|clear]", []string{"add", "remove", "clear"}, editModelList},
		"context": {"[prompt]", []string{"prompt"}, func(o *invocation) (string, error) { return md.Block("", o.agent.System), nil }},
		"tasks":   {"[run COMMAND|output ID|stop ID|update ID NOTE]", []string{"run", "update"}, editTasks},
		"config":  {usage: "[show [KEY]|set KEY VALUE]"},
	}
}

func (f extraForm) addTo(h handler) handler {
	usual := h.Run
	h.Usage, h.Run = f.usage, func(o *invocation) (string, error) {
		if slices.Contains(f.verbs, o.Verb) {
			return f.run(o)
		}
		return usual(o)
	}
	return h
}

// editModelList changes the models that /model offers for the profile in use.
func editModelList(o *invocation) (string, error) {
	e, err := models{o}.Endpoint()
	key := "profiles." + e.Profile + ".allowed_models"
	switch {
	case err != nil:
		return "", err
	case o.Verb == "clear":
		return "The profile now lists no further models.", o.set(key, "null")
	case o.Rest == "":
		return "", o.Misuse()
	}
	profile, err := profiles.Find(o.settings, e.Profile)
	names := slices.DeleteFunc(profile.AllowedModels, func(m string) bool { return m == o.Rest })
	if o.Verb == "add" {
		names = append(names, o.Rest)
	}
	encoded, _ := json.Marshal(names) // Strings always encode.
	return "Saved.", cmp.Or(err, o.set(key, string(encoded)))
}

func editTasks(o *invocation) (string, error) {
	if o.Verb == "run" {
		return "", conversation{o}.Queue(common.ToolCall("task_create", struct {
			Command     string `json:"command"`
			Description string `json:"description"`
		}{o.Rest, o.Rest}))
	}
	id, note := slash.CutWord(o.Rest)
	task, err := common.FindTask(taskRequest(o), id)
	if err != nil {
		return "", err
	}
	task.Note = clip.Line(note, 300)
	return common.DescribeTask(task), o.taskManager().Update(o.ctx, task)
}
