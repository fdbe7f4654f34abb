package skills

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const hinted = "---\nargument-hint: \"[event] [topic]\"\n---\n"

// expand takes ´ for a backquote.
func expand(t *testing.T, file string, u Use) (text string, shell []string) {
	t.Helper()
	s, err := FromText("plan", strings.ReplaceAll(file, "´", "`"))
	if s.Plugin = "/plugins/p"; err == nil {
		text, shell, err = s.Expand(u)
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(text, "`", "´"), shell
}

func TestPricesAndScriptsKeepTheirDollars(t *testing.T) {
	for _, body := range []string{
		"The hall costs $1,450, a card $0.35 and a chair $2.",
		"Tip $1 per bag.", "From $1 to $25.", "About $2k, or $1/day.",
		"Run awk '{print $1}' on it.", "Run ´awk -F, '$2 > 3 {print $0}' guests.csv´.", "Use perl -pe 's/(a)b/$1/'.",
		"´´´sh\ngreet() { echo \"$1 ${2}\"; }\ncd \"$(dirname $0)\"\nawk \"{print \\$1}\"\n´´´",
		"Ask ´select * from guests where id = $1´.",
		"A command looks so:\n\n´´´markdown\nFix $1 and $ARGUMENTS with ${CLAUDE_PLUGIN_ROOT}/fix, for \\$1.\n´´´",
	} {
		for _, head := range []string{"", hinted} {
			for _, typed := range []bool{false, true} {
				if got, _ := expand(t, head+body, Use{Args: "wedding menus", Typed: typed}); !strings.HasPrefix(got, body+"\n\nArguments: wedding menus") {
					t.Errorf("%q, typed %t, became %q", head+body, typed, got)
				}
			}
		}
	}
}

func TestWhichNumbersAreArguments(t *testing.T) {
	const unsure = "\n\nArguments: a b\n[Where the text means an argument, and not a price or a script's own variable: "
	for _, tc := range []struct {
		file  string
		typed bool
		want  string
	}{
		{"Move $1 to $2.", true, "Move a to b."},
		{"Move $0 to ${1}.", true, "Move a to b."},
		{"Move $1 to $2, as awk '{print $0}' shows.", true, "Move a to b, as awk '{print $0}' shows."},
		{"Move $1.", true, "Move a.\n\nArguments: a b"},
		{"It's $1's turn, isn't it, $2?", true, "It's a's turn, isn't it, b?"},
		{"A stamp is $2.", true, "A stamp is $2." + unsure + `$2 is "b".]`},
		{hinted + "A stamp is $2.", true, "A stamp is $2." + unsure + `$2 is "b".]`},
		{"A stamp is $1.", false, "A stamp is $1." + unsure + `$1 is "a".]`},
		{hinted + "Read ´old/$1/$2´.", false, "Read ´old/a/b´."},
		{hinted + "´´´\nwc old/$1\n´´´", false, "´´´\nwc old/$1\n´´´" + unsure + `$1 is "a".]`},
		{hinted + "Spend $0.35 on $1.", true, "Spend $0.35 on $1." + unsure + `$1 is "a".]`},
		{"Spend $0.35 on $ARGUMENTS[0] and $ARGUMENTS[1].", false, "Spend $0.35 on a and b."},
		{`Spend \$1.50 or \$2 on $1 and $2, not \$ARGUMENTS or \$HOME.`, true, `Spend $1.50 or $2 on a and b, not $ARGUMENTS or \$HOME.`},
	} {
		if got, _ := expand(t, tc.file, Use{Args: "a b", Typed: tc.typed}); got != tc.want {
			t.Errorf("%q became %q", tc.file, got)
		}
	}
}

func TestShellLinesThatAreOnlyShownDoNotRun(t *testing.T) {
	for body, want := range map[string][]string{
		"Now: !´date´\n\n<state>\n!´pwd´\n</state>":                    {"date", "pwd"},
		"- Diff:\n\n  ´´´diff\n  !´git diff $1´\n  ´´´":                {"git diff a"},
		"It costs $0.35.\n´´´!\necho $1\n´´´":                          {"echo a"},
		"Write:\n\n´´´markdown\n!´make deploy´\n´´´\n\nThen !´date´":   {"date"},
		"Write:\n\n´´´\nStatus: !´make deploy´\n´´´":                   nil,
		"Write:\n\n~~~md\n´´´!\nmake deploy\n´´´\n~~~":                 nil,
		"Write:\n\n´´´´\n´´´!\nmake deploy\n´´´\n´´´´":                 nil,
		"Write ´´ !´make deploy´ ´´ for a command, or ´´x !´date´ ´´.": nil,
	} {
		if text, got := expand(t, body, Use{Args: "a", Typed: true}); !slices.Equal(got, want) || want == nil && !strings.HasPrefix(text, body) {
			t.Errorf("%q ran %q, and became %q", body, got, text)
		}
	}
}

func TestThePluginsFolderIsFilledInOnlyForItsOwnFiles(t *testing.T) {
	s, err := FromText("teach", "Run ${CLAUDE_PLUGIN_ROOT}/check.sh. Have hooks use ${CLAUDE_PLUGIN_ROOT}, as in ${CLAUDE_PLUGIN_ROOT}/hooks/x.")
	s.Plugin = t.TempDir()
	if err := errors.Join(err, os.WriteFile(filepath.Join(s.Plugin, "check.sh"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	want := "Run " + s.Plugin + "/check.sh. Have hooks use ${CLAUDE_PLUGIN_ROOT}, as in ${CLAUDE_PLUGIN_ROOT}/hooks/x.\n\n[This plugin's own ${CLAUDE_PLUGIN_ROOT} is " + s.Plugin + ".]"
	if got, _, err := s.Expand(Use{}); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
