package console

import (
	"cmp"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/permits"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

type permitList struct {
	Permits []listedPermit `json:"permits"`
}

type listedPermit struct {
	ID   string        `json:"id"`
	Text string        `json:"text"`
	Tree []chatmd.Node `json:"tree"`
	// Keepable means that it can be made to last.
	Keepable bool `json:"keepable"`
}

func (v *apiCall) permitView() permits.View {
	return permits.View{Tx: v.tx, Person: v.owner, Lang: v.Lang}
}

func (v *apiCall) permits() (permitList, error) {
	all, err := v.permitView().List()
	listed := []listedPermit{}
	for _, p := range all {
		text := p.Describe(v.Lang)
		listed = append(listed, listedPermit{p.ID, text, chatmd.Tree(text), p.Keep != nil})
	}
	return permitList{listed}, err
}

// steerPermit keeps a permit or, with no action named, revokes it.
func (v *apiCall) steerPermit() (done, error) {
	all, err := v.permitView().List()
	i := slices.IndexFunc(all, func(p common.Permit) bool { return p.ID == v.param("id") })
	switch {
	case i < 0, v.param("action") == "keep" && all[i].Keep == nil:
		return done{}, cmp.Or(err, missing("permit"))
	case v.param("action") == "keep":
		return done{v.T("It lasts until you revoke it.")}, all[i].Keep()
	}
	return done{v.T("Revoked.")}, all[i].Revoke()
}
