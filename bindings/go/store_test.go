package spill_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	spill "libspill"
)

// noise does not compress.
func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	must(io.ReadFull(rand.NewChaCha8([32]byte{seed}), content))
	return content
}

func TestTheVersionIsTheLibrarys(t *testing.T) {
	manifest := must(os.ReadFile("../../Cargo.toml"))
	equal(t, spill.Version(), string(regexp.MustCompile(`(?m)^version = "(.*)"`).FindSubmatch(manifest)[1]))
}

func TestArtifactsOutliveTheStoresHandle(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "spill.db")
	store := openAt(t, path, spill.Options{Relaxed: true, Timeout: time.Second})
	locator := save(t, must(store.Session("a", spill.Policy{})), "kept")
	store.Close()
	session := must(openAt(t, path, spill.Options{}).Session("a", spill.Policy{}))
	equal(t, string(must(session.Fetch(t.Context(), locator))), "kept")
}

func TestAFailedOpenNamesItsCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	check(os.WriteFile(path, []byte(seq(1000)), 0o600))
	err := errorOf(spill.Open(t.Context(), path, spill.Options{}))
	is(t, err, spill.ErrNotAStore)
	contains(t, err.Error(), path)
	is(t, errorOf(spill.Open(cancelled(), "memory:", spill.Options{})), context.Canceled)
	for _, options := range []spill.Options{
		{MaxArtifactBytes: -1},
		{MaxArtifactBytes: 1 << 50},
		{MaxStoreBytes: -1},
		{CollectWhenFull: -1},
		{CollectWhenFull: time.Millisecond},
		{Timeout: -1},
		{S3: map[string]string{"region": "\xff"}},
		{Timeout: time.Microsecond},
		{Timeout: 48 * time.Hour},
	} {
		is(t, errorOf(spill.Open(t.Context(), "memory:", options)), spill.ErrInvalidArgument)
	}
}

func TestS3SettingsReachTheServer(t *testing.T) {
	var authorization atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	store, err := spill.Open(t.Context(), "s3://bucket/prefix", spill.Options{S3: map[string]string{
		"endpoint": server.URL, "allow_http": "true", "region": "here", "access_key_id": "id", "secret_access_key": "secret",
	}})
	if errors.Is(err, spill.ErrUnsupported) {
		t.Skip(err)
	}
	if err == nil {
		defer store.Close()
		_, err = must(store.Session("a", spill.Policy{})).SaveString(t.Context(), "x", bash)
	}
	is(t, err, spill.ErrPermissionDenied)
	signed, _ := authorization.Load().(string)
	contains(t, signed, "Credential=id/")
	contains(t, signed, "/here/s3/")
}

func TestLimitsRefuseASave(t *testing.T) {
	store := openFile(t, spill.Options{MaxArtifactBytes: 800 << 10, MaxStoreBytes: 1 << 20})
	session := must(store.Session("a", spill.Policy{}))
	is(t, errorOf(session.Save(t.Context(), make([]byte, 900<<10), bash)), spill.ErrTooLarge)
	must(session.Save(t.Context(), noise(1, 600<<10), bash))
	is(t, errorOf(session.Save(t.Context(), noise(2, 600<<10), bash)), spill.ErrStoreFull)
}

func TestCollectRemovesOnlyWhatIsIdle(t *testing.T) {
	store, session := inMemory(t, spill.Policy{})
	save(t, session, "one")
	save(t, session, "three")
	stats := must(store.Stats(t.Context()))
	equal(t, stats, spill.Stats{Sessions: 1, Artifacts: 2, TotalBytes: 8, StoreBytes: max(stats.StoreBytes, 9)})

	everything := spill.Collected{Sessions: 1, Artifacts: 2, TotalBytes: 8}
	is(t, errorOf(store.Collect(t.Context(), -time.Hour, false)), spill.ErrInvalidArgument)
	equal(t, must(store.Collect(t.Context(), time.Hour, false)), spill.Collected{})
	equal(t, must(store.Collect(t.Context(), 0, true)), everything)
	equal(t, must(store.Collect(t.Context(), 0, false)), everything)
	equal(t, must(store.Stats(t.Context())).Artifacts, 0)
}
