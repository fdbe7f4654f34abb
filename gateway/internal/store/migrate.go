package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"

	"github.com/pressly/goose/v3"

	"github.com/ohmo-dev/ohmo/migrations"
)

// migrationLock is the key of PostgreSQL's advisory lock: "ohmo" in ASCII.
const migrationLock = 0x6f686d6f

// firstReleasedSchema is the oldest version in which users have stored anything.
const firstReleasedSchema = 5

type schema struct {
	version int64
	current bool
	// isNew means that its first migration has not been finished, so it holds nothing.
	isNew bool
}

func (e engine) migrate(ctx context.Context, protection Protection) error {
	if schema, err := e.readSchema(ctx); err != nil || schema.current {
		return err
	}
	if e.dialect.shared {
		conn, err := e.sql.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
			return fmt.Errorf("lock the database to migrate it: %w", err)
		}
		defer conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, migrationLock) //nolint:errcheck // a broken session drops its locks
	}
	// Another replica may have migrated it while this one waited for the lock.
	schema, err := e.readSchema(ctx)
	if err == nil && !schema.current && !schema.isNew && protection != nil {
		err = protection.BeforeMigration(ctx)
	}
	if err != nil {
		return err
	}
	return e.migrateTo(ctx, math.MaxInt64)
}

func (e engine) migrateTo(ctx context.Context, version int64) error {
	ours, err := e.migrator()
	if err == nil {
		err = e.jobs.Migrate(ctx)
	}
	if err != nil {
		return err
	}
	if _, err := ours.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

func (e engine) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations.Files, e.dialect.name)
	if err != nil {
		return nil, err
	}
	kind := goose.DialectSQLite3
	if e.dialect.shared {
		kind = goose.DialectPostgres
	}
	return goose.NewProvider(kind, e.sql, files, goose.WithDisableGlobalRegistry(true))
}

// readSchema only reads, which the migrators' own checks do not promise.
func (e engine) readSchema(ctx context.Context) (schema, error) {
	ours, oursErr := e.migrator()
	wantJobs, err := e.jobs.Version()
	if err := errors.Join(oursErr, err); err != nil {
		return schema{}, err
	}
	sources := ours.ListSources()
	want := sources[len(sources)-1].Version
	have, err := e.latestVersion(ctx, "goose_db_version", "version_id")
	if err != nil {
		return schema{}, err
	}
	haveJobs, err := e.latestVersion(ctx, jobs.VersionTable, jobs.VersionColumn)
	if err != nil {
		return schema{}, err
	}
	if have > want || haveJobs > wantJobs {
		return schema{}, errors.New("the database was written by a newer release of ohmo and has been left untouched; upgrade ohmo to open it")
	}
	return schema{have, have == want && haveJobs == wantJobs, have < firstReleasedSchema}, nil
}

func (e engine) latestVersion(ctx context.Context, table, column string) (version int64, err error) {
	var exists bool
	if err = e.sql.QueryRowContext(ctx, e.dialect.tableExists, table).Scan(&exists); err == nil && exists {
		err = e.sql.QueryRowContext(ctx, `SELECT coalesce(max(`+column+`), 0) FROM `+table).Scan(&version)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot read the database: %w", err)
	}
	return version, nil
}

// tables lists ohmo's own as the migrations make them, so that each comes after
// those it refers to. The schema may hold others' too.
func (tx *Tx) tables() (names []string, err error) {
	creation := regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)
	err = fs.WalkDir(migrations.Files, tx.db.dialect.name, func(path string, _ fs.DirEntry, _ error) error {
		text, _ := migrations.Files.ReadFile(path) // fails for the folder alone
		for _, match := range creation.FindAllStringSubmatch(string(text), -1) {
			exists, err := One(tx, Column[bool], tx.db.dialect.tableExists, match[1])
			if err != nil {
				return err
			}
			if exists && !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
		return nil
	})
	return names, err
}
