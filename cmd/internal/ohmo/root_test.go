package ohmo

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEverySubcommandIsInAScript(t *testing.T) {
	paths, _ := filepath.Glob("../../ohmo/testdata/*.txtar")
	var scripts strings.Builder
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if scripts.Write(script); err != nil {
			t.Fatal(err)
		}
	}
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		used := regexp.MustCompile(`(?m)^(exits \d )?` + cmd.CommandPath() + `( |$)`)
		if !cmd.Hidden && !used.MatchString(scripts.String()) {
			t.Errorf("no script in cmd/ohmo/testdata runs `%s`", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(Root())
}
