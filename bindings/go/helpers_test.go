package spill_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	spill "libspill"
)

var bash = spill.Call{Tool: "bash"}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.500s\nwant %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func is(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got the error %v, want %v", err, kind)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %.2000q", part, text)
	}
}

// seq is the output of `seq count`.
func seq(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, i+1)
	}
	return text.String()
}

func openAt(t *testing.T, location string, options spill.Options) *spill.Store {
	store := must(spill.Open(t.Context(), location, options))
	t.Cleanup(func() { store.Close() })
	return store
}

func openFile(t *testing.T, options spill.Options) *spill.Store {
	return openAt(t, filepath.Join(t.TempDir(), "spill.db"), options)
}

// inMemory is the session "a" of a new store.
func inMemory(t *testing.T, policy spill.Policy) (*spill.Store, *spill.Session) {
	store := openAt(t, "memory:", spill.Options{})
	return store, must(store.Session("a", policy))
}

func save(t *testing.T, session *spill.Session, content string) string {
	return must(session.SaveString(t.Context(), content, bash)).Locator
}
