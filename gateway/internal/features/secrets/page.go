package secrets

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// maxBodyBytes allows for the largest value, with every byte escaped.
const maxBodyBytes = 8 * vault.MaxValueBytes

type entry struct {
	Code  string `json:"code"`
	Value string `json:"value"`
}

// form is the page of a link, in its person's language.
type form struct {
	Language lang.Lang `json:"language"`
	Title    string    `json:"title"`
	Lead     string    `json:"lead"`
	Hosts    []string  `json:"hosts"`
	Replaces string    `json:"replaces,omitempty"`
	Label    string    `json:"label"`
	Verb     string    `json:"verb"`
	Done     string    `json:"done"`
}

// Routes serves the page that a link opens. The link's code is all the authority that they take.
func (s *Service) Routes(db *store.DB, update func(context.Context, func(*store.Tx) error) error) http.Handler {
	gone := func(w http.ResponseWriter) {
		web.Fail(w, http.StatusGone, "this link has been used, or has expired; ask in the chat for a new one")
	}
	// Reading first keeps strangers from the database's writer.
	open := func(use func(http.ResponseWriter, *http.Request, entry, form)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var e entry
			if !web.Read(w, r, maxBodyBytes, &e) {
				return
			}
			switch f, err := s.formOf(db.Read(r.Context()), e.Code); {
			case err != nil:
				web.Unavailable(w)
			case f == nil:
				gone(w)
			default:
				use(w, r, e, *f)
			}
		}
	}
	mux := chi.NewRouter()
	mux.Post("/show", open(func(w http.ResponseWriter, _ *http.Request, _ entry, f form) { web.Answer(w, f, nil) }))
	mux.Post("/enter", open(func(w http.ResponseWriter, r *http.Request, e entry, f form) {
		var held bool
		err := update(r.Context(), func(tx *store.Tx) (err error) {
			held, err = s.enter(tx, e.Code, e.Value)
			return err
		})
		switch _, refused := errors.AsType[vault.Refusal](err); {
		case refused:
			web.Fail(w, http.StatusUnprocessableEntity, Explain(f.Language, err))
		case err == nil && !held:
			gone(w)
		default:
			web.Answer(w, struct{}{}, err)
		}
	}))
	return mux
}

func (s *Service) formOf(tx *store.Tx, code string) (*form, error) {
	k, err := linkWith(tx, code)
	if k == nil {
		return nil, err
	}
	p, err := tx.Person(k.person)
	theirs, vaultErr := s.Of(HolderOf(p))
	l := s.people.Language(p)
	f := &form{
		Language: l, Title: l.T("Enter the secret %s", k.name), Hosts: k.hosts, Label: l.T("Value"), Verb: l.T("Store it"),
		Lead: l.T("The agent never sees it. Go on only if it belongs to these hosts, since it will be sent to them:"),
		Done: l.T("It is stored, and the agent has been told. You can close this page."),
	}
	if slices.ContainsFunc(theirs, func(old vault.Secret) bool { return old.Name == k.name }) {
		f.Replaces = l.T("This replaces your secret of that name.")
	}
	return f, errors.Join(err, vaultErr)
}
