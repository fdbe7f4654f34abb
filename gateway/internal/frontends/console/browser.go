package console

import (
	"cmp"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
)

type pageList struct {
	Pages []listedPage `json:"pages"`
}

type listedPage struct {
	// ID is its conversation's.
	ID     string    `json:"id"`
	Person string    `json:"person"`
	Host   string    `json:"host"`
	Title  string    `json:"title"`
	At     time.Time `json:"at"`
}

func (v *apiCall) pages() (pageList, error) {
	list, all := pageList{[]listedPage{}}, v.Browser.Pages("")
	names, err := v.names()
	for _, p := range all[:min(len(all), maxListed)] {
		list.Pages = append(list.Pages, listedPage{p.Window, cmp.Or(names[p.Profile], v.owner.Name), p.Host, v.show(p.Title, 200), p.At.UTC()})
	}
	return list, err
}

// livePage returns the page that a route names. A browser's step is slow, so these routes hold no transaction.
func (a *API) livePage(r *http.Request) (*browser.Session, error) {
	pages := a.Browser.Pages(chi.URLParam(r, "id"))
	if len(pages) == 0 {
		return nil, missing("page")
	}
	return a.Browser.Live(pages[0]), nil
}

func (a *API) screen(w http.ResponseWriter, r *http.Request) {
	var screen browser.Screen
	page, err := a.livePage(r)
	if err == nil {
		screen, err = page.Screen(r.Context())
		err = refuseFor(err)
	}
	answer(a, w, r, screen, err)
}

func (a *API) input(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Inputs []browser.Input `json:"inputs"`
	}
	if !web.Read(w, r, maxBodyBytes, &in) {
		return
	}
	page, err := a.livePage(r)
	if err == nil {
		err = refuseFor(page.Take(r.Context(), in.Inputs))
	}
	answer(a, w, r, done{}, err)
}
