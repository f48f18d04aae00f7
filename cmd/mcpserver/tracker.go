package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	// cancelGracePeriod is how long after a result its cancellation may still come in. A
	// client that has sent one throws the result away.
	cancelGracePeriod = 100 * time.Millisecond
	// writeTimeout is how long a client that does not read may hold an agent's lock.
	writeTimeout = 5 * time.Second
	// maxCancellationSize is more bytes than a cancellation has.
	maxCancellationSize = 16 << 10
)

var errNotReceived = errors.New("the client did not take the result")

// resultTracker looks at the lines that pass between the SDK and the client, because the
// SDK does not tell a handler what became of its result.
type resultTracker struct {
	out   io.Writer
	clock forge.Clock

	mu      sync.Mutex
	current *trackedResult
}

// trackedResult follows one result.
type trackedResult struct {
	id      jsonrpc.ID
	request context.Context
	written chan struct{}
	// wanted ends when it is known that the result will not be used.
	wanted context.Context
	drop   context.CancelFunc
}

func newResultTracker(out io.Writer, clock forge.Clock) *resultTracker {
	return &resultTracker{out: out, clock: clock}
}

// track follows the result of a request, and returns what waits to learn that
// the client has it. One result is followed at a time.
func (w *resultTracker) track(request context.Context, id jsonrpc.ID) (await func() error) {
	r := &trackedResult{id: id, request: request, written: make(chan struct{}, 1)}
	r.wanted, r.drop = context.WithCancel(context.WithoutCancel(request))
	w.setCurrent(r)
	return func() error {
		defer w.setCurrent(nil)
		defer r.drop()
		select {
		case <-request.Done(): // which it also is after the write
		case <-r.wanted.Done():
		case <-time.After(writeTimeout):
		}
		if len(r.written) == 0 || w.clock.Sleep(r.wanted, cancelGracePeriod) != nil {
			return errNotReceived
		}
		return nil
	}
}

func (w *resultTracker) setCurrent(r *trackedResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current = r
}

// forEachMessage visits the messages of a line, if a result is being followed.
func (w *resultTracker) forEachMessage(line []byte, visit func(*trackedResult, gjson.Result)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current != nil {
		for _, message := range gjson.ParseBytes(line).Array() { // a batch, or one
			visit(w.current, message)
		}
	}
}

func (r *trackedResult) hasID(id gjson.Result) bool {
	if number, ok := r.id.Raw().(int64); ok {
		return id.Type == gjson.Number && id.Int() == number
	}
	return id.Value() == r.id.Raw()
}

// Write takes one whole line from the SDK.
func (w *resultTracker) Write(line []byte) (int, error) {
	n, err := w.out.Write(line)
	w.forEachMessage(line, func(r *trackedResult, m gjson.Result) {
		good := err == nil && m.Get("result.structuredContent").Exists() && r.request.Err() == nil
		if good && r.hasID(m.Get("id")) && len(r.written) == 0 {
			r.written <- struct{}{}
		}
	})
	return n, err
}

// Close leaves the output to the process.
func (w *resultTracker) Close() error { return nil }

// watchInput passes the client's input on, and notes the cancellations in it.
func (w *resultTracker) watchInput(in io.Reader) io.Reader {
	return io.TeeReader(in, &cancelWatcher{tracker: w})
}

type cancelWatcher struct {
	tracker *resultTracker
	line    []byte
}

func (l *cancelWatcher) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if len(l.line) < maxCancellationSize {
			l.line = append(l.line, part...)
		}
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		l.tracker.forEachMessage(l.line, func(r *trackedResult, m gjson.Result) {
			if m.Get("method").Str == "notifications/cancelled" && r.hasID(m.Get("params.requestId")) {
				r.drop()
			}
		})
		l.line = l.line[:0]
	}
	return len(data), nil
}
