package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (o *invocation) endpoint() (settings.Endpoint, error) {
	var p post
	o.locked(func() { p = o.t.post() })
	return endpointOf(o.settings, p)
}

func (o *invocation) set(key, value string) error {
	return settings.Set(o.rig.settingsDir, map[string]string{key: value})
}

// choose changes the session, from the next step of a turn under way.
func (o *invocation) choose(change func(*choice)) {
	o.locked(func() {
		change(&o.choice)
		o.epoch++
	})
}

func choices(values []string) (all []backend.Choice) {
	for _, value := range values {
		if c := (backend.Choice{Value: value}); !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	return all
}

func (o *invocation) chooseModel() (string, error) {
	e, err := o.endpoint()
	if err != nil {
		return "", err
	}
	key := "profiles." + e.Profile + "."
	switch o.verb {
	case "", "list", "show":
		return o.pick("Choose a model", e.Model, choices(append([]string{e.Model}, o.settings.Models(e.Profile)...)))
	case "clear":
		return "The profile now lists no further models.", o.set(key+"allowed_models", "null")
	case "add", "remove":
		if o.rest == "" {
			return o.misuse()
		}
		profile, err := profiles.Find(o.settings, e.Profile)
		models := slices.DeleteFunc(profile.AllowedModels, func(m string) bool { return m == o.rest })
		if o.verb == "add" {
			models = append(models, o.rest)
		}
		encoded, _ := json.Marshal(models) // Strings always encode.
		return "Saved.", cmp.Or(err, o.set(key+"allowed_models", string(encoded)))
	}
	if err := o.set(key+"last_model", o.args); err != nil {
		return "", err
	}
	if o.choose(func(c *choice) { c.model = o.args }); o.verb == "default" {
		o.choose(func(c *choice) { c.model = "" })
	}
	return "The model is now " + md.Code(o.args) + ".", nil
}

func (o *invocation) chooseProvider() (string, error) {
	if o.verb == "" || o.verb == "list" || o.verb == "show" {
		now, _ := o.endpoint() // None may be usable yet.
		var usable []backend.Choice
		for _, e := range o.settings.Choices() {
			if _, err := o.settings.Named(e.Profile, ""); e.Profile == now.Profile || err == nil && (e.Login == "" || e.Ready()) {
				usable = append(usable, backend.Choice{Value: e.Profile, Detail: e.Model})
			}
		}
		return o.pick("Choose a profile", now.Profile, usable)
	}
	e, err := o.settings.Named(o.args, "")
	if err == nil {
		err = o.set("active_profile", e.Profile)
	}
	if err != nil {
		return "", err
	}
	o.choose(func(c *choice) { c.profile, c.model = e.Profile, "" })
	return "The profile is now " + md.Code(e.Profile) + ", with the model " + md.Code(e.Model) + ".", nil
}

func (o *invocation) chooseEffort() (string, error) {
	switch level := strings.Replace(o.verb, "max", "xhigh", 1); {
	case level == "" || level == "show":
		e, _ := o.endpoint() // With no model, none is in use.
		return o.pick("Choose the effort", cmp.Or(e.Effort, "default"), choices(append([]string{"default"}, settings.Efforts()...)))
	case level == "default":
		o.choose(func(c *choice) { c.effort = "" })
		return "The effort is now the model's default.", o.set("effort", "null")
	case slices.Contains(settings.Efforts(), level):
		o.choose(func(c *choice) { c.effort = level })
		return "The effort is now " + level + ".", o.set("effort", level)
	}
	return "", errors.New("the effort is default, " + strings.Join(settings.Efforts(), ", "))
}

func (o *invocation) chooseTurns() (string, error) {
	steps, ok := o.count(1)
	switch {
	case o.verb == "unlimited":
		steps = -1
	case o.verb == "" || o.verb == "show":
		steps = cmp.Or(o.agent.MaxSteps, -1)
	case !ok || steps > 512:
		return o.misuse()
	}
	if o.choose(func(c *choice) { c.steps = steps }); steps < 0 {
		return "A turn may take any number of steps.", nil
	}
	return fmt.Sprintf("The most steps for a turn: %d.", steps), nil
}

func (o *invocation) chooseMode() (string, error) {
	modes := []backend.Choice{
		{Value: string(permission.Default), Detail: "reads run, and changes ask"},
		{Value: string(permission.Plan), Detail: "reads run, and changes are refused"},
		{Value: string(permission.FullAuto), Detail: "changes run without asking"},
	}
	if o.verb == "" || o.verb == "show" {
		return o.pick("Choose the mode", string(o.agent.Policy.Mode), modes)
	}
	if !slices.ContainsFunc(modes, func(c backend.Choice) bool { return c.Value == o.verb }) {
		return o.misuse()
	}
	o.setMode(permission.Mode(o.verb), nil)
	return "The mode is " + md.Code(o.verb) + " until oh ends.", nil
}

func (o *invocation) choosePlan() (string, error) {
	now := o.agent.Policy.Mode == permission.Plan
	on, ok := o.switched(now)
	if !ok {
		return o.misuse()
	}
	if on != now {
		o.setMode("", &on)
	}
	return "Plan mode is " + onOff(on) + ".", o.keepState()
}

func (o *invocation) manageGrants() (string, error) {
	all, err := o.grants()
	switch n, _ := strconv.Atoi(o.rest); {
	case err != nil:
		return "", err
	case o.verb == "revoke" && (o.rest == "all" || n > 0 && n <= len(all)):
		return "Revoked.", o.changeGrants(func(now []permission.Grant) []permission.Grant {
			return slices.DeleteFunc(now, func(g permission.Grant) bool { return n == 0 || g == all[n-1] })
		})
	case o.verb != "":
		return o.misuse()
	}
	var lines []string
	for i, g := range all {
		lines = append(lines, fmt.Sprintf("%d. %s in %s", i+1, md.Code(g.Label()), md.Code(g.Dir)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is always allowed."), nil
}

// ShowSettings returns what settings.json holds, with secrets masked.
func ShowSettings(dir string) (string, error) {
	var lines []string
	for _, top := range settings.TopKeys() {
		value, err := settings.Get(dir, top)
		if err != nil {
			return "", err
		}
		if value != "" {
			lines = append(lines, top+": "+value)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is set."), nil
}

func (o *invocation) config() (string, error) {
	switch key, value := slash.CutWord(o.rest); {
	case o.verb == "set" && value != "":
		defer o.locked(o.reconsider)
		return "Saved.", o.set(key, value)
	case (o.verb == "" || o.verb == "show") && key == "":
		text, err := ShowSettings(o.rig.settingsDir)
		return md.Block("", text), err
	case o.verb == "show" || o.verb == "get":
		text, err := settings.Get(o.rig.settingsDir, key)
		return md.Block("", cmp.Or(text, "(unset)")), err
	}
	return o.misuse()
}

func (o *invocation) chooseTheme() (string, error) {
	if o.verb == "" || o.verb == "list" || o.verb == "show" {
		return o.pick("Choose a theme", cmp.Or(o.settings.Terminal().Theme, "default"), choices(o.themes))
	}
	if !slices.Contains(o.themes, o.verb) {
		return "", errors.New("the themes are " + strings.Join(o.themes, ", "))
	}
	return "The theme is now " + o.verb + ".", o.set("theme", o.verb)
}

func (o *invocation) chooseVim() (string, error) {
	on, ok := o.switched(o.settings.Terminal().Vim)
	if !ok {
		return o.misuse()
	}
	return "Vim mode is " + onOff(on) + ".", o.set("vim_mode", strconv.FormatBool(on))
}
