package common

import (
	"cmp"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Settings is the program's configuration files.
type Settings interface {
	Load() (*settings.Settings, error)
	// Get returns a key's value with secrets masked, or "" if it is unset. An empty key asks for all.
	Get(key string) (string, error)
	// Set saves a key, and returns the answer, which says when the change applies.
	Set(key, value string) (string, error)
}

func configCommands(l lang.Lang) []Handler {
	return []Handler{slash.Handle(configure, slash.Command{
		Name: "config", Usage: "show KEY|set KEY VALUE", Description: l.T("Show or change a setting (owner)"), Who: slash.Admin, Private: true,
	})}
}

func configure(r Request) (string, error) {
	switch key, value := slash.CutWord(r.Rest); {
	case r.Verb == "set" && value != "":
		return r.Settings.Set(key, value)
	case r.Verb == "" || r.Verb == "show" || r.Verb == "get":
		text, err := r.Settings.Get(key)
		return md.Block("", cmp.Or(text, "null")), err
	}
	return "", r.Misuse()
}
