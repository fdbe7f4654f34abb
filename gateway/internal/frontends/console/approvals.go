package console

import (
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

type approvalList struct {
	Approvals []request `json:"approvals"`
}

// request is an open approval. The chat's route for clicks takes its buttons.
type request struct {
	ID           string              `json:"id"`
	Conversation int64               `json:"conversation"`
	Person       string              `json:"person"`
	At           time.Time           `json:"at"`
	Question     bool                `json:"question"`
	Text         string              `json:"text"`
	Tree         []chatmd.Node       `json:"tree"`
	Buttons      [][]channels.Button `json:"buttons"`
	// Picture is a JPEG.
	Picture []byte `json:"picture,omitempty"`
}

func (v *apiCall) approvals() (approvalList, error) {
	list := approvalList{[]request{}}
	open, err := v.tx.ApprovalsFor(v.owner)
	names, namesErr := v.names()
	for _, a := range open[:min(len(open), maxListed)] {
		text, buttons, err := v.Approvals.Show(v.tx, a, v.owner)
		if err != nil {
			return list, err
		}
		list.Approvals = append(list.Approvals, request{
			ID: a.Token, Conversation: a.Conversation, Person: names[a.Requester], At: moment(a.CreatedAt), Question: a.Request.Question != nil,
			Text: text, Tree: chatmd.Tree(text), Buttons: append([][]channels.Button{}, buttons...), Picture: a.Request.Picture,
		})
	}
	return list, errors.Join(err, namesErr)
}
