package console

import (
	"cmp"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/secrets"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

type secretList struct {
	Secrets []secret `json:"secrets"`
	// Members are those for whom one can be entered, besides the owner.
	Members []holder `json:"members"`
}

// secret has no value: no route returns one.
type secret struct {
	Name   string    `json:"name"`
	Hosts  []string  `json:"hosts"`
	Holder string    `json:"holder,omitempty"`
	Person string    `json:"person,omitempty"`
	At     time.Time `json:"at"`
}

type newSecret struct {
	Name  string   `json:"name"`
	Hosts []string `json:"hosts"`
	Value string   `json:"value"`
}

func (v *apiCall) secrets() (secretList, error) {
	list, names := secretList{Secrets: []secret{}, Members: []holder{}}, map[string]string{}
	everyone, err := v.tx.People()
	if err != nil {
		return list, err
	}
	for _, p := range everyone {
		if !p.Owner {
			list.Members, names[p.ID] = append(list.Members, holder{p.ID, p.Name}), p.Name
		}
	}
	all, err := v.Vault.All()
	for _, s := range all {
		list.Secrets = append(list.Secrets, secret{s.Name, s.Hosts, s.Holder, names[s.Holder], s.Set})
	}
	return list, refuseFor(err)
}

// refuseFor shows the owner what is wrong with their input, or with the vault's files.
func refuseFor(err error) error {
	if err == nil {
		return nil
	}
	return people.Refusal(err.Error())
}

func (v *apiCall) secretHolder() (store.Person, error) {
	if v.query("holder") == "" {
		return v.owner, nil
	}
	everyone, err := v.tx.People()
	for _, p := range everyone {
		if p.ID == v.query("holder") {
			return p, nil
		}
	}
	return store.Person{}, cmp.Or(err, missing("person"))
}

func (v *apiCall) setSecret(in newSecret) (done, error) {
	p, err := v.secretHolder()
	if err != nil {
		return done{}, err
	}
	return done{v.T("Stored.")}, refuseFor(v.Vault.Store(p, vault.Secret{Name: in.Name, Hosts: in.Hosts, Value: in.Value}))
}

func (v *apiCall) removeSecret() (done, error) {
	p, err := v.secretHolder()
	if err != nil {
		return done{}, err
	}
	err = v.Vault.Remove(secrets.HolderOf(p), v.param("name"))
	if _, unknown := errors.AsType[vault.Refusal](err); unknown {
		return done{}, missing("secret")
	}
	return done{v.T("Deleted.")}, refuseFor(err)
}
