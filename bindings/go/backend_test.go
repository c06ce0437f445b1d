package spill_test

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	spill "libspill"
)

// faultyBackend calls its fault before the method of that name, and counts the writers that have not ended.
type faultyBackend struct {
	mapBackend
	method  string
	fault   func() error
	writers atomic.Int64
}

func (b *faultyBackend) trip(method string) error {
	if b.method != method {
		return nil
	}
	return b.fault()
}

func (b *faultyBackend) Begin(draft string) (spill.ObjectWriter, error) {
	if err := b.trip("Begin"); err != nil {
		return nil, err
	}
	b.writers.Add(1)
	return faultyWriter{must(b.mapBackend.Begin(draft)), b}, nil
}

func (b *faultyBackend) Read(key string, offset int64, buffer []byte) (int, error) {
	if err := b.trip("Read"); err != nil {
		return 0, err
	}
	return b.mapBackend.Read(key, offset, buffer)
}

func (b *faultyBackend) List(prefix string) ([]spill.Object, error) {
	return must(b.mapBackend.List(prefix)), b.trip("List")
}

func (b *faultyBackend) Remove(key string) error {
	return errors.Join(b.mapBackend.Remove(key), b.trip("Remove"))
}

func (b *faultyBackend) Hint(string) string {
	check(b.trip("Hint"))
	return "Ask the host."
}

type faultyWriter struct {
	spill.ObjectWriter
	backend *faultyBackend
}

func (w faultyWriter) Write(piece []byte) (int, error) {
	return must(w.ObjectWriter.Write(piece)), w.backend.trip("Write")
}

func (w faultyWriter) Commit(key string, replace bool) error {
	w.backend.writers.Add(-1)
	if err := w.backend.trip("Commit"); err != nil {
		return err
	}
	return w.ObjectWriter.Commit(key, replace)
}

func (w faultyWriter) Abort() {
	w.backend.writers.Add(-1)
	check(w.backend.trip("Abort"))
}

func over(t *testing.T, backend spill.Backend) *spill.Session {
	store := must(spill.WithBackend(backend, spill.Options{}))
	t.Cleanup(func() { store.Close() })
	return must(store.Session("a", spill.Policy{MaxBytes: 500}))
}

var faults = []struct {
	fault   func() error
	kind    error
	message string
}{
	{func() error { return errors.New("the line is down") }, spill.ErrIO, "the line is down"},
	{func() error { return fmt.Errorf("over quota: %w", spill.ErrStoreFull) }, spill.ErrStoreFull, "over quota"},
	{func() error { panic("a bug") }, spill.ErrPanic, "a bug"},
	{func() error { return (*fs.PathError)(nil) }, spill.ErrPanic, "nil pointer"},
}

func TestACallbackThatFailsOrPanicsIsAFailedSave(t *testing.T) {
	for _, method := range []string{"Begin", "Write", "Commit"} {
		for _, c := range faults {
			backend := &faultyBackend{method: method, fault: c.fault}
			session := over(t, backend)
			bounded := session.BoundString(t.Context(), seq(1000), bash)
			equal(t, bounded.Text, must(spill.Truncate(seq(1000), spill.Policy{MaxBytes: 500})))
			is(t, bounded.Cause, c.kind)
			contains(t, fmt.Sprint(bounded.Cause), c.message)
			equal(t, backend.writers.Load(), 0)
			equal(t, len(must(session.List(t.Context()))), 0)

			backend.method = ""
			equal(t, session.BoundString(t.Context(), seq(1000), bash).Outcome, spill.OutcomeSpilled)
		}
	}
}

func TestAFaultOfTheBackendIsNeverAMiss(t *testing.T) {
	for _, c := range faults {
		backend := &faultyBackend{fault: c.fault}
		session := over(t, backend)
		locator := save(t, session, "kept")
		backend.method = "Read"
		is(t, errorOf(session.Owns(t.Context(), locator)), c.kind)
		backend.method = "List"
		is(t, errorOf(session.List(t.Context())), c.kind)
		backend.method = "Remove"
		is(t, session.Remove(t.Context(), locator), c.kind)
	}
}

func TestABackendMayReportAMissAsTheFileSystemDoes(t *testing.T) {
	backend := &faultyBackend{fault: func() error { return &fs.PathError{Err: fs.ErrNotExist} }}
	session := over(t, backend)
	locator := save(t, session, "kept")
	backend.method = "Read"
	equal(t, must(session.Owns(t.Context(), locator)), false)
	backend.method = "Remove"
	is(t, session.Remove(t.Context(), locator), nil)
}

func TestTheBackendsHintEndsTheNotice(t *testing.T) {
	backend := &faultyBackend{fault: func() error { panic("a bug") }}
	session := over(t, backend)
	contains(t, session.BoundString(t.Context(), seq(1000), bash).Text, ". Ask the host.)")
	equal(t, must(session.SaveString(t.Context(), "x", bash)).Hint, "Ask the host.")
	backend.method = "Hint"
	contains(t, session.BoundString(t.Context(), seq(1001), bash).Text, ". Call read_spill with")
}

func TestAClosedWriterAbortsItsObjectEvenIfThatPanics(t *testing.T) {
	backend := &faultyBackend{method: "Abort", fault: func() error { panic("a bug") }}
	writer := must(over(t, backend).SaveWriter(t.Context(), bash))
	must(writer.Write(make([]byte, 4<<20)))
	equal(t, backend.writers.Load(), 1)
	check(writer.Close())
	equal(t, backend.writers.Load(), 0)
}

// sloppyBackend breaks its contract without saying so.
type sloppyBackend struct {
	spill.Backend
	writer spill.ObjectWriter
	filled int
}

func (b sloppyBackend) Begin(string) (spill.ObjectWriter, error) { return b.writer, nil }

func (b sloppyBackend) Read(key string, offset int64, buffer []byte) (int, error) {
	_, err := b.Backend.Read(key, offset, buffer)
	return b.filled, err
}

func (sloppyBackend) List(string) ([]spill.Object, error) {
	return []spill.Object{{Key: "timeless"}}, nil
}

type shortWriter struct{ mapWriter }

func (*shortWriter) Write(piece []byte) (int, error) { return len(piece) - 1, nil }

func TestABackendsNonsenseIsAnError(t *testing.T) {
	sound := &mapBackend{}
	locator := save(t, over(t, sound), "kept")
	named := func(err error, message string) {
		t.Helper()
		is(t, err, spill.ErrIO)
		contains(t, fmt.Sprint(err), message)
	}
	named(errorOf(over(t, sloppyBackend{Backend: sound}).SaveString(t.Context(), "x", bash)), "neither a writer nor an error")
	named(errorOf(over(t, sloppyBackend{Backend: sound, writer: &shortWriter{}}).SaveString(t.Context(), "x", bash)), "short write")
	named(errorOf(over(t, sloppyBackend{Backend: sound}).List(t.Context())), "timeless")
	for _, filled := range []int{-1, 1 << 30} {
		named(errorOf(over(t, sloppyBackend{Backend: sound, filled: filled}).Fetch(t.Context(), locator)), "claims")
	}
	is(t, errorOf(spill.WithBackend(nil, spill.Options{})), spill.ErrInvalidArgument)
}

func TestForgottenHandlesReleaseTheBackend(t *testing.T) {
	backend := func() weak.Pointer[mapBackend] {
		backend := &mapBackend{}
		session := must(must(spill.WithBackend(backend, spill.Options{})).Session("a", spill.Policy{}))
		save(t, session, "committed")
		must(must(session.SaveWriter(t.Context(), bash)).Write(make([]byte, 4<<20)))
		return weak.Make(backend)
	}()
	for tries := 0; backend.Value() != nil; tries++ {
		if tries == 1000 {
			t.Fatal("something still holds the back end")
		}
		time.Sleep(10 * time.Millisecond)
		runtime.GC()
	}
}
