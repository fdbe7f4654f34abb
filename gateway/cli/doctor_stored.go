package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// listedDeliveries bounds how many stuck messages doctor names.
const listedDeliveries = 5

// checkStored reports on the owner and the outbox. A database that cannot be read has a finding of its own.
func (e *examination) checkStored(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	var owner *store.Person
	var accounts []store.Account
	var troubled []store.Delivery
	_ = store.Peek(ctx, e.database(e.config.DatabaseURL, e.workspace.DatabasePath()), func(tx *store.Tx) (err error) {
		if owner, err = tx.Owner(); owner != nil {
			accounts, err = tx.Accounts(owner.ID)
		}
		if err == nil {
			troubled, err = tx.TroubledDeliveries(listedDeliveries)
		}
		return err
	})
	e.checkOwner(owner != nil, accounts)
	e.checkDeliveries(troubled)
}

func (e *examination) checkOwner(exists bool, accounts []store.Account) {
	var known []string
	for _, a := range accounts {
		known = append(known, a.ID)
	}
	switch inferred := e.config.InferredOwner(); {
	case len(e.config.Owner) > 0:
		e.ok("owner", "%s", strings.Join(e.config.Owner, ", "))
	case len(known) > 0:
		e.ok("owner", "%s; only `ohmo config set owner` changes that", strings.Join(known, ", "))
	case len(e.config.EnabledChannels) == 0:
		e.ok("owner", "you, in the console and the terminal")
	case inferred != "" && !exists:
		e.ok("owner", "%s, the first id in allow_from", inferred)
	case e.gateway.OwnerCode != "":
		e.problem("owner", "there is none yet; send the code %s to your bot", e.gateway.OwnerCode)
	default:
		e.note("owner", "none is configured; the gateway prints a one-time code as it starts")
	}
}

func (e *examination) checkDeliveries(troubled []store.Delivery) {
	for _, d := range troubled {
		what := "a message"
		if name := d.Message.FileName(); name != "" {
			what = "the file " + md.Visible(name)
		}
		to := d.Message.To
		what += " to " + to.Channel + ":" + cmp.Or(to.Chat, to.User) + ", from " + time.UnixMilli(d.CreatedAt).In(e.config.Location).Format("2006-01-02 15:04")
		if d.State == store.Pending {
			e.problem("deliveries", "%s, is stuck: %s\nohmo keeps trying. The console's Deliveries page can dismiss it.", what, md.Visible(d.LastError))
		} else {
			e.note("deliveries", what+", was given up: "+md.Visible(d.LastError)+"; see the console's Deliveries page")
		}
	}
}
