package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"golang.org/x/net/websocket"
)

// idleCodexInvocation returns how to wake a Codex that is open and between turns. ready is false until it has
// been idle for codexExitDelay.
func (s Session) idleCodexInvocation(now time.Time, text string) (inv invocation, ready bool) {
	end := s.turnEnd()
	idleSince := s.Since
	if s.Reported == Busy {
		idleSince = end.at // no hook has reported the end of the turn
	}
	ready = now.Sub(idleSince).Abs() >= codexExitDelay

	// After an interrupt Codex takes a message into its queue, but holds it there until the next turn.
	if end.aborted {
		dialogue := func(daemon io.ReadWriteCloser) error { return startCodexTurn(daemon, s.ID, text) }
		return invocation{args: []string{"app-server", "proxy"}, dialogue: dialogue}, ready
	}
	return invocation{args: []string{"queue", "--resume", "--thread", s.ID, "--message=" + text}}, ready
}

// turnStartParams are the parameters of the daemon's method turn/start.
type turnStartParams struct {
	Input    []turnInput `json:"input"`
	ThreadID string      `json:"threadId"`
}

type turnInput struct {
	Text string `json:"text"`
	Type string `json:"type"`
}

// rpcMessage is a message of the protocol of Codex's daemon, which is JSON-RPC over a WebSocket.
type rpcMessage struct {
	ID     any    `json:"id,omitempty"`
	Method string `json:"method,omitempty"`
	Params any    `json:"params,omitempty"`
	Error  *struct {
		Message string `json:"message"`
	} `json:"error,omitempty"`
}

// startCodexTurn has Codex's daemon start a turn in a thread that it holds. The thread keeps its settings.
func startCodexTurn(daemon io.ReadWriteCloser, thread, text string) error {
	// The addresses only fill the handshake's headers.
	config, err := websocket.NewConfig("ws://localhost/", "http://localhost/")
	if err != nil {
		return err
	}
	conn, err := websocket.NewClient(config, daemon)
	if err != nil {
		return fmt.Errorf("no answer from Codex's daemon: %w", err)
	}

	clientInfo := json.RawMessage(`{"clientInfo":{"name":"gh-monitor","version":"1"}}`)
	if err := callRPC(conn, "initialize", clientInfo); err != nil {
		return err
	}
	if err := websocket.JSON.Send(conn, rpcMessage{Method: "initialized"}); err != nil {
		return err
	}

	input := []turnInput{{Type: "text", Text: text}}
	return callRPC(conn, "turn/start", turnStartParams{ThreadID: thread, Input: input})
}

// callRPC calls a method and waits for its reply. It ignores the daemon's own requests, which are for the
// user's terminal to answer.
func callRPC(conn *websocket.Conn, method string, params any) error {
	if err := websocket.JSON.Send(conn, rpcMessage{ID: method, Method: method, Params: params}); err != nil {
		return fmt.Errorf("cannot send %s: %w", method, err)
	}

	for {
		var reply rpcMessage
		err := websocket.JSON.Receive(conn, &reply)
		switch {
		case err != nil:
			return fmt.Errorf("no reply to %s: %w", method, err)
		case reply.ID != method || reply.Method != "":
			continue
		case reply.Error != nil:
			return fmt.Errorf("%s was refused: %s", method, reply.Error.Message)
		}
		return nil
	}
}
