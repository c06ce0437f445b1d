package agentcorespill_test

import (
	"errors"
	"path/filepath"
	"strconv"
	"testing"

	spill "libspill"
	"libspill/agentcorespill"
	"libspill/agentcorespill/internal/standin"
)

func open(t *testing.T, location string) (*spill.Store, standin.Store) {
	t.Helper()
	store, err := spill.Open(t.Context(), location, spill.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store, agentcorespill.New[standin.SpillRequest, standin.SpillRecord, standin.SpillSlice](store, standin.ErrSpillNotFound)
}

func save(t *testing.T, adapter standin.Store, content string) string {
	t.Helper()
	saved, err := adapter.SaveText(t.Context(), standin.SpillRequest{
		SessionID: "run", ToolName: "bash", CallID: "c1", Label: "result", SuggestedName: "out.txt", Content: content,
	})
	if err != nil || saved.Bytes != len(content) {
		t.Fatalf("saved %+v: %v", saved, err)
	}
	return saved.Locator
}

func TestSavedTextReadsBackWithItsDescription(t *testing.T) {
	store, adapter := open(t, "memory:")
	locator := save(t, adapter, "añb")
	want := standin.SpillSlice{Content: "b", Offset: 3, Total: 4, EOF: true}
	if page, err := adapter.ReadText(t.Context(), locator, 2, 0); err != nil || page != want {
		t.Errorf("read %+v: %v", page, err)
	}
	session, _ := store.Session("run", spill.Policy{})
	a, err := session.Describe(t.Context(), locator)
	if err != nil || [4]string{a.Tool, a.CallID, a.Label, a.Name} != [4]string{"bash", "c1", "result", "out.txt"} {
		t.Errorf("described %+v: %v", a, err)
	}
}

func TestAResumedRunReadsOnlyOnceItsOwnershipIsChecked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spill.db")
	store, adapter := open(t, path)
	locator := save(t, adapter, "kept")
	store.Close()

	_, adapter = open(t, path)
	if adapter.OwnsSpill(locator, "another run") || adapter.OwnsSpill(locator, "") {
		t.Error("a stranger owns it")
	}
	if _, err := adapter.ReadText(t.Context(), locator, 0, 0); err != standin.ErrSpillNotFound {
		t.Errorf("read without an owner: %v", err)
	}
	if !adapter.OwnsSpill(locator, "run") {
		t.Fatal("the run does not own it")
	}
	if page, err := adapter.ReadText(t.Context(), locator, 0, 0); page.Content != "kept" {
		t.Errorf("read %+v: %v", page, err)
	}
}

func TestARunWithoutADurableSessionSavesNothing(t *testing.T) {
	_, adapter := open(t, "memory:")
	if _, err := adapter.SaveText(t.Context(), standin.SpillRequest{Content: "x"}); !errors.Is(err, spill.ErrInvalidArgument) {
		t.Error(err)
	}
}

func TestAMissIsThePluginsErrorAndAFaultIsNot(t *testing.T) {
	store, adapter := open(t, "memory:")
	locator := save(t, adapter, "gone")
	if _, err := store.Collect(t.Context(), 0, false); err != nil {
		t.Fatal(err)
	}
	if _, err := adapter.ReadText(t.Context(), locator, 0, 0); err != standin.ErrSpillNotFound {
		t.Errorf("a removed artifact: %v", err)
	}
	store.Close()
	if _, err := adapter.ReadText(t.Context(), locator, 0, 0); !errors.Is(err, spill.ErrClosed) {
		t.Errorf("a closed store: %v", err)
	}
}

func TestOldLocatorsAreForgottenButStayReadable(t *testing.T) {
	if testing.Short() {
		t.Skip("saves 8,192 artifacts")
	}
	_, adapter := open(t, "memory:")
	first := save(t, adapter, "first")
	for i := range 8192 {
		save(t, adapter, strconv.Itoa(i))
		if i == 4095 {
			if _, err := adapter.ReadText(t.Context(), first, 0, 0); err != nil {
				t.Fatalf("forgotten too soon: %v", err)
			}
		}
	}
	if _, err := adapter.ReadText(t.Context(), first, 0, 0); err != standin.ErrSpillNotFound {
		t.Errorf("still remembered: %v", err)
	}
	adapter.OwnsSpill(first, "run")
	if page, err := adapter.ReadText(t.Context(), first, 0, 0); page.Content != "first" {
		t.Errorf("read %+v: %v", page, err)
	}
}
