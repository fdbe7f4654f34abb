package commands

import (
	"cmp"
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/version"
)

func (o *Request) permissions(mode string) error {
	return o.InConversation(func(c *store.Conversation) error {
		if slash.OnlyLooks(mode) {
			return o.Reply(o.describeMode(c))
		}
		if err := o.Workspace.Set(map[string]string{"permission_mode": mode}); err != nil {
			return o.Reply(md.Lines(err.Error()))
		}
		c.Plan = nil
		return errors.Join(o.Turns.Restart(o.tx, c), o.Reply(o.describeMode(c)))
	})
}

// configure serves /config, for gateway.json and settings.json alike.
func (o *Request) configure(args string) error {
	order, rest := slash.CutWord(args)
	key, value := slash.CutWord(rest)
	if key == "" || order != "show" && order != "set" || order == "set" && value == "" {
		return o.Reply(o.T("In a private chat, type `/config show KEY` or `/config set KEY VALUE`."))
	}
	saved, err := settings.StoreFor(o.Workspace.Dir)
	get, set, note := o.Workspace.Get, o.Workspace.Set, o.T("Saved. /restart applies it.")
	if _, err := get(key); errors.As(err, new(jsonfile.UnknownKeyError)) {
		get, set, note = saved.Get, saved.Set, o.T("Noted.")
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
	return o.Reply(note)
}

func (o *Request) restart(string) error {
	if o.Restart == nil {
		return o.Reply(o.T("This gateway cannot restart itself."))
	}
	begin, err := o.Restart()
	if err != nil {
		return o.Reply(o.T("I keep running, because a new gateway could not start: %s", md.Lines(err.Error())))
	}
	o.tx.AfterCommit(begin)
	return o.Reply(o.T("Restarting. Whatever is under way will go on."))
}

func (o *Request) showVersion(string) error { return o.Reply("ohmo " + version.Number) }

func (o *Request) goOn(string) error {
	o.message.Text = "Go on."
	return o.InConversation(o.Converse)
}
