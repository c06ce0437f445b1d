package spill

// #include <spill.h>
import "C"

import (
	"context"
	"runtime"
	"sync"
)

// BoundWriter bounds a result that arrives in pieces, in memory that depends on the cap alone.
// Past the cap it always spills, or truncates if the save fails. A piece may end within a character.
type BoundWriter struct {
	stream  stream[*C.spill_bound_writer]
	bounded Bounded
}

// BoundWriter starts a result. Like [Session.Bound], the writer goes on when the context is done.
func (s *Session) BoundWriter(ctx context.Context, call Call) *BoundWriter {
	var handle *C.spill_bound_writer
	s.use(func(session *C.spill_session) {
		call.lend(func(call *C.spill_call) { C.spill_bound_writer_new(session, call, &handle, nil) })
	})
	w := &BoundWriter{}
	w.stream.start(context.Background(), handle, func(handle *C.spill_bound_writer) { C.spill_bound_writer_free(handle) })
	return w
}

// Write adds a piece. It fails only after Finish or Close: a failure of the store shows in the outcome alone.
func (w *BoundWriter) Write(piece []byte) (int, error) {
	return w.WriteString(view(piece))
}

// WriteString is [BoundWriter.Write] for a string.
func (w *BoundWriter) WriteString(piece string) (int, error) {
	return w.stream.write(piece, func(handle *C.spill_bound_writer, e errorOut) {
		C.spill_bound_writer_write(handle, raw(piece), size(piece), e)
	})
}

// Finish ends the result, and gives the same answer if it is called again.
// After Close the answer has no text, and its cause is [ErrClosed].
func (w *BoundWriter) Finish() Bounded {
	err := w.stream.end(func(handle *C.spill_bound_writer) error {
		var bounded *C.spill_bounded
		err := try(func(e errorOut) { C.spill_bound_writer_finish(handle, &bounded, e) })
		w.bounded = takeBounded(bounded)
		return err
	})
	if err != nil {
		return lost(w.stream.written, err)
	}
	return w.bounded
}

// Close takes back all that was written, unless the writer is finished, so it can be deferred.
// The error is always nil.
func (w *BoundWriter) Close() error {
	w.stream.abandon()
	return nil
}

// SaveWriter saves content that arrives in pieces. It holds no lock between writes.
type SaveWriter struct {
	stream   stream[*C.spill_save_writer]
	artifact Artifact
}

// SaveWriter starts a save. Once the context is done, the writer fails and publishes nothing.
func (s *Session) SaveWriter(ctx context.Context, call Call) (*SaveWriter, error) {
	var handle *C.spill_save_writer
	err := s.do(ctx, func(session *C.spill_session, e errorOut) {
		call.lend(func(call *C.spill_call) { C.spill_save_writer_new(session, call, &handle, e) })
	})
	if err != nil {
		return nil, err
	}
	w := &SaveWriter{}
	w.stream.start(ctx, handle, func(handle *C.spill_save_writer) { C.spill_save_writer_free(handle) })
	return w, nil
}

// Write adds a piece. A failure is final, and Finish reports it again.
func (w *SaveWriter) Write(piece []byte) (int, error) {
	return w.WriteString(view(piece))
}

// WriteString is [SaveWriter.Write] for a string.
func (w *SaveWriter) WriteString(piece string) (int, error) {
	return w.stream.write(piece, func(handle *C.spill_save_writer, e errorOut) {
		C.spill_save_writer_write(handle, raw(piece), size(piece), e)
	})
}

// Finish publishes the artifact, and gives the same answer if it is called again. After Close it is [ErrClosed].
func (w *SaveWriter) Finish() (Artifact, error) {
	err := w.stream.end(func(handle *C.spill_save_writer) error {
		var artifact *C.spill_artifact
		err := try(func(e errorOut) { C.spill_save_writer_finish(handle, &artifact, e) })
		w.artifact = takeArtifact(artifact)
		return err
	})
	return w.artifact, err
}

// Close takes back all that was written, unless the writer is finished, so it can be deferred.
// The error is always nil.
func (w *SaveWriter) Close() error {
	w.stream.abandon()
	return nil
}

var errWriterClosed = &failure{ErrClosed, "the writer is finished or closed"}

// stream is the life of a C writer, which only one thread at a time may use.
type stream[Handle any] struct {
	ctx     context.Context
	free    func(Handle)
	cleanup runtime.Cleanup

	mutex sync.Mutex
	// Once the stream is no longer open, nothing changes.
	open    bool
	handle  Handle
	written int64
	err     error
}

func (s *stream[Handle]) start(ctx context.Context, handle Handle, free func(Handle)) {
	s.ctx, s.handle, s.free, s.open = ctx, handle, free, true
	s.cleanup = freeAfter(s, handle, free)
}

func (s *stream[Handle]) write(piece string, write func(handle Handle, e errorOut)) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.open {
		return 0, errWriterClosed
	}
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if err := try(func(e errorOut) { write(s.handle, e) }); err != nil {
		return 0, err
	}
	s.written += int64(len(piece))
	return len(piece), nil
}

// end calls finish unless the stream has ended, and returns how it ended.
func (s *stream[Handle]) end(finish func(Handle) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.open {
		if s.err = s.ctx.Err(); s.err == nil {
			s.err = finish(s.handle)
		}
		s.release()
	}
	return s.err
}

func (s *stream[Handle]) abandon() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.open {
		s.err = errWriterClosed
		s.release()
	}
}

func (s *stream[Handle]) release() {
	s.cleanup.Stop()
	s.free(s.handle)
	s.open = false
}
