// Package docs is the manual, built into the programs so that the agent can read it.
package docs

import "embed"

// Pages holds the Markdown files.
//
//go:embed *.md reference/*.md
var Pages embed.FS
