package spill_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	spill "libspill"
)

// suite is tests/conformance.json, which explains its own fields.
type suite struct {
	Hint   string
	Inputs map[string][]struct {
		Text, Hex string
		Repeat    int
	}
	Cases []struct {
		Name  string
		Steps []step
	}
	content map[string][]byte
}

type step struct {
	Op, Session, Input, Peer string
	Of                       []string
	Tool, Label, Name        string
	CallID                   string `json:"call_id"`
	MaxBytes                 int    `json:"max_bytes"`
	Shape                    spill.Shape
	Piece, Limit             int
	Offset                   int64
	Arguments                map[string]any
	OlderThanMs              time.Duration `json:"older_than_ms"`
	DryRun                   bool          `json:"dry_run"`
	NotFound                 bool          `json:"not_found"`
}

func TestAGoBackendAnswersAsTheStoreInMemoryDoes(t *testing.T) {
	s := loadSuite()
	if len(s.Cases) == 0 {
		t.Error("the suite has no cases")
	}
	for _, c := range s.Cases {
		t.Run(c.Name, func(t *testing.T) {
			options := spill.Options{Policy: spill.Policy{Hint: s.Hint}}
			reference, host := openAt(t, "memory:", options), must(spill.WithBackend(&faultyBackend{}, options))
			defer host.Close()
			for _, step := range c.Steps {
				want, wantErr := s.answer(t.Context(), reference, step)
				got, err := s.answer(t.Context(), host, step)
				equal(t, got, want)
				equal(t, err, wantErr)
				if step.NotFound {
					is(t, err, spill.ErrNotFound)
				} else {
					is(t, err, nil)
				}
				if t.Failed() {
					t.Fatalf("at %+v", step)
				}
			}
		})
	}
}

func loadSuite() *suite {
	s := &suite{content: map[string][]byte{}}
	check(json.Unmarshal(must(os.ReadFile("../../tests/conformance.json")), s))
	for name, parts := range s.Inputs {
		var content bytes.Buffer
		for _, part := range parts {
			for n := range max(part.Repeat, 1) {
				content.Write(must(hex.DecodeString(part.Hex)))
				content.WriteString(strings.ReplaceAll(part.Text, "{n}", strconv.Itoa(n+1)))
			}
		}
		s.content[name] = content.Bytes()
	}
	return s
}

func (s *suite) answer(ctx context.Context, store *spill.Store, step step) (any, error) {
	switch step.Op {
	case "stats":
		stats, err := store.Stats(ctx)
		stats.StoreBytes = 0
		return stats, err
	case "collect":
		return store.Collect(ctx, step.OlderThanMs*time.Millisecond, step.DryRun)
	}
	session := must(store.Session(step.Session, spill.Policy{MaxBytes: step.MaxBytes, Shape: step.Shape}))
	if step.Input != "" {
		return keep(ctx, session, step, s.content[step.Input])
	}
	var locator string
	if step.Of != nil {
		locator = must(spill.Locator(step.Of[0], s.content[step.Of[1]]))
	}
	return ask(ctx, session, step, locator)
}

func keep(ctx context.Context, session *spill.Session, step step, content []byte) (any, error) {
	call := spill.Call{Tool: step.Tool, CallID: step.CallID, Label: step.Label, Name: step.Name}
	pour := func(writer io.Writer) {
		for piece := range slices.Chunk(content, step.Piece) {
			must(writer.Write(piece))
		}
	}
	switch {
	case step.Op == "save" && step.Piece == 0:
		return portable(session.Save(ctx, content, call))
	case step.Op == "save":
		writer := must(session.SaveWriter(ctx, call))
		pour(writer)
		return portable(writer.Finish())
	case step.Op == "bound" && step.Piece == 0:
		bounded := session.Bound(ctx, content, call)
		return bounded, bounded.Cause
	case step.Op == "bound":
		writer := session.BoundWriter(ctx, call)
		pour(writer)
		bounded := writer.Finish()
		return bounded, bounded.Cause
	}
	panic("no op takes an input: " + step.Op)
}

func ask(ctx context.Context, session *spill.Session, step step, locator string) (any, error) {
	switch step.Op {
	case "read":
		return session.Read(ctx, locator, step.Offset, step.Limit)
	case "read_at":
		reader, err := session.ReaderAt(ctx, locator)
		if err != nil {
			return nil, err
		}
		buffer := make([]byte, step.Limit)
		n, err := reader.ReadAt(buffer, step.Offset)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return buffer[:n], err
	case "fetch":
		content, err := session.Fetch(ctx, locator)
		return sha256.Sum256(content), err
	case "call_tool":
		arguments := map[string]any{"locator": locator}
		maps.Copy(arguments, step.Arguments)
		return session.CallTool(ctx, string(must(json.Marshal(arguments)))), nil
	case "owns":
		return session.Owns(ctx, locator)
	case "describe":
		return portable(session.Describe(ctx, locator))
	case "list":
		artifacts, err := session.List(ctx)
		for i := range artifacts {
			artifacts[i], _ = portable(artifacts[i], nil)
		}
		return artifacts, err
	case "notice":
		return session.Notice(ctx, locator)
	case "grant":
		return nil, session.Grant(ctx, locator, step.Peer)
	case "grant_all":
		return session.GrantAll(ctx, step.Peer)
	case "revoke":
		return nil, session.Revoke(ctx, locator, step.Peer)
	case "revoke_all":
		return session.RevokeAll(ctx, step.Peer)
	case "remove":
		return nil, session.Remove(ctx, locator)
	case "remove_all":
		return session.RemoveAll(ctx)
	}
	panic("no such op: " + step.Op)
}

// portable leaves out what may differ between stores.
func portable(artifact spill.Artifact, err error) (spill.Artifact, error) {
	artifact.Hint, artifact.Created = "", time.Time{}
	return artifact, err
}
