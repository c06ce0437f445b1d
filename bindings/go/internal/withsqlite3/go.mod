module libspill/internal/withsqlite3

go 1.24

require (
	github.com/mattn/go-sqlite3 v1.14.55
	libspill v0.0.0
)

replace libspill => ../..
