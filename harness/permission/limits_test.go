package permission

import (
	"fmt"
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
		"touch a{1..99999999}":                                                      Ask,
		"mkdir new && cd new && touch *.txt":                                        Allow,
		repeat("touch $(", 4000) + "ls" + repeat(")", 4000):                         Ask,
		repeat("( ", 9000) + "touch a" + repeat(" )", 9000):                         Ask,
	} {
		if got := policy.Check("bash", dir, tool.Action{Command: line}).Effect; got != want {
			t.Errorf("%.40s gives %v, want %v", line, got, want)
		}
	}
}

func TestAClosedPathIsFoundAfterThousandsOfOthers(t *testing.T) {
	files := []string{".ssh/id", "work/many/zz -> ../../.ssh"}
	for i := range 2500 {
		files = append(files, fmt.Sprintf("work/many/%d/id", i))
	}
	home := tree(t, files...)
	wantLines(t, Policy{Home: home, Roots: []string{home + "/work"}}, "closed",
		[]string{"cat many/1*/id"},
		[]string{"cat many/*/id", "cat many/*/*", "cat many/{{1..2500},zz}/id"})
}
