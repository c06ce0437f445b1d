// Package withsqlite3 tests libspill in one binary with another copy of SQLite.
// It is a module of its own, so that the binding has no dependencies.
package withsqlite3

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	spill "libspill"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestBothCopiesOfSQLiteWorkSideBySide(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	db := must(sql.Open("sqlite3", filepath.Join(dir, "host.db")+"?_journal_mode=WAL"))
	defer db.Close()
	must(db.Exec("CREATE TABLE results (locator TEXT, content TEXT)"))
	store := must(spill.Open(ctx, filepath.Join(dir, "spill.db"), spill.Options{}))
	defer store.Close()
	session := must(store.Session("a", spill.Policy{MaxBytes: 500}))

	const count = 100
	results := make(chan [2]string, count)
	go func() {
		defer close(results)
		for i := range count {
			content := strings.Repeat(fmt.Sprintln("result", i), 1000)
			results <- [2]string{session.BoundString(ctx, content, spill.Call{}).Locator, content}
		}
	}()
	for result := range results {
		must(db.Exec("INSERT INTO results VALUES (?, ?)", result[0], result[1]))
	}

	matches := 0
	for rows := must(db.Query("SELECT locator, content FROM results")); rows.Next(); {
		var locator, content string
		if rows.Scan(&locator, &content) == nil && string(must(session.Fetch(ctx, locator))) == content {
			matches++
		}
	}
	if matches != count {
		t.Errorf("%d of %d results match", matches, count)
	}

	// Two copies of SQLite in one process can't see each other's locks, so the store is closed first.
	store.Close()
	file := must(sql.Open("sqlite3", filepath.Join(dir, "spill.db")))
	defer file.Close()
	var verdict string
	if err := file.QueryRow("PRAGMA integrity_check").Scan(&verdict); verdict != "ok" {
		t.Errorf("the store's file is %q: %v", verdict, err)
	}
}
