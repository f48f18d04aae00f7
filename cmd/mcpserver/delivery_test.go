package mcpserver

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestNothingLostToACancelledCall(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.reviewer)
	s.sendRequest("Review it.")
	// The 👀 comes after the event is in the log, and before it is handed over.
	lift := s.Server.Fail(ghtest.Fault{Path: "/reactions", Method: "POST", Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	s.Server.Before(func(r ghtest.Request) {
		if strings.HasSuffix(r.Path, "/reactions") {
			cancel()
		}
	})
	if _, err := c.try(ctx, "cycle", `{}`); !errors.Is(err, context.Canceled) {
		t.Fatalf("the call was not cancelled: %v", err)
	}
	expectJSON(t, c.call("inbox", `{}`), "entries.#", "1")
	lift()
	expectJSON(t, c.call("cycle", `{}`), "events.#.body", `["Review it."]`)
}

func TestNothingLostToAClosedPipe(t *testing.T) {
	s := newFixture(t)
	s.sendRequest("Review it.")
	cmd := s.reviewer.Command("mcp")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`+"\n")
	_, _ = out.Read(make([]byte, 1<<16))
	out.Close()
	_, _ = io.WriteString(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"cycle"}}`+"\n")
	if cmd.Wait() == nil {
		t.Error("the server did not report the broken pipe")
	}
	expectContains(t, s.reviewer.Run("inbox"), "Review it.")
	expectContains(t, s.reviewer.Run("cycle"), "Review it.")
}

// callbackClock is a clock during whose sleep something happens.
type callbackClock func()

func (callbackClock) Now() time.Time { return time.Time{} }

func (m callbackClock) Sleep(ctx context.Context, _ time.Duration) error {
	m()
	return ctx.Err()
}

func TestReceipt(t *testing.T) {
	const result = `{"id":7,"result":{"structuredContent":{}}}`
	const cancel = `{"method":"notifications/cancelled","params":{"requestId":7}}` + "\n"
	for name, c := range map[string]struct {
		written, crossing string
		cancelled, broken bool
		received          bool
	}{
		"written":                   {written: result, received: true},
		"in a batch":                {written: `[{"id":6,"result":{}},` + result + `]`, received: true},
		"another call is cancelled": {written: result, crossing: strings.Replace(cancel, "7", "8", 1), received: true},
		"never written":             {},
		"another result":            {written: strings.Replace(result, "7", `"7"`, 1)},
		"an error instead":          {written: `{"id":7,"error":{}}`},
		"the write fails":           {written: result, broken: true},
		"cancelled first":           {written: result, cancelled: true},
		"the cancellation crosses":  {written: result, crossing: strings.Repeat(" ", 2*maxCancellationSize) + "{}\n" + cancel},
	} {
		t.Run(name, func(t *testing.T) {
			w := newResultTracker(io.Discard, nil)
			w.clock = callbackClock(func() {
				_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, w.watchInput(strings.NewReader(c.crossing)), make([]byte, 7))
			})
			if c.broken {
				w.out = (*os.File)(nil)
			}
			request, end := context.WithCancel(t.Context())
			id, _ := jsonrpc.MakeID(7.0)
			await := w.track(request, id)
			if c.cancelled {
				end()
			}
			_, _ = w.Write([]byte(c.written))
			end()
			if err := await(); (err == nil) != c.received {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestIndependentClient(t *testing.T) {
	node, modules := forgetest.Program(t, "node"), forgetest.File(t, "GH_MONITOR_TEST_MCP_CLIENT")
	s := newFixture(t)
	script, err := filepath.Abs(filepath.Join("testdata", "client.cjs"))
	if err != nil {
		t.Fatal(err)
	}
	s.builder.Init(s, "tester", forgetest.Owner)
	sh := s.builder.With("NODE_PATH=" + filepath.Join(modules, "node_modules"))
	got := gjson.Parse(sh.Must(sh.Program(node, script, cmdtest.Binary(t))))
	expectJSON(t, got, "unused", "[]")
	expectJSON(t, got, "claim", "won")
	expectJSON(t, got, "answers", `["Released."]`)
	expectJSON(t, got, "afterCancel", `["Canary."]`)
}

func TestARequestComesBeforePassiveEventsWhichAreFolded(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.reviewer)
	c.call("cycle", `{}`)
	for range 300 {
		s.OpenIssue(forgetest.Owner, "News")
	}
	s.sendRequest("Review it.")

	got := c.call("cycle", `{}`)
	expectJSON(t, got, "events.#.type", `["message.request","item.opened"]`)
	expectJSON(t, got, "events.1.details.count", "300")
	expectJSON(t, c.call("cycle", `{}`), "events.#", "0")
}
