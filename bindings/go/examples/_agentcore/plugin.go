// Package spillplugin replaces agentcore's spill plugin with one that libspill drives. The model gets search, line
// ranges and JSON pointers, and runs without a durable session are fenced from each other.
//
// Copy this file into a module that has agentcore. The underscore in its folder's name keeps it out of libspill's
// own build, which has no dependencies.
package spillplugin

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/lohi-ai/agentray/agentcore"

	spill "libspill"
)

// Plugin is an agentcore.Plugin and an agentcore.ExtensionFactory. The rest of its policy is the store's.
type Plugin struct {
	// Store keeps the results. Without one, the plugin declines every run.
	Store *spill.Store
	// MaxInlineBytes is the cap. 0 means the run's MaxToolResultLen.
	MaxInlineBytes int
	// ExcludeTools are left to the loop, which truncates their results at its own limit.
	ExcludeTools []string
}

// To returns a plugin that spills into store at the run's own limit.
func To(store *spill.Store) Plugin { return Plugin{Store: store} }

// Name is that of the plugin that this one replaces.
func (Plugin) Name() string { return "spill" }

// Register makes the plugin an extension of every run.
func (p Plugin) Register(registry *agentcore.Registry) error {
	registry.AddExtension(p)
	return nil
}

// BeginRun declines a run that has no store or no cap.
func (p Plugin) BeginRun(_ context.Context, info agentcore.RunInfo) (agentcore.Extension, error) {
	policy := spill.Policy{MaxBytes: p.MaxInlineBytes, ExcludeTools: p.ExcludeTools}
	if policy.MaxBytes <= 0 {
		policy.MaxBytes = info.Limits.MaxToolResultLen
	}
	if p.Store == nil || policy.MaxBytes <= 0 {
		return nil, nil
	}
	id := info.Owner
	if info.SessionID == "" {
		// Such a run's Owner has only 32 random bits, so in a store that outlives many runs, two would share one.
		id += "_" + rand.Text()
	}
	session, err := p.Store.Session(id, policy)
	if err != nil {
		return nil, err
	}
	tool := session.Tool()
	schema := agentcore.ToolSchema{Name: tool.Name, Description: tool.Description}
	if err := json.Unmarshal(tool.Parameters, &schema.Parameters); err != nil {
		return nil, err
	}
	return &run{reader{session, schema}, info.Limits.MaxToolResultLen}, nil
}

type run struct {
	reader    reader
	loopLimit int
}

func (*run) Name() string { return "spill" }

func (r *run) Tools() []agentcore.Tool { return []agentcore.Tool{r.reader} }

func (r *run) InterceptToolResult(
	ctx context.Context, call agentcore.ToolCall, result string, runErr error,
) agentcore.ToolResultDecision {
	// The loop ignores a replacement for a failed call.
	if runErr != nil {
		return agentcore.ToolResultDecision{}
	}
	bounded := r.reader.session.BoundString(ctx, result, spill.Call{Tool: call.Name, CallID: call.ID, Label: "result"})
	if bounded.Outcome == spill.OutcomeSpilled {
		return agentcore.ToolResultDecision{Result: bounded.Text, Replace: true, Meta: bounded.Locator}
	}
	// The loop cuts whatever no extension replaced at its own limit, which may be below the cap.
	isBounded := bounded.Reason == spill.ReasonFits || call.Name == r.reader.Name()
	wouldBeCut := r.loopLimit > 0 && len(result) > r.loopLimit
	if isBounded && (wouldBeCut || bounded.Text != result) {
		return agentcore.ToolResultDecision{Result: bounded.Text, Replace: true}
	}
	return agentcore.ToolResultDecision{}
}

type reader struct {
	session *spill.Session
	schema  agentcore.ToolSchema
}

func (r reader) Name() string { return r.schema.Name }

func (r reader) Schema() agentcore.ToolSchema { return r.schema }

// SelfGated is on the tool, because the loop does not look for it on the extension.
func (reader) SelfGated() bool { return true }

func (reader) Parallel() bool { return true }

// Run returns the model's mistakes as text, because three errors in a row would disable the tool.
func (r reader) Run(ctx context.Context, arguments string) (string, error) {
	return r.session.CallTool(ctx, arguments).Text, nil
}
