package console

import (
	"cmp"
	"database/sql"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

type deliveryList struct {
	Deliveries []delivery `json:"deliveries"`
}

type delivery struct {
	ID       int64               `json:"id"`
	To       channels.Address    `json:"to"`
	State    store.DeliveryState `json:"state"`
	Text     string              `json:"text"`
	File     string              `json:"file,omitempty"`
	Error    string              `json:"error"`
	Failures int                 `json:"failures"`
	CanRetry bool                `json:"can_retry"`
	At       time.Time           `json:"at"`
}

// canRetry is false for a message that has been erased.
func canRetry(d store.Delivery) bool {
	return d.State == store.Undeliverable && (d.Message.Text != "" || d.Message.FileName() != "" || d.Message.Deletes != "")
}

func (v *apiCall) deliveries() (deliveryList, error) {
	list := deliveryList{[]delivery{}}
	troubled, err := v.tx.TroubledDeliveries(maxListed)
	for _, d := range troubled {
		shown := delivery{
			ID: d.ID, To: d.Message.To, State: d.State, Text: v.show(d.Message.Text, maxToolBytes),
			Error: d.LastError, Failures: d.Failures, CanRetry: canRetry(d), At: moment(d.CreatedAt), File: d.Message.FileName(),
		}
		list.Deliveries = append(list.Deliveries, shown)
	}
	list.Deliveries = list.Deliveries[:fitting(list.Deliveries)]
	return list, err
}

func (v *apiCall) redeliver() (done, error) {
	d, err := v.tx.FailedDelivery(v.id())
	if d == nil {
		return done{}, cmp.Or(err, missing("failed delivery"))
	}
	if !canRetry(*d) {
		return done{}, people.Refusal(v.T("Its content is no longer kept. Ask for it again in the chat."))
	}
	return done{v.T("Sending it again.")}, v.tx.Redeliver(d)
}

func (v *apiCall) dismiss() (done, error) {
	dismissed, err := v.Outbox.GiveUp(v.tx, v.id())
	if errors.Is(err, sql.ErrNoRows) || err == nil && !dismissed {
		err = missing("unsent delivery")
	}
	return done{v.T("Dismissed.")}, err
}
