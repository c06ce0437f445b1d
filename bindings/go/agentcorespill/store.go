// Package agentcorespill lets the spill plugin of agentcore (github.com/lohi-ai/agentray/agentcore/plugins/spill)
// keep its artifacts in a libspill store.
//
// The plugin's types are type parameters here, so this package does not import it, and the compiler checks that
// they still have the fields that it was written for.
package agentcorespill

import (
	"context"
	"errors"
	"sync"

	spill "libspill"
)

// SpillRequest matches the plugin's type of that name.
type SpillRequest interface{ ~request }

// SpillRecord matches the plugin's type of that name.
type SpillRecord interface{ ~record }

// SpillSlice matches the plugin's type of that name.
type SpillSlice interface{ ~slice }

type (
	request = struct{ SessionID, ToolName, CallID, Label, SuggestedName, Content string }
	record  = struct {
		Locator, RetrievalHint string
		Bytes                  int
	}
	slice = struct {
		Content       string
		Offset, Total int
		EOF           bool
	}
)

// Store implements the plugin's SpillStore and SpillOwner. It is safe for concurrent use.
//
// It needs runs with a durable session. The others all have the empty id, which would be no fence,
// so their saves fail and the loop truncates.
type Store[Request SpillRequest, Record SpillRecord, Slice SpillSlice] struct {
	store    *spill.Store
	notFound error
	owners   owners
}

// New adapts a store. Pass the plugin's ErrSpillNotFound as notFound.
func New[Request SpillRequest, Record SpillRecord, Slice SpillSlice](
	store *spill.Store, notFound error,
) *Store[Request, Record, Slice] {
	return &Store[Request, Record, Slice]{store: store, notFound: notFound}
}

// SaveText saves a result as the request's session.
func (s *Store[Request, Record, Slice]) SaveText(ctx context.Context, req Request) (Record, error) {
	r := request(req)
	session, err := s.store.Session(r.SessionID, spill.Policy{})
	if err != nil {
		return Record{}, err
	}
	call := spill.Call{Tool: r.ToolName, CallID: r.CallID, Label: r.Label, Name: r.SuggestedName}
	artifact, err := session.SaveString(ctx, r.Content, call)
	if err != nil {
		return Record{}, err
	}
	s.owners.remember(artifact.Locator, session)
	return Record(record{artifact.Locator, artifact.Hint, int(artifact.TotalBytes)}), nil
}

// OwnsSpill reports whether the session holds the artifact. The plugin's interface has no room for an error,
// so a fault of the store is a "no".
func (s *Store[Request, Record, Slice]) OwnsSpill(locator, sessionID string) bool {
	session, err := s.store.Session(sessionID, spill.Policy{})
	if err != nil {
		return false
	}
	if owns, _ := session.Owns(context.Background(), locator); !owns {
		return false
	}
	s.owners.remember(locator, session)
	return true
}

// ReadText returns a page. The plugin names no session here, but calls OwnsSpill before every read, and that is the
// fence: the page is read as the session that was last found to own the locator, or that saved it.
func (s *Store[Request, Record, Slice]) ReadText(ctx context.Context, locator string, offset, limit int) (Slice, error) {
	session := s.owners.recall(locator)
	if session == nil {
		return Slice{}, s.notFound
	}
	page, err := session.Read(ctx, locator, int64(offset), limit)
	if errors.Is(err, spill.ErrNotFound) {
		err = s.notFound
	}
	return Slice(slice{page.Content, int(page.Offset), int(page.TotalBytes), page.IsLast}), err
}

// generation is how many of the latest locators are sure to be remembered. One need only last from OwnsSpill to the
// read that follows it, and a server that runs for months must not keep them all.
const generation = 4096

type owners struct {
	mutex        sync.Mutex
	young, older map[string]*spill.Session
}

func (o *owners) remember(locator string, session *spill.Session) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.young == nil || len(o.young) == generation {
		o.young, o.older = map[string]*spill.Session{}, o.young
	}
	o.young[locator] = session
}

func (o *owners) recall(locator string) *spill.Session {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if session, ok := o.young[locator]; ok {
		return session
	}
	return o.older[locator]
}
