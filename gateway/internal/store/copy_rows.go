package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// A batch for PostgreSQL ends at either. SQLite is quickest with one prepared row.
const (
	batchRows  = 500
	batchBytes = 4 << 20
)

func (tx *Tx) count(table string) (int64, error) {
	return One(tx, Column[int64], `SELECT count(*) FROM `+table)
}

func (tx *Tx) checkCount(table string, want int64) error {
	got, err := tx.count(table)
	if err == nil && got != want {
		err = fmt.Errorf("%s has %d rows and not %d", table, got, want)
	}
	return err
}

// copyTable keeps each row's id, unless the table has rows already: only the audit log can.
func copyTable(from, to *Tx, table string, progress Progress) error {
	total, err := from.count(table)
	had, hadErr := to.count(table)
	lastID, idErr := One(from, Column[int64], from.db.dialect.lastID, table)
	if err = cmp.Or(err, hadErr, idErr); err != nil {
		return err
	}
	w, err := newRowWriter(to, table, had == 0)
	if err != nil {
		return err
	}
	query := `SELECT ` + strings.Join(w.columns, ", ") + ` FROM ` + table
	if had > 0 {
		query, lastID = query+` ORDER BY id`, 0
	}
	rows, err := from.conn.QueryContext(from.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for done := int64(1); rows.Next(); done++ {
		if err := w.add(rows); err != nil {
			return err
		}
		if done%batchRows == 0 && done < total {
			progress(table, done, total)
		}
	}
	if err := cmp.Or(rows.Err(), w.flush()); err != nil {
		return err
	}
	// An id is never given out twice, even if its row has gone.
	if lastID = max(lastID, w.highestID); lastID > 0 {
		if err := to.Exec(to.db.dialect.setLastID, table, lastID); err != nil {
			return err
		}
	}
	progress(table, total, total)
	return to.checkCount(table, had+total)
}

// rowWriter inserts the rows of a table whose columns it learns from the database.
type rowWriter struct {
	tx        *Tx
	table     string
	columns   []string
	isBool    []bool
	highestID int64
	// values holds the rows that wait, and size about their bytes.
	values []any
	size   int
}

func newRowWriter(tx *Tx, table string, withIDs bool) (*rowWriter, error) {
	rows, err := tx.conn.QueryContext(tx.ctx, `SELECT * FROM `+table+` LIMIT 0`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	w := &rowWriter{tx: tx, table: table}
	for _, t := range types {
		if withIDs || t.Name() != "id" {
			w.columns, w.isBool = append(w.columns, t.Name()), append(w.isBool, strings.HasPrefix(t.DatabaseTypeName(), "BOOL"))
		}
	}
	return w, cmp.Or(err, rows.Err())
}

func (w *rowWriter) add(rows *sql.Rows) error {
	row, targets := make([]any, len(w.columns)), make([]any, len(w.columns))
	for i := range row {
		targets[i] = &row[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return err
	}
	for i, value := range row {
		switch value := value.(type) {
		case string:
			w.size += len(value)
		case int64:
			if w.isBool[i] {
				row[i] = value != 0
			} else if w.columns[i] == "id" {
				w.highestID = max(w.highestID, value)
			}
		}
	}
	if w.values = append(w.values, row...); w.tx.db.Shared() && len(w.values) < batchRows*len(row) && w.size < batchBytes {
		return nil
	}
	return w.flush()
}

func (w *rowWriter) flush() error {
	if len(w.values) == 0 {
		return nil
	}
	var places strings.Builder
	for i := range w.values {
		switch {
		case i == 0:
		case i%len(w.columns) == 0:
			places.WriteString("), (")
		default:
			places.WriteString(", ")
		}
		places.WriteString("$" + strconv.Itoa(i+1))
	}
	err := w.tx.Exec(`INSERT INTO `+w.table+` (`+strings.Join(w.columns, ", ")+`)`+w.tx.db.dialect.ownIDs+` VALUES (`+places.String()+`)`, w.values...)
	w.values, w.size = w.values[:0], 0
	return err
}
