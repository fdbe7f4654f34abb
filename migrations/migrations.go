// Package migrations embeds the database schema, as goose migrations in one
// folder for each dialect. A released migration is never edited.
package migrations

import "embed"

// Files holds the folders "sqlite" and "postgres".
//
//go:embed sqlite postgres
var Files embed.FS
