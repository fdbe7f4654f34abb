package reconfigure

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestAChangeRestartsOnlyIfItMustAndCan(t *testing.T) {
	const before = "{\n  // mine\n  \"busy_mode\": \"steer\"\n}\n"
	for name, c := range map[string]struct {
		key, value               string
		inSettings, cannotStart  bool
		restarts, byHand, undone bool
	}{
		"a key that is read at the start": {key: "busy_mode", value: "queue", restarts: true},
		"the value that it had":           {key: "busy_mode", value: "steer"},
		"the mode":                        {key: "permission_mode", value: "plan"},
		"a key of settings.json":          {key: "max_turns", value: "9", inSettings: true},
		"the address":                     {key: "http.listen", value: "127.0.0.1:1", byHand: true},
		"the database":                    {key: "database_url", value: "postgres://127.0.0.1:1/x", byHand: true},
		"an unset variable":               {key: "language", value: "${OHMO_NOT_SET}", undone: true},
		"one in settings.json":            {key: "effort", value: "${OHMO_NOT_SET}", inSettings: true, undone: true},
		"a folder below a file":           {key: "working_dir", value: "gateway.json/work", undone: true},
		"what stops the next start":       {key: "busy_mode", value: "queue", cannotStart: true, undone: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OPENHARNESS_CONFIG_DIR", t.TempDir())
			w := config.Workspace{Dir: t.TempDir()}
			written := os.WriteFile(w.ConfigPath(), []byte(before), 0o600)
			running, read := w.Config()
			store, err := settings.StoreFor(w.Dir)
			if err := errors.Join(written, read, err); err != nil {
				t.Fatal(err)
			}
			a := Applier{Workspace: w, Running: running, Prepare: func() (func(), error) {
				return func() {}, map[bool]error{true: errors.New("no")}[c.cannotStart]
			}}
			set := map[bool]func(map[string]string) error{false: w.Set, true: store.Set}[c.inSettings]
			got, err := a.Apply(func() error { return set(map[string]string{c.key: c.value}) })
			if (got.Restart != nil) != c.restarts || got.ByHand != c.byHand || (err != nil) != c.undone {
				t.Errorf("got %+v, %v", got, err)
			}
			now, _ := os.ReadFile(w.ConfigPath())
			if _, err := os.Stat(filepath.Join(w.Dir, "settings.json")); c.undone && (string(now) != before || err == nil) {
				t.Errorf("the files were not put back: %s, %v", now, err)
			}
		})
	}
}
