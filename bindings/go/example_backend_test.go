package spill_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	spill "libspill"
)

// mapBackend keeps objects in memory. A host's would keep them in its database or its object store.
type mapBackend struct {
	objects sync.Map
}

type mapObject struct {
	content  []byte
	modified time.Time
}

func (b *mapBackend) Begin(string) (spill.ObjectWriter, error) {
	return &mapWriter{backend: b}, nil
}

func (b *mapBackend) Read(key string, offset int64, buffer []byte) (int, error) {
	object, ok := b.objects.Load(key)
	if !ok {
		return 0, spill.ErrNotFound
	}
	return bytes.NewReader(object.(mapObject).content).ReadAt(buffer, offset)
}

func (b *mapBackend) List(prefix string) (found []spill.Object, _ error) {
	for key, object := range b.objects.Range {
		if key, object := key.(string), object.(mapObject); strings.HasPrefix(key, prefix) {
			found = append(found, spill.Object{Key: key, Size: int64(len(object.content)), Modified: object.modified})
		}
	}
	return found, nil
}

func (b *mapBackend) Remove(key string) error {
	b.objects.Delete(key)
	return nil
}

type mapWriter struct {
	bytes.Buffer
	backend *mapBackend
}

func (w *mapWriter) Commit(key string, replace bool) error {
	object := mapObject{w.Bytes(), time.Now()}
	if replace {
		w.backend.objects.Store(key, object)
	} else {
		w.backend.objects.LoadOrStore(key, object)
	}
	return nil
}

func (*mapWriter) Abort() {}

func ExampleWithBackend() {
	store, err := spill.WithBackend(&mapBackend{}, spill.Options{})
	check(err)
	defer store.Close()

	ctx, session := context.Background(), must(store.Session("run-1", spill.Policy{}))
	bounded := session.BoundString(ctx, seq(100_000), spill.Call{Tool: "bash"})
	page, err := session.Read(ctx, bounded.Locator, 0, 6)
	fmt.Printf("%s %q %v\n", bounded.Outcome, page.Content, err)
	// Output: spilled "1\n2\n3\n" <nil>
}
