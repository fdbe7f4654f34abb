package console

import (
	"cmp"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/inquiries"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

func (v *apiCall) tell(in chatapi.Inquiry) (done, error) {
	return done{"It is on its way."}, v.Inquiries.Tell(v.tx, v.owner, in)
}

func (v *apiCall) ask(in chatapi.Inquiry) (chatapi.Question, error) {
	return v.Inquiries.Ask(v.tx, v.owner, in)
}

func (v *apiCall) question() (*chatapi.Question, error) {
	q, err := inquiries.Find(v.tx, v.owner, v.param("id"))
	if q == nil {
		return nil, cmp.Or(err, missing("question"))
	}
	return q, nil
}
