package session

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

func TestTheUserIsShownTheCommandThatStoresASecret(t *testing.T) {
	d := newFixture(t, "")
	d.model.Queue(use("secret", `{"name": "WEATHER_KEY", "hosts": ["*.weather.example"]}`), say("waiting"))
	d.says("the weather?", `oh secret set WEATHER_KEY --host "*.weather.example"`)
	if _, err := d.runtime.vault.Set(vault.Secret{Name: "WEATHER_KEY", Value: "wk-5f1c9a7e3b", Hosts: []string{"*.weather.example"}}); err != nil {
		t.Fatal(err)
	}
	d.model.Queue(use("bash", `{"command": "env", "secrets": ["WEATHER"]}`), say("misspelt"))
	d.says("done", "misspelt")
	if got := d.lastRequest().Last().Text; !strings.Contains(got, "are WEATHER_KEY (for *.weather.example)") {
		t.Errorf("the model was told %q", got)
	}
}
