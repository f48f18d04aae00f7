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
	// crossing is how long after a result its cancellation may still come in. A
	// client that has sent one throws the result away.
	crossing = 100 * time.Millisecond
	// writeLimit is how long a client that does not read may hold an agent's lock.
	writeLimit = 5 * time.Second
	// maxNotice is more bytes than a cancellation has.
	maxNotice = 16 << 10
)

var errNotReceived = errors.New("the client did not take the result")

// wire looks at the lines that pass between the SDK and the client, because the
// SDK does not tell a handler what became of its result.
type wire struct {
	out   io.Writer
	clock forge.Clock

	mu      sync.Mutex
	awaited *receipt
}

// receipt follows one result.
type receipt struct {
	id      jsonrpc.ID
	request context.Context
	written chan struct{}
	// wanted ends when it is known that the result will not be used.
	wanted context.Context
	drop   context.CancelFunc
}

func newWire(out io.Writer, clock forge.Clock) *wire { return &wire{out: out, clock: clock} }

// expect follows the result of a request, and returns what waits to learn that
// the client has it. One result is followed at a time.
func (w *wire) expect(request context.Context, id jsonrpc.ID) (await func() error) {
	r := &receipt{id: id, request: request, written: make(chan struct{}, 1)}
	r.wanted, r.drop = context.WithCancel(context.WithoutCancel(request))
	w.follow(r)
	return func() error {
		defer w.follow(nil)
		defer r.drop()
		select {
		case <-request.Done(): // which it also is after the write
		case <-r.wanted.Done():
		case <-time.After(writeLimit):
		}
		if len(r.written) == 0 || w.clock.Sleep(r.wanted, crossing) != nil {
			return errNotReceived
		}
		return nil
	}
}

func (w *wire) follow(r *receipt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited = r
}

// each visits the messages of a line, if a result is being followed.
func (w *wire) each(line []byte, visit func(*receipt, gjson.Result)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaited != nil {
		for _, message := range gjson.ParseBytes(line).Array() { // a batch, or one
			visit(w.awaited, message)
		}
	}
}

func (r *receipt) is(id gjson.Result) bool {
	if number, ok := r.id.Raw().(int64); ok {
		return id.Type == gjson.Number && id.Int() == number
	}
	return id.Value() == r.id.Raw()
}

// Write takes one whole line from the SDK.
func (w *wire) Write(line []byte) (int, error) {
	n, err := w.out.Write(line)
	w.each(line, func(r *receipt, m gjson.Result) {
		good := err == nil && m.Get("result.structuredContent").Exists() && r.request.Err() == nil
		if good && r.is(m.Get("id")) && len(r.written) == 0 {
			r.written <- struct{}{}
		}
	})
	return n, err
}

// Close leaves the output to the process.
func (w *wire) Close() error { return nil }

// tap passes the client's input on, and notes the cancellations in it.
func (w *wire) tap(in io.Reader) io.Reader { return io.TeeReader(in, &listener{wire: w}) }

type listener struct {
	wire *wire
	line []byte
}

func (l *listener) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if len(l.line) < maxNotice {
			l.line = append(l.line, part...)
		}
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		l.wire.each(l.line, func(r *receipt, m gjson.Result) {
			if m.Get("method").Str == "notifications/cancelled" && r.is(m.Get("params.requestId")) {
				r.drop()
			}
		})
		l.line = l.line[:0]
	}
	return len(data), nil
}
