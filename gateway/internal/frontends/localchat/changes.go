package localchat

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

// maxTurns is how many turns' changes one request may ask for.
const maxTurns = 30

type changeList struct {
	Turns []receipt.Changes `json:"turns"`
}

// changedFiles answers for the turns that the lines of calls name.
func (a API) changedFiles(tx *store.Tx, r *http.Request) (changeList, error) {
	list := changeList{Turns: []receipt.Changes{}}
	owner, c, err := a.Channel.conversation(tx)
	if c == nil {
		return list, err
	}
	var turns []int64
	for turn := range strings.SplitSeq(r.FormValue("turns"), ",") {
		if turns = append(turns, number(turn)); len(turns) == maxTurns {
			break
		}
	}
	changes, err := a.Receipts.Changes(tx, *owner, c, turns)
	list.Turns = append(list.Turns, changes...)
	return list, err
}

func (a API) diff(tx *store.Tx, r *http.Request) (chatapi.Toast, error) {
	owner, c, err := a.Channel.conversation(tx)
	if c == nil {
		return chatapi.Toast{}, err
	}
	return chatapi.Toast{Text: a.Receipts.Diff(*owner, c, number(chi.URLParam(r, "turn")), r.FormValue("path"))}, nil
}
