package commands

import (
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func restartCommands(prepare func() (begin func(), err error)) Group {
	restart := func(r *Request) (string, error) {
		if prepare == nil {
			return r.T("This gateway cannot restart itself."), nil
		}
		begin, err := prepare()
		if err != nil {
			return "", slash.Refusal(r.T("I keep running, because a new gateway could not start: %s", md.Lines(err.Error())))
		}
		r.Tx.AfterCommit(begin)
		return r.T("Restarting. Whatever is under way will go on."), nil
	}
	return func(l lang.Lang) []Handler {
		return []Handler{slash.Handle(restart, slash.Command{Name: "restart", Description: l.T("Restart the gateway (owner)"), Who: slash.Owner})}
	}
}
