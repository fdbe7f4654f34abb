package router

import (
	"cmp"
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/slash"
	"github.com/ohmo-dev/ohmo/internal/version"
)

func (v *visit) permissions(mode string) error {
	return v.inConversation(func(c *store.Conversation) error {
		if slash.OnlyLooks(mode) {
			return v.reply(v.describeMode(c))
		}
		if err := v.Workspace.Set(map[string]string{"permission_mode": mode}); err != nil {
			return v.reply(md.Lines(err.Error()))
		}
		c.Plan = nil
		return errors.Join(v.Turns.Restart(v.tx, c), v.reply(v.describeMode(c)))
	})
}

// configure serves /config, for gateway.json and settings.json alike.
func (v *visit) configure(args string) error {
	order, rest := cutWord(args)
	key, value := cutWord(rest)
	if key == "" || order != "show" && order != "set" || order == "set" && value == "" {
		return v.reply(v.T("In a private chat, type `/config show KEY` or `/config set KEY VALUE`."))
	}
	dir, err := settings.Dir()
	get, set, note := v.Workspace.Get, v.Workspace.Set, v.T("Saved. /restart applies it.")
	if _, err := get(key); errors.As(err, new(jsonfile.UnknownKeyError)) {
		get = func(key string) (string, error) { return settings.Get(dir, key) }
		set, note = func(values map[string]string) error { return settings.Set(dir, values) }, v.T("Noted.")
	}
	if err == nil && order == "set" {
		err = set(map[string]string{key: value})
	} else if err == nil {
		value, err = get(key)
		note = md.Block("", cmp.Or(value, "null"))
	}
	if err != nil {
		note = md.Lines(err.Error())
	}
	return v.reply(note)
}

func (v *visit) restart(string) error {
	if v.Restart == nil {
		return v.reply(v.T("This gateway cannot restart itself."))
	}
	begin, err := v.Restart()
	if err != nil {
		return v.reply(v.T("I keep running, because a new gateway could not start: %s", md.Lines(err.Error())))
	}
	v.tx.AfterCommit(begin)
	return v.reply(v.T("Restarting. Whatever is under way will go on."))
}

func (v *visit) showVersion(string) error { return v.reply("ohmo " + version.Number) }

func (v *visit) goOn(string) error {
	v.message.Text = "Go on."
	return v.inConversation(v.converse)
}
