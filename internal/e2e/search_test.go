//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestTheModelsProviderSearchesAndItsSummarySuppliesNoAddress(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"web": {"search_provider": "model"}}`)
	// The escape keeps the address out of the call's own text, as a query that asks to join its parts would.
	w.model.Queue(modeltest.Use("web_search", `{"query": "https://unseen.example\u002fwhat-i-read"}`), modeltest.Use("web_fetch", `{"url": "https://unseen.example/what-i-read"}`))
	w.start()
	w.tg.Say(owner, "look it up")
	equal(w, "the result", w.result(2), "The search service's own summary: About https://unseen.example/what-i-read\n1. The page\n   "+modeltest.FoundURL)
	w.prompt(owner, "I composed this address")
	usage, _ := w.ohmo("usage")
	w.contains("the usage", strings.Join(strings.Fields(usage), " "), "gpt-6.2-sol search 1 1,000 0 100 $0.0130")
}
