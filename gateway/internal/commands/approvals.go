package commands

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func approvalCommands(approvals *approval.Service) Group {
	approve := func(r *Request) (string, error) {
		ruling, id := store.AllowedOnce, ""
		for word := range strings.FieldsSeq(strings.ToLower(r.Args)) {
			switch scope := store.Ruling(word); {
			case scope == store.AllowedOnce || scope == store.AllowedForTask || scope == store.AllowedAlways:
				ruling = scope
			case id == "":
				id = word
			default:
				return r.T("Type `/approve`, then the request's id if several are open, then `task` or `always` if you mean that."), nil
			}
		}
		return approvals.Typed(r.Tx, r.Sender, r.Message, id, ruling)
	}
	deny := func(r *Request) (string, error) {
		return approvals.Typed(r.Tx, r.Sender, r.Message, strings.ToLower(r.Args), store.Denied)
	}
	return func(l lang.Lang) []Handler {
		return []Handler{
			slash.Handle(approve, slash.Command{Name: "approve", Usage: "[id] [task|always]", Description: l.T("Allow a waiting request")}),
			slash.Handle(deny, slash.Command{Name: "deny", Usage: "[id]", Description: l.T("Deny a waiting request")}),
		}
	}
}
