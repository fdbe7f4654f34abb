package common

import (
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Place is the folder that the conversation works in, and its permission mode.
type Place interface {
	Dir() string
	// Resolve returns a full path, or refuses one that the user's rules close.
	Resolve(path string) (string, error)
	// SetDir takes "" for the usual folder. It refuses during a turn.
	SetDir(dir string) error
	Mode() (permission.Mode, error)
	// SetMode and SetPlan apply from the next call of a turn under way. SetMode may say how long the mode lasts.
	SetMode(permission.Mode) (note string, err error)
	SetPlan(on bool) error
}

func placeCommands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(changeDir, slash.Command{Name: "cd", Usage: "[FOLDER]", Description: l.T("Show or change the working folder")}),
		slash.Handle(plan, slash.Command{Name: "plan", Usage: "[on|off]", Description: l.T("Turn plan mode on or off: I read and propose, and change nothing")}),
		slash.Handle(chooseMode, slash.Command{
			Name: "permissions", Usage: "[default|plan|full_auto]", Description: l.T("Show or set the permission mode"), Who: slash.Admin, Viewers: new(slash.Anyone),
		}),
	}
}

func changeDir(r Request) (string, error) {
	switch r.Args {
	case "":
		return r.T("Folder: %s", md.Code(r.Place.Dir())), nil
	case "-":
		return r.T("I am back in the usual folder."), r.Place.SetDir("")
	}
	dir, err := r.Place.Resolve(strings.Trim(r.Args, `"'`))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", slash.Refusal(r.T("%s is not a folder.", md.Code(dir)))
	}
	return r.T("Folder: %s", md.Code(dir)), r.Place.SetDir(dir)
}

func describeMode(r Request) string {
	mode, err := r.Place.Mode()
	if err != nil {
		return err.Error()
	}
	return r.T("Permission mode: %s", md.Code(string(mode)))
}

// plan takes a bare /plan for "on", so that typing it twice does not allow changes again.
func plan(r Request) (string, error) {
	var err error
	switch mode, _ := r.Place.Mode(); r.Verb { // describeMode reports the error.
	case "", "on", "off":
		err = r.Place.SetPlan(r.Verb != "off")
	case "toggle":
		err = r.Place.SetPlan(mode != permission.Plan)
	case "show":
	default:
		err = r.Misuse()
	}
	return describeMode(r), err
}

// Modes are the choices of /permissions.
func Modes() []slash.Choice {
	return []slash.Choice{
		{Value: string(permission.Default), Detail: "reads run, and changes ask"},
		{Value: string(permission.Plan), Detail: "reads run, and changes are refused"},
		{Value: string(permission.FullAuto), Detail: "changes run without asking"},
	}
}

func chooseMode(r Request) (string, error) {
	if slash.OnlyShows(r.Args) {
		mode, _ := r.Place.Mode() // describeMode reports the error.
		return offer(r, describeMode(r), "Choose the mode", string(mode), Modes())
	}
	mode := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(r.Args))
	if !slices.ContainsFunc(Modes(), func(c slash.Choice) bool { return c.Value == mode }) {
		return "", r.Misuse()
	}
	note, err := r.Place.SetMode(permission.Mode(mode))
	return strings.TrimSpace(describeMode(r) + "\n" + note), err
}
