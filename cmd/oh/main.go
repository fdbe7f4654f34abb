// Command oh is a coding agent for terminals and scripts.
package main

import (
	"os"
	_ "time/tzdata" // Events' time zones must work on a machine with no zone files.

	"github.com/ohmo-dev/ohmo/cmd/internal/oh"
)

func main() { os.Exit(oh.Main()) }
