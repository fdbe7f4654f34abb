// Package migrations embeds the database schema, as goose migrations in one
// folder for each dialect. A released migration is never edited. On PostgreSQL, none
// drops or renames what a release uses, since its replicas run on during an upgrade.
package migrations

import "embed"

// Files holds the folders "sqlite" and "postgres".
//
//go:embed sqlite postgres
var Files embed.FS
