// Bench prints the median time, in nanoseconds, of a save, a page and a result that stays inline.
//
//	bench DIR TEXT
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	spill "libspill"
)

const (
	saveBytes     = 64 << 10
	artifactBytes = 40 << 20
	pageBytes     = 8 << 10
	inlineBytes   = 1 << 10
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: bench DIR TEXT")
	}
	text := must(os.ReadFile(os.Args[2]))
	if len(text) < artifactBytes {
		log.Fatalf("%s has %d bytes, and the benchmark needs %d", os.Args[2], len(text), artifactBytes)
	}
	ctx, call := context.Background(), spill.Call{Tool: "bench"}
	store := must(spill.Open(ctx, filepath.Join(os.Args[1], "go.db"), spill.Options{}))
	// A session that saved this text in an earlier run would store nothing now.
	session := must(store.Session(fmt.Sprint("bench-", time.Now().UnixNano()), spill.Policy{}))

	report("save_64k", 200, func(i int) {
		must(session.Save(ctx, text[i*saveBytes:][:saveBytes], call))
	})

	locator := must(session.Save(ctx, text[:artifactBytes], call)).Locator
	offsets := rand.New(rand.NewPCG(1, 2))
	report("page", 5000, func(int) {
		must(session.Read(ctx, locator, offsets.Int64N(artifactBytes-pageBytes), pageBytes))
	})

	store.Close()
	report("inline", 100_000, func(int) {
		if bounded := session.Bound(ctx, text[:inlineBytes], call); bounded.Reason != spill.ReasonFits {
			log.Fatalf("a result under the cap was %s: %v", bounded.Outcome, bounded.Cause)
		}
	})
}

func report(name string, count int, work func(i int)) {
	times := make([]time.Duration, count)
	for i := range times {
		start := time.Now()
		work(i)
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	fmt.Println(name, times[count/2].Nanoseconds())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
