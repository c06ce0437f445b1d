package agentcorespill_test

import (
	"context"
	"fmt"
	"log"

	spill "libspill"
	"libspill/agentcorespill"
	// In a host, this is "github.com/lohi-ai/agentray/agentcore/plugins/spill".
	plugin "libspill/agentcorespill/internal/standin"
)

func Example() {
	ctx := context.Background()
	store, err := spill.Open(ctx, "memory:", spill.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	adapter := agentcorespill.New[plugin.SpillRequest, plugin.SpillRecord, plugin.SpillSlice](store, plugin.ErrSpillNotFound)

	// A host passes the adapter to plugin.To, and the plugin makes these calls.
	record, err := adapter.SaveText(ctx, plugin.SpillRequest{SessionID: "a", Content: "hello"})
	fmt.Println(record.Locator, err)
	fmt.Println(adapter.OwnsSpill(record.Locator, "a"), adapter.OwnsSpill(record.Locator, "b"))
	// Output:
	// spill_edd880abaefd3b4725a53360 <nil>
	// true false
}
