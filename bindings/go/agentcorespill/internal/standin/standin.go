// Package standin has types with the structure of those in agentcore's spill plugin, for tests.
package standin

import (
	"context"
	"errors"
)

// These have the same names there.
type (
	SpillRequest struct{ SessionID, ToolName, CallID, Label, SuggestedName, Content string }
	SpillRecord  struct {
		Locator, RetrievalHint string
		Bytes                  int
	}
	SpillSlice struct {
		Content       string
		Offset, Total int
		EOF           bool
	}
)

// Store is the plugin's SpillStore and SpillOwner together.
type Store interface {
	SaveText(context.Context, SpillRequest) (SpillRecord, error)
	ReadText(context.Context, string, int, int) (SpillSlice, error)
	OwnsSpill(locator, sessionID string) bool
}

// ErrSpillNotFound is the plugin's error for a miss.
var ErrSpillNotFound = errors.New("no such artifact")
