// Command ohmo is a personal agent that lives in your chat apps.
package main

import (
	"os"
	_ "time/tzdata" // The timezone key must work on a machine with no zone files.

	"github.com/ohmo-dev/ohmo/cmd/internal/ohmo"
)

func main() { os.Exit(ohmo.Main()) }
