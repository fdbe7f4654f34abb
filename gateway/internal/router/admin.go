package router

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// adminRefusal returns why a command that changes the set-up may not be used here, if so.
func (v *visit) adminRefusal(name string) string {
	switch {
	case !v.sender.Owner:
		return v.T("Only the owner can do that.")
	case v.message.In == people.Local || slices.Contains(v.Config.RemoteAdmin, name):
		return ""
	}
	return v.T("Do that on the machine. To allow it from here, turn on `allow_remote_admin_commands` in gateway.json, and add %s to `allowed_remote_admin_commands`.", md.Code(name))
}

func (v *visit) permissions(mode string) error {
	return v.inConversation(func(c *store.Conversation) error {
		if mode == "" || mode == "show" {
			return v.reply(v.describeMode(c))
		}
		if refusal := v.adminRefusal("permissions"); refusal != "" {
			return v.reply(refusal)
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
	if refusal := v.adminRefusal("config"); refusal != "" {
		return v.reply(refusal)
	}
	order, rest := cutWord(args)
	key, value := cutWord(rest)
	if key == "" || order != "show" && order != "set" || order == "set" && value == "" || v.message.Group {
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
	if !v.sender.Owner {
		return v.reply(v.T("Only the owner can do that."))
	}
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
