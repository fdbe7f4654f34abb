package console

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

type roster struct {
	People []person `json:"people"`
	// Accounts are those that the owner has ruled on or been asked about, and that no person holds.
	Accounts []account `json:"accounts"`
	Grants   []grant   `json:"grants"`
	Shares   []share   `json:"shares"`
}

type person struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Owner    bool     `json:"owner"`
	Approver bool     `json:"approver"`
	Admitted bool     `json:"admitted"`
	Accounts []string `json:"accounts"`
}

// account has a name, a message and buttons while a stranger waits.
type account struct {
	Account  string              `json:"account"`
	Standing people.Standing     `json:"standing"`
	Name     string              `json:"name,omitempty"`
	Message  string              `json:"message,omitempty"`
	Buttons  [][]channels.Button `json:"buttons,omitempty"`
}

type grant struct {
	ID     int64  `json:"id"`
	Person string `json:"person"`
	Tool   string `json:"tool"`
	Label  string `json:"label"`
	Dir    string `json:"dir"`
}

type share struct {
	Holder string `json:"holder"`
	Name   string `json:"name"`
	Dir    string `json:"dir"`
}

// peopleArgs has the arguments of one of `ohmo people`'s commands.
type peopleArgs struct {
	Who  string `json:"who"`
	What string `json:"what"`
}

func (v *apiCall) people() (roster, error) {
	r := roster{[]person{}, []account{}, []grant{}, []share{}}
	everyone, peopleErr := v.tx.People()
	admissions, admissionsErr := people.Admissions(v.tx)
	grants, grantsErr := v.tx.Grants("", true)
	shares, sharesErr := people.Shares(v.tx, "")
	titles, titlesErr := v.groups()
	names, held := map[string]string{}, map[string]bool{}
	for _, p := range everyone {
		shown, err := v.person(p)
		if err != nil {
			return r, err
		}
		// Someone whose accounts have all been linked to another has none left.
		if names[p.ID] = p.Name; p.Owner || len(shown.Accounts) > 0 {
			r.People = append(r.People, shown)
		}
		for _, a := range shown.Accounts {
			held[a] = true
		}
	}
	for _, a := range admissions {
		if !held[a.Account] || a.Standing == people.Asked {
			r.Accounts = append(r.Accounts, v.account(a))
		}
	}
	for _, g := range grants {
		r.Grants = append(r.Grants, grant{g.ID, g.PersonName, g.Tool, md.Visible(approval.Label(v.Lang, g.Grant)), g.Dir})
	}
	for _, s := range shares {
		r.Shares = append(r.Shares, share{s.Holder, cmp.Or(names[s.Holder], titles.of(s.Holder)), s.Dir})
	}
	return r, errors.Join(peopleErr, admissionsErr, grantsErr, sharesErr, titlesErr)
}

func (v *apiCall) person(p store.Person) (person, error) {
	accounts, accountsErr := v.tx.Accounts(p.ID)
	admitted, err := v.People.Admitted(v.tx, p)
	shown := person{p.ID, md.Visible(p.Name), p.Owner, p.Approver, admitted, []string{}}
	for _, a := range accounts {
		shown.Accounts = append(shown.Accounts, a.ID)
	}
	return shown, errors.Join(accountsErr, err)
}

func (v *apiCall) account(a people.Admission) account {
	shown := account{Account: a.Account, Standing: a.Standing}
	if a.Standing == people.Asked && a.Held != nil {
		shown.Name, shown.Message = md.Visible(people.NameOf(a.Held.From)), md.Visible(clip.Line(a.Held.Text, 300))
		shown.Buttons = router.PairingButtons(v.Lang, a)
	}
	return shown
}

func (v *apiCall) managePeople(o peopleArgs) (done, error) {
	subcommands := people.Subcommands(v.Lang)
	i := slices.IndexFunc(subcommands, func(known people.Subcommand) bool { return known.Name() == v.param("action") && known.Arguments() > 0 })
	if i < 0 {
		return done{}, missing("action")
	}
	manager := people.Manager{Directory: v.People, Workspace: v.Workspace, Tx: v.tx, Lang: v.Lang}
	text, err := subcommands[i].Run(manager, strings.TrimSpace(o.Who), strings.TrimSpace(o.What))
	return done{text}, err
}

func (v *apiCall) revoke() (done, error) {
	grants, err := v.tx.Grants("", true)
	i := slices.IndexFunc(grants, func(g store.Grant) bool { return g.ID == v.id() })
	if i < 0 {
		return done{}, cmp.Or(err, missing("grant"))
	}
	return done{v.T("Revoked.")}, v.tx.Revoke(grants[i])
}
