package permission

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestALineThatSwellsWhenItIsReadAlwaysAsks(t *testing.T) {
	dir, repeat := t.TempDir(), strings.Repeat
	policy := Policy{Home: dir, Rules: Rules{Mode: FullAuto}}
	for line, want := range map[string]Effect{
		repeat("sh -c ls; ", 63): Allow,
		repeat("sh -c ls; ", 64): Ask,
		"touch a{1..2000}; " + repeat("touch "+repeat("a", 200)+" && ", 200) + "ls": Allow,
		"echo " + repeat("{1..1999} ", 12_000):                                      Ask,
		"touch " + repeat("a", 100_000) + "{1..1999}":                               Ask,
		repeat("touch $(", 4000) + "ls" + repeat(")", 4000):                         Ask,
		repeat("( ", 9000) + "touch a" + repeat(" )", 9000):                         Ask,
	} {
		if got := policy.Check("bash", dir, tool.Action{Command: line}).Effect; got != want {
			t.Errorf("%.40s gives %v, want %v", line, got, want)
		}
	}
}
