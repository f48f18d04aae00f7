package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// The limits on what a model reads, in bytes.
const (
	maxNoticeBytes   = 650
	maxToolListBytes = 7000
)

// noticeSize measures all that a hook prints for a failed check that has no log.
func noticeSize(b *bench) {
	clock := &forgetest.PastClock{}
	clock.SetBack(time.Hour) // so that the result of the checks is not too fresh to report
	w := ghtest.New(b, clock)
	number := w.OpenPull(agentLogin, "Fix the session handling", "sessions")
	w.SetCheck(number, "test", forge.CheckFailed)
	clock.SetBack(0)

	u := newUser(b, w)
	// Off PATH, a command would name the program by the path of a temporary directory.
	u.Shell = u.With("PATH=" + filepath.Dir(cmdtest.Binary(b)) + string(os.PathListSeparator) + os.Getenv("PATH"))
	greeting := u.Must(u.hook("SessionStart"))

	u.Run("subscribe", strconv.Itoa(number))
	notice := u.Wait(u.hook("Stop")).Stdout
	if !strings.Contains(notice, string(event.CIFailed)) {
		b.Fatalf("the hook does not tell of the failure: %q", notice)
	}

	b.check("A failed check without a log, as a hook prints it", "under 650 bytes", len(notice) < maxNoticeBytes,
		"%d bytes", len(notice))
	b.report("The greeting with the rules for triage, once a session", "%d bytes", len(greeting))
}

// toolListSize measures the part of the MCP tool list that a harness puts before its model.
func toolListSize(b *bench) {
	ctx := context.Background()
	transport := &mcp.CommandTransport{Command: cmdtest.NewShell(b).Command("mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	b.must(err)
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	b.must(err)

	var forModel []mcp.Tool
	for _, tool := range listed.Tools {
		forModel = append(forModel, mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema})
	}
	size := b.jsonSize(forModel)
	b.check("The MCP tools' names, descriptions and input schemas", "under 7,000 bytes", size < maxToolListBytes,
		"%d bytes for %d tools", size, len(forModel))
	b.report("The same with output schemas and annotations, which are for the client", "%d bytes", b.jsonSize(listed.Tools))
	b.report("The server's instructions", "%d bytes", len(session.InitializeResult().Instructions))
}

func (b *bench) jsonSize(value any) int {
	encoded, err := json.Marshal(value)
	b.must(err)
	return len(encoded)
}
