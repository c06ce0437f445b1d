module libspill

go 1.24
