package commands

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

func (o *Request) approve(args string) error {
	ruling, id := store.AllowedOnce, ""
	for word := range strings.FieldsSeq(strings.ToLower(args)) {
		switch r := store.Ruling(word); {
		case r == store.AllowedOnce || r == store.AllowedForTask || r == store.AllowedAlways:
			ruling = r
		case id == "":
			id = word
		default:
			return o.Reply(o.T("Type `/approve`, then the request's id if several are open, then `task` or `always` if you mean that."))
		}
	}
	return o.decide(id, ruling)
}

func (o *Request) deny(args string) error { return o.decide(strings.ToLower(args), store.Denied) }

func (o *Request) decide(id string, ruling store.Ruling) error {
	reply, err := o.Approvals.Typed(o.tx, o.sender, o.message, id, ruling)
	if err != nil || reply == "" {
		return err
	}
	return o.Reply(reply)
}
