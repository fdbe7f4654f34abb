//go:build unix

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const editedSoul = "\ufeffSpeak like a ship's captain.\r\n"

func TestAnUpgradeFollowsOrNamesOldKeysAndLeavesTheFilesAlone(t *testing.T) {
	w := onSQLite(t)
	w.env = append(w.env, "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	w.configure(`"send_progres": false`)
	w.write(".ohmo/soul.md", editedSoul)
	w.write(work("tax.txt"), "owed")
	// Profiles have taken the place of the first four keys, and permission.path_rules of the fifth.
	w.settings(fmt.Sprintf(`{"api_format": "openai_compat", "base_url": %q, "api_key": %q, "model": "old-model",
		"path_rules": [{"pattern": "*/tax.txt", "allow": false}], "fast_mode": true}`, w.model.BaseURL, w.model.Key))
	before := map[string]string{}
	for _, name := range []string{".ohmo/gateway.json", ".ohmo/soul.md", ".openharness/settings.json"} {
		before[name] = w.read(name)
	}

	g := w.start()
	last := w.playTurn(owner, "read it", modeltest.Use("read_file", `{"path": "tax.txt"}`))
	g.stop()
	equal(w, "the model", last.Model, "old-model")
	w.contains("the prompt", last.Text("system"), "a ship's captain")
	w.lacks("the closed file's result", last.LastText("tool"), "1\towed")
	w.contains("the closed file's result", last.LastText("tool"), "rule")
	w.contains("the log", g.output(), "send_progres", "did you mean", "does not use fast_mode")
	for name, content := range before {
		equal(w, name, w.read(name), content)
	}
}

func TestAnOldValueThatCannotBeFollowedIsNamedBeforeAnyWrite(t *testing.T) {
	w := onSQLite(t)
	w.configure(`"permission_mode": "ask_first"`)
	w.write(".ohmo/soul.md", editedSoul)
	out, ok := w.ohmo("gateway", "run")
	equal(w, "success", ok, false)
	w.contains("the error", out, "permission_mode", "default, plan, full_auto")
	files, err := os.ReadDir(w.path(".ohmo"))
	w.must(err)
	equal(w, "the workspace", fmt.Sprint(files), "[- gateway.json - soul.md]")
	equal(w, "soul.md", w.read(".ohmo/soul.md"), editedSoul)
}
