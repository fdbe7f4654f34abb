package permission

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestOnlyTheCommandsThatActAsTheUserAreDenied(t *testing.T) {
	dir := t.TempDir()
	for line, denied := range map[string]bool{
		"ohmo web": true, "ohmo -p /approve": true, "/bin/ohmo --workspace w --print=/approve": true,
		"ohmo gateway status": false, "command -v ohmo": false, "ohmo mcp add x -- npx -p web": false,
	} {
		v := Policy{Rules: Rules{Mode: FullAuto}, Home: dir}.Check("bash", dir, tool.Action{Command: line})
		if (v.Effect == Deny) != denied {
			t.Errorf("%s: %+v", line, v)
		}
	}
}
