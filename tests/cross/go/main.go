// The Go peer; see ../run.sh.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	spill "libspill"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, verb, argument := context.Background(), os.Args[3], os.Args[4]
	store := must(spill.Open(ctx, os.Args[1], spill.Options{}))
	defer store.Close()
	session := must(store.Session(os.Args[2], spill.Policy{}))
	switch verb {
	case "bound":
		bounded := session.Bound(ctx, must(io.ReadAll(os.Stdin)), spill.Call{Shape: spill.Shape(argument)})
		fmt.Print(bounded.Locator, "\n", bounded.Text)
	case "fetch":
		must(os.Stdout.Write(must(session.Fetch(ctx, argument))))
	default:
		fmt.Print(session.CallTool(ctx, argument).Text)
	}
}
