package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	// cancelGracePeriod is how long after a result was written its cancellation may still arrive. A client
	// that has sent one throws the result away.
	cancelGracePeriod = 100 * time.Millisecond
	// writeTimeout is how long a client that does not read may hold up a delivery.
	writeTimeout = 5 * time.Second
	// maxCancellationSize is more bytes than a cancellation has. The rest of a longer line is not examined.
	maxCancellationSize = 16 << 10
)

var errNotReceived = errors.New("the client did not take the result")

// resultTracker finds out whether a result has reached the client. It watches the lines that pass between the
// SDK and the client, because the SDK does not tell a handler what became of its result.
type resultTracker struct {
	out   io.Writer
	clock forge.Clock

	mu      sync.Mutex
	current *trackedResult
}

// trackedResult is the state of the one result that is being tracked.
type trackedResult struct {
	id      jsonrpc.ID
	request context.Context
	// written is set once the result has been written to the client.
	written atomic.Bool
	// wanted is ended, by drop, when it is known that the result will not be used.
	wanted context.Context
	drop   context.CancelFunc
}

func newResultTracker(out io.Writer, clock forge.Clock) *resultTracker {
	return &resultTracker{out: out, clock: clock}
}

// track starts to track the result of a request. The function that it returns waits until the client has the
// result, or returns errNotReceived. One result is tracked at a time.
func (t *resultTracker) track(request context.Context, id jsonrpc.ID) (awaitReceipt func() error) {
	result := &trackedResult{id: id, request: request}
	result.wanted, result.drop = context.WithCancel(context.WithoutCancel(request))
	t.setCurrent(result)

	return func() error {
		defer t.setCurrent(nil)
		defer result.drop()
		select {
		case <-request.Done(): // the SDK also ends the request after it has written the result
		case <-result.wanted.Done():
		case <-time.After(writeTimeout):
		}

		if !result.written.Load() {
			return errNotReceived
		}
		if cancelled := t.clock.Sleep(result.wanted, cancelGracePeriod); cancelled != nil {
			return errNotReceived
		}
		return nil
	}
}

func (t *resultTracker) setCurrent(r *trackedResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = r
}

// forEachMessage calls inspect for each JSON-RPC message in a line, if a result is being tracked.
func (t *resultTracker) forEachMessage(line []byte, inspect func(*trackedResult, gjson.Result)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == nil {
		return
	}
	for _, message := range gjson.ParseBytes(line).Array() { // a batch, or a single message
		inspect(t.current, message)
	}
}

func (r *trackedResult) hasID(id gjson.Result) bool {
	if number, ok := r.id.Raw().(int64); ok {
		return id.Type == gjson.Number && id.Int() == number
	}
	return id.Value() == r.id.Raw()
}

// Write passes one whole line from the SDK to the client, and notes whether it holds the tracked result.
func (t *resultTracker) Write(line []byte) (int, error) {
	n, err := t.out.Write(line)
	if err != nil {
		return n, err
	}

	t.forEachMessage(line, func(result *trackedResult, message gjson.Result) {
		isResult := result.hasID(message.Get("id")) && message.Get("result.structuredContent").Exists()
		if isResult && result.request.Err() == nil {
			result.written.Store(true)
		}
	})
	return n, nil
}

// Close does nothing, since the output belongs to the process.
func (t *resultTracker) Close() error { return nil }

// watchInput returns a reader that passes the client's input on, and notes the cancellations in it.
func (t *resultTracker) watchInput(in io.Reader) io.Reader {
	return io.TeeReader(in, &cancelWatcher{tracker: t})
}

// cancelWatcher is written a copy of the client's input, and drops the tracked result if that cancels it.
type cancelWatcher struct {
	tracker *resultTracker
	line    []byte
}

func (c *cancelWatcher) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if len(c.line) < maxCancellationSize {
			c.line = append(c.line, part...)
		}
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}

		c.tracker.forEachMessage(c.line, func(result *trackedResult, message gjson.Result) {
			isCancellation := message.Get("method").Str == "notifications/cancelled"
			if isCancellation && result.hasID(message.Get("params.requestId")) {
				result.drop()
			}
		})
		c.line = c.line[:0]
	}
	return len(data), nil
}
