package permission_test

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

func TestWindowsShellsAllowNothingOnAGuess(t *testing.T) {
	gitBash, powerShell := winshell.Shell{Windows: true}, winshell.Shell{Windows: true, PowerShell: true}
	// To bash this is one command with one argument. To PowerShell it is two.
	const hidden = `git commit -m "a\"; Remove-Item x #"`
	listed := permission.Rules{AllowedTools: []string{"Bash(git commit:*)"}}
	host := winshell.Host
	defer func() { winshell.Host = host }()
	for _, tc := range []struct {
		shell  winshell.Shell
		rules  permission.Rules
		line   string
		effect permission.Effect
		grants int
	}{
		{gitBash, listed, hidden, permission.Allow, 0},
		{powerShell, listed, hidden, permission.Ask, 0},
		{gitBash, permission.Rules{}, hidden, permission.Ask, 1},
		{powerShell, permission.Rules{}, hidden, permission.Ask, 0},
		{powerShell, permission.Rules{Mode: permission.FullAuto}, "ls", permission.Ask, 0},
		{powerShell, permission.Rules{DeniedCommands: []string{"git push*"}}, "ls; git push", permission.Deny, 0},
		{winshell.Shell{}, permission.Rules{}, "ls", permission.Allow, 0},
		{gitBash, permission.Rules{}, "ls", permission.Ask, 1},
		{gitBash, permission.Rules{}, "cd / && git commit", permission.Ask, 0},
	} {
		winshell.Host = func() winshell.Shell { return tc.shell }
		if v := (permission.Policy{Rules: tc.rules}).Check("bash", t.TempDir(), tool.Action{Command: tc.line}); v.Effect != tc.effect || len(v.Needs) != tc.grants {
			t.Errorf("%+v, %s: got %+v, want %v and %d grants", tc.shell, tc.line, v, tc.effect, tc.grants)
		}
	}
}
