package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestMain(m *testing.M) {
	cmdtest.DetectRaces()
	code := m.Run()
	cmdtest.RemoveBinary()
	os.Exit(code)
}

// fixture is two agents on one machine, and an open pull request, #1.
type fixture struct {
	*ghtest.World
	builder, reviewer cmdtest.Shell
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	w := ghtest.New(t, forge.SystemClock{})
	w.OpenPull(forgetest.Owner, "Sessions", "sessions")
	sh := cmdtest.NewShell(t)
	s := fixture{w, sh.Init(w, "builder", forgetest.Owner), sh.Init(w, "reviewer", forgetest.Writer)}
	s.builder.Run("config", "set", "claim_wait", "0s")
	return s
}

func (s fixture) sendRequest(body string) {
	s.Comment(forgetest.Owner, 1, "<!-- agent-msg\nfrom: builder\nto: reviewer\ntype: request\n-->\n"+body)
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, sh cmdtest.Shell, flags ...string) client {
	t.Helper()
	transport := &mcp.CommandTransport{Command: sh.Command(append([]string{"mcp"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("the server did not end cleanly: %v", err)
		}
	})
	return client{session, t}
}

func (c client) try(ctx context.Context, tool, args string) (*mcp.CallToolResult, error) {
	return c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
}

func (c client) text(failing bool, tool, format string, args ...any) string {
	c.t.Helper()
	res, err := c.try(c.t.Context(), tool, fmt.Sprintf(format, args...))
	if err != nil {
		c.t.Fatal(err)
	}
	text := res.Content[0].(*mcp.TextContent).Text
	if res.IsError != failing || len(text) > maxResult {
		c.t.Fatalf("%s: error %v, %d bytes: %s", tool, res.IsError, len(text), text)
	}
	return text
}

func (c client) call(tool, format string, args ...any) gjson.Result {
	c.t.Helper()
	return gjson.Parse(c.text(false, tool, format, args...))
}

func expectJSON(t *testing.T, got gjson.Result, path, value string) {
	t.Helper()
	if got.Get(path).String() != value {
		t.Fatalf("%s is not %q in %s", path, value, got)
	}
}

func expectContains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("no %q in %s", part, text)
	}
}

func TestStartsOutsideARepository(t *testing.T) {
	s := newFixture(t)
	c := connect(t, cmdtest.NewShell(t).With(s.Environ(forgetest.Owner)...))
	listed, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
		properties := gjson.Parse(encode(tool.InputSchema)).Get("properties").Map()
		if !properties["repo"].Exists() || !properties["agent"].Exists() || tool.OutputSchema == nil {
			t.Errorf("%s lacks repo, agent or an output schema", tool.Name)
		}
		for name, p := range properties {
			if p.Get("description").Str == "" || p.Get("type").Str == "" {
				t.Errorf("%s.%s needs a description and one type: %s", tool.Name, name, p)
			}
		}
	}
	if slices.Sort(names); strings.Join(names, " ") != "ack cancel claim cycle inbox list_watches reply send status subscribe thread unwatch watch" {
		t.Errorf("tools: %v", names)
	}
	expectContains(t, c.text(true, "cycle", `{}`), "no repository is given")
	id := c.call("watch", `{"ref":"1","repo":%q}`, s.Repo()).Get("id").Str
	expectJSON(t, c.call("list_watches", `{"repo":%q}`, s.Repo()), "watches.0.id", id)
}

func TestConversation(t *testing.T) {
	s := newFixture(t)
	builder, reviewer := connect(t, s.builder), connect(t, s.reviewer)
	url := builder.call("send", `{"item":"1","to":"reviewer","body":"Review it."}`).Get("url").Str
	got := reviewer.call("cycle", `{"wait_seconds":30}`)
	expectJSON(t, got, "events.#.url", fmt.Sprintf("[%q]", url))
	id := got.Get("events.0.id").Str
	expectJSON(t, reviewer.call("inbox", `{}`), "entries.#(delivered).id", id)
	expectJSON(t, reviewer.call("cycle", `{}`), "events", "[]")
	expectJSON(t, builder.call("status", `{"agent":"reviewer"}`), "owed.0.id", id)
	expectContains(t, reviewer.text(true, "ack", `{"events":[%q]}`, id), "waiting for an answer")
	reviewer.call("reply", `{"event":%q,"kind":"decline","body":"Not mine."}`, id)
	expectJSON(t, reviewer.call("inbox", `{}`), "entries", "[]")
	got = builder.call("cycle", `{}`)
	expectJSON(t, got, "events.0.[body,flags]", `["Not mine.",["declined"]]`)
	builder.call("ack", `{"events":[%s],"outcome":"escalated"}`, got.Get("events.0.id").Raw)
	expectJSON(t, builder.call("status", `{}`), "escalations.0.id", got.Get("events.0.id").Str)
}

func TestOpenItemsAndCancelling(t *testing.T) {
	s := newFixture(t)
	s.builder.Run("trust", "add", string(forgetest.Reviewer)+"=tester")
	builder, reviewer := connect(t, s.builder), connect(t, s.reviewer)
	sent := builder.call("send", `{"item":"1","to":"reviewer, tester","body":"Review it."}`)
	expectJSON(t, sent, "urls.#", "2")
	id := reviewer.call("cycle", `{}`).Get("events.0.id").Str
	reviewer.call("reply", `{"event":%q,"kind":"working","eta":"2h"}`, id)
	expectContains(t, reviewer.text(true, "reply", `{"event":%q}`, id), "the body is empty")
	expectJSON(t, reviewer.call("cycle", `{"resume":true,"wait_seconds":30}`), "events.#.[id,flags]", fmt.Sprintf(`[[%q,["replay"]]]`, id))
	reviewer.call("reply", `{"event":%q,"body":"Approved."}`, id)

	expectJSON(t, builder.call("cycle", `{}`), "events.#.type", `["message.response","message.status"]`)
	expectJSON(t, builder.call("inbox", `{}`), "[entries,more_open]", "[[],1]")
	expectJSON(t, builder.call("inbox", `{"all":true}`), "entries.#.[body,open]", `[["Approved.",true]]`)
	expectJSON(t, builder.call("cycle", `{"resume":true}`), "events.#.[body,flags]", `[["Approved.",["replay"]]]`)

	cancelled := builder.call("cancel", `{"event":%q,"reassign":"reviewer"}`, sent.Get("urls.1").Str)
	expectJSON(t, reviewer.call("cycle", `{}`), "events.#.url", fmt.Sprintf("[%q]", cancelled.Get("reassigned").Str))
}

func TestResumingSaysWhereTheOpenItemsThatDoNotFitAre(t *testing.T) {
	s := newFixture(t)
	for range 3 {
		s.sendRequest(strings.Repeat("word ", 1000))
	}
	s.reviewer.Run("cycle")
	expectContains(t, connect(t, s.reviewer).call("cycle", `{"resume":true}`).Get("warnings.0").Str, "inbox with all lists them")
}

func TestWatches(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.builder)
	id := c.call("subscribe", `{"ref":"1"}`).Get("id").Str
	timer := c.call("watch", `{"in":"1h","note":"Canary."}`).Get("id").Str
	expectJSON(t, c.call("list_watches", `{}`), "watches.#", "2")
	expectJSON(t, c.call("unwatch", `{"ref":%q}`, timer), "ended.0", timer)
	s.Merge(1)
	expectJSON(t, c.call("cycle", `{}`), `events.#(type=="pr.merged").watch`, id)
}

func TestBadArguments(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.builder)
	for _, row := range [][3]string{
		{"send", `{"item":"1","body":"x"}`, `"to"`},
		{"send", `{"item":"1","to":"reviewer","body":"x","type":"order"}`, "enum"},
		{"send", `{"item":"1","to":"reviewer","body":"a long \u0000 text"}`, "NUL"},
		{"send", `{"item":"1","to":"stranger","body":"x"}`, "roster"},
		{"reply", `{"event":"nothing","body":"x"}`, "no event"},
		{"inbox", `{"event":"nothing"}`, "no event"},
		{"ack", `{"events":[]}`, "no event is named"},
		{"cycle", `{"wait":1}`, "wait"},
		{"status", `{"agent":"buildr"}`, "--as is the argument agent"},
	} {
		expectContains(t, c.text(true, row[0], "%s", row[1]), row[2])
	}
	if posted := s.Bodies(1); len(posted) > 0 {
		t.Errorf("posted %q", posted)
	}
}

func TestClaim(t *testing.T) {
	s := newFixture(t)
	tester := s.builder.Init(s, "tester", forgetest.Reviewer)
	url := s.builder.Run("send", "1", "--to", "any", "--exclusive", "--body", "Release.")
	s.reviewer.Run("config", "set", "claim_wait", "1h", "--agent")
	c := connect(t, s.reviewer, "--timeout", "3s")
	expectJSON(t, c.call("claim", `{"event":%q}`, url), "result", "undecided")
	s.reviewer.Run("config", "set", "claim_wait", "0s", "--agent")
	expectJSON(t, connect(t, s.reviewer).call("claim", `{"event":%q}`, url), "result", "won")
	expectJSON(t, connect(t, tester).call("claim", `{"event":%q}`, url), "[result,holder]", `["lost","reviewer"]`)
	if posted := s.Bodies(1); len(posted) != 2 {
		t.Errorf("want the request and one claim, got %q", posted)
	}
}

func TestCallsEndInTime(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.reviewer, "--timeout", "4s")
	expectJSON(t, c.call("cycle", `{"wait_seconds":9000000000000}`), "events", "[]")
	s.Server.Fail(ghtest.Fault{Hang: true})
	c.text(true, "cycle", `{}`)
}

func TestWarningsReachTheClient(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.reviewer)
	s.sendRequest("Review it.")
	s.Lock(1)
	s.Server.Fail(ghtest.Fault{Path: "/pulls/comments", Status: 502})
	got := c.call("cycle", `{}`)
	expectJSON(t, got, "events.0.body", "Review it.")
	expectContains(t, got.Get("warnings").Raw, "could not mark")
	expectContains(t, got.Get("warnings").Raw, "502")
	expectJSON(t, c.call("inbox", `{}`), "warnings", "")
	expectContains(t, c.text(true, "cycle", `{}`), "502")
}

func TestTheRestWaits(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.reviewer)
	long := strings.Repeat("長い\u202e文\"", 4000)
	s.sendRequest(long)
	const more = 60
	for i := range more {
		s.sendRequest(fmt.Sprint(i, strings.Repeat(" words", 100)))
	}
	var told, listed []string
	for again := true; again; {
		got := c.call("cycle", `{}`)
		if len(told) == 0 {
			expectJSON(t, got, "events.0.flags", `["truncated"]`)
		}
		for _, id := range got.Get("events.#.id").Array() {
			told = append(told, id.Str)
		}
		again = got.Get("more").Bool()
	}
	pages := func(args string, take func(gjson.Result)) {
		for offset, first := int64(0), true; first || offset > 0; first = false {
			got := c.call("inbox", `{%s"offset":%d}`, args, offset)
			take(got)
			offset = got.Get("next_offset").Int()
		}
	}
	pages("", func(got gjson.Result) {
		for _, id := range got.Get("entries.#.id").Array() {
			listed = append(listed, id.Str)
		}
	})
	if len(told) != more+1 || !slices.Equal(told, listed) {
		t.Errorf("told %v\nlisted %v", told, listed)
	}
	var whole string
	pages(fmt.Sprintf(`"event":%q,`, told[0]), func(got gjson.Result) { whole += got.Get("body").Str })
	if whole != strings.ReplaceAll(long, "\u202e", `\u202e`) {
		t.Errorf("the pages of the body make %.100q, %d bytes", whole, len(whole))
	}
	status := c.call("status", `{}`)
	if shown, omitted := status.Get("owed.#").Int(), status.Get("omitted").Int(); shown == 0 || shown+omitted != more+1 {
		t.Errorf("status shows %d and omits %d", shown, omitted)
	}
}
