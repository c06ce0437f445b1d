package spill_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"

	spill "libspill"
)

// together runs the functions at once, and waits for them.
func together(functions ...func()) {
	var group sync.WaitGroup
	for _, function := range functions {
		group.Add(1)
		go func() {
			defer group.Done()
			function()
		}()
	}
	group.Wait()
}

func TestCloseIsSafeBesideRunningCalls(t *testing.T) {
	for round := range int64(20) {
		store := openFile(t, spill.Options{Relaxed: true})
		var calls atomic.Int64
		work := func() {
			for {
				call := calls.Add(1)
				if call > 4+round {
					go store.Close()
				}
				session, content := must(store.Session("a", spill.Policy{MaxBytes: 300})), seq(200+int(call))
				bounded := session.BoundString(t.Context(), content, bash)
				equal(t, len(bounded.Text) > 200 && len(bounded.Text) <= 300, true)
				fetched, err := session.Fetch(t.Context(), bounded.Locator)
				if err != nil {
					is(t, err, spill.ErrClosed)
					return
				}
				equal(t, string(fetched), content)
			}
		}
		together(work, work, work, work)
	}
}

func TestWritersAreSafeBesideFinishAndClose(t *testing.T) {
	_, session := inMemory(t, spill.Policy{MaxBytes: 300})
	for range 100 {
		bounding, saving := session.BoundWriter(t.Context(), bash), must(session.SaveWriter(t.Context(), bash))
		write := func() {
			for range 20 {
				if _, err := io.WriteString(io.MultiWriter(bounding, saving), seq(100)); err != nil {
					is(t, err, spill.ErrClosed)
				}
			}
		}
		var answers [2]string
		finish := func(i int) func() {
			return func() {
				artifact, err := saving.Finish()
				answers[i] = fmt.Sprint(bounding.Finish(), artifact, err)
				if !errors.Is(err, spill.ErrClosed) {
					equal(t, len(must(session.Fetch(t.Context(), artifact.Locator)))%len(seq(100)), 0)
				}
			}
		}
		together(write, write, finish(0), func() { bounding.Close(); saving.Close() }, finish(1), write)
		equal(t, answers[0], answers[1])
	}
}

func TestAHandleOutlivesItsParents(t *testing.T) {
	session := must(must(spill.Open(t.Context(), "memory:", spill.Options{})).Session("a", spill.Policy{}))
	for i := range 10 {
		runtime.GC()
		equal(t, string(must(session.Fetch(t.Context(), save(t, session, seq(i))))), seq(i))
	}
}

func residentBytes(t *testing.T) int {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		t.Skip("needs /proc: ", err)
	}
	var size, resident int
	must(fmt.Sscan(string(statm), &size, &resident))
	return resident * os.Getpagesize()
}

// Each object that a round makes holds about a KiB or more, so a leak of any one adds about 10 MiB or more.
func TestAHundredThousandCallsLeaveMemoryFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector has its own memory")
	}
	store, _ := inMemory(t, spill.Policy{})
	ctx, text := t.Context(), seq(700)
	policy, call := spill.Policy{MaxBytes: 2400, Hint: text[:1024]}, spill.Call{Label: text[:1024]}
	round := func() {
		session := must(store.Session("a", policy))
		locator := session.BoundString(ctx, text, call).Locator
		session.BoundString(ctx, text[:2000], call)
		must(session.SaveString(ctx, text, call))
		must(session.List(ctx))
		must(session.Read(ctx, locator, 0, 0))
		must(session.Fetch(ctx, locator))
		must(session.Notice(ctx, locator))
		session.CallTool(ctx, `{"locator":"`+locator+`"}`)
		session.Tool()
		session.BoundWriter(ctx, call).Finish()
		must(session.SaveWriter(ctx, call))
	}
	after := func(rounds int) int {
		for i := range rounds {
			round()
			if i%100 == 0 {
				runtime.GC()
			}
		}
		debug.FreeOSMemory()
		return residentBytes(t)
	}
	warm := after(1000)
	grown := after(10_000) - warm
	t.Logf("130,000 calls changed the resident size by %d KiB", grown>>10)
	if grown > 6<<20 {
		t.Error("memory is not flat")
	}
}
