package harness

import (
	"net"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/websocket"

	"gh-monitor/teaext/teatest"
)

func TestCodexIsWokenAfterATurnThatWasCutShort(t *testing.T) {
	for name, c := range map[string]struct {
		end   string
		since time.Duration
		want  string
	}{
		"failed":           {"task_complete", codexExitDelay, "queue"},
		"interrupted":      {"turn_aborted", codexExitDelay, "app-server"},
		"just failed":      {"task_complete", 0, ""}, // a headless run is about to exit
		"just interrupted": {"turn_aborted", 0, ""},
	} {
		s := inTurn(t, Codex, codexEvent(c.end, time.Minute))
		var got string
		if call, ok := s.wakeInvocation(s.State(), noon.Add(time.Minute+c.since), "news"); ok {
			got = call.args[0]
		}
		if got != c.want {
			t.Errorf("%s: it is woken by %q, want %q", name, got, c.want)
		}
	}
}

// dialDaemon connects to a stand-in for Codex's daemon, which holds the thread s1. Its messages
// come on the channel, which is closed when the connection ends.
func dialDaemon(t *testing.T) (net.Conn, <-chan gjson.Result) {
	received := make(chan gjson.Result, 10)
	server := httptest.NewServer(websocket.Handler(func(conn *websocket.Conn) {
		defer close(received)
		for text := ""; websocket.Message.Receive(conn, &text) == nil; {
			message := gjson.Parse(text)
			received <- message
			id, outcome := message.Get("id").Raw, `"result":{}`
			if id == "" {
				continue
			}
			if thread := message.Get("params.threadId"); thread.Exists() && thread.Str != "s1" {
				outcome = `"error":{"code":-32600,"message":"thread not found"}`
			}
			_ = websocket.Message.Send(conn, `{"id":0,"method":"item/commandExecution/requestApproval","params":{}}`)
			_ = websocket.Message.Send(conn, `{"id":`+id+`,`+outcome+`}`)
		}
	}))
	t.Cleanup(server.Close)

	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn, received
}

func TestStartCodexTurn(t *testing.T) {
	const text = "a \"quoted\"\nnotice"
	conn, received := dialDaemon(t)
	if err := startCodexTurn(conn, "s1", text); err != nil {
		t.Fatal(err)
	}
	_ = conn.Close()

	var methods []string
	var last gjson.Result
	for last = range received {
		methods = append(methods, last.Get("method").Str)
	}
	if want := []string{"initialize", "initialized", "turn/start"}; !slices.Equal(methods, want) {
		t.Errorf("the daemon got %q, want %q", methods, want)
	}
	if got := last.Get("params.input.0.text").Str; got != text {
		t.Errorf("the turn has the text %q", got)
	}
}

func TestATurnThatCodexRefusesIsAnError(t *testing.T) {
	conn, _ := dialDaemon(t)
	if err := startCodexTurn(conn, "s2", "news"); err == nil || !strings.Contains(err.Error(), "thread not found") {
		t.Errorf("got %v", err)
	}
}

func TestACodexWithNoDaemonIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the harness is a shell script")
	}
	program := filepath.Join(t.TempDir(), "codex")
	if err := teatest.WriteProgram(program, []byte("#!/bin/sh\necho no socket >&2\nexit 1\n")); err != nil {
		t.Fatal(err)
	}

	call, _ := inTurn(t, Codex, codexEvent("turn_aborted", time.Second)).idleCodexInvocation(noon.Add(time.Hour), "news")
	if err := call.run(t.Context(), program, t.TempDir(), "builder"); err == nil || !strings.Contains(err.Error(), "no socket") {
		t.Errorf("got %v", err)
	}
}
