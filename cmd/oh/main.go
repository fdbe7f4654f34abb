// Command oh is a coding agent for terminals and scripts.
package main

import (
	"os"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh"
)

func main() { os.Exit(oh.Main()) }
