package agents

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

type smallModel struct{ noModel }

func (smallModel) Info() model.Info { return model.Info{Window: 4096} }

func TestTheWindowIsTheOneThatTheProviderHasLearnt(t *testing.T) {
	used, unused := settings.Endpoint{Model: "a", Window: 32768}, settings.Endpoint{Model: "b", Window: 32768}
	f := &Factory{providers: map[settings.Endpoint]model.Provider{used: smallModel{}}}
	if learnt, assumed := f.Window(used), f.Window(unused); learnt != 4096 || assumed != 32768 {
		t.Errorf("got %d and %d", learnt, assumed)
	}
}
