module peer

go 1.24

require libspill v0.0.0

replace libspill => ../../../bindings/go
