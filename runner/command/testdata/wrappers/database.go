// Package wrappers gets adapters and wrappers for real types, and holds them to those types.
package wrappers

import (
	"database/sql"
	"strings"

	_ "modernc.org/sqlite"
)

var (
	db, _   = sql.Open("sqlite", ":memory:")
	release = func() error { return nil } // of the last object, so that there is only one connection
)

func begin() *sql.Tx {
	_ = release()
	tx, _ := db.Begin()
	release = tx.Rollback
	return tx
}

// query returns a result of the given size.
func query(rows, columns int) *sql.Rows {
	_ = release()
	result, _ := db.Query("SELECT value"+strings.Repeat(", 'a'", columns-1)+" FROM json_each('[1,2,3,4,5,6]') LIMIT ?", rows)
	release = result.Close
	return result
}
