package journal_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

const logHeader = `{"format":1}` + "\n"

// busyLog returns a log with rows of as many kinds as can be had.
func busyLog(t forgetest.TB) string {
	ctx := context.Background()
	s := newFixture(t)
	s.world.Server.Fail(ghtest.Fault{Method: "POST", Path: "/reactions", Status: 502})

	pull := ref.Ref{Repo: s.Repo(), Number: 1}
	run, err := ref.Parse(s.world.StartRun(ghtest.RunSpec{}).URL)
	s.Must(err)
	watches := []cycle.WatchRequest{{Subject: pull, Keep: true}, {Subject: run}, {Due: s.clock.Now().Add(time.Minute)}}
	for _, request := range watches {
		_, err := s.Watch(ctx, request)
		s.Must(err)
	}
	s.Must(s.Link(ctx, pull, watch.Reviewing))

	s.Tick()
	_, err = s.Send(ctx, cycle.Outgoing{Number: 1, To: "builder", Type: agentmsg.Request, Body: "And you?"})
	s.Must(err)
	return s.log()
}

// An operation is something that a command does with an agent's log.
type operation struct {
	name   string
	writes bool // it may change the log or the forge
	run    func(fixture) error
}

var operations = []operation{
	{name: "status", run: func(s fixture) error { return errorOf(s.Status()) }},
	{name: "inbox --user", run: func(s fixture) error { return errorOf(s.UserInbox()) }},
	{name: "pending", run: func(s fixture) error { return errorOf(s.Pending()) }},
	{name: "log", run: func(s fixture) error { return errorOf(s.Log(anyEvent)) }},
	{name: "cycle", writes: true, run: func(s fixture) error {
		return errorOf(s.Cycle(context.Background(), cycle.All, cycletest.Into(new([]event.Event))))
	}},
	{name: "reply", writes: true, run: onEachEvent(func(s fixture, id string) {
		_, _ = s.Reply(context.Background(), cycle.Answer{Event: id, Body: "Done."})
	})},
	{name: "ack", writes: true, run: onEachEvent(func(s fixture, id string) {
		_ = s.Ack(context.Background(), []string{id}, watch.Fixed, "Done.")
	})},
	{name: "stop", writes: true, run: func(s fixture) error { return errorOf(s.Stop(context.Background(), false)) }},
}

func errorOf[T any](_ T, err error) error { return err }

func anyEvent(event.Event) bool { return true }

// onEachEvent makes an operation of something that is done to each of a log's first events.
func onEachEvent(act func(s fixture, id string)) func(fixture) error {
	return func(s fixture) error {
		entries, err := s.Log(anyEvent)
		for _, entry := range entries[:min(len(entries), 6)] {
			act(s, entry.ID)
		}
		return err
	}
}

// runOn runs operations on a log, with a forge of their own. Each may fail, but none
// may panic, and none may turn a log that could be read into one that cannot.
func runOn(t *testing.T, log string, chosen []operation) {
	s := newFixture(t)
	s.setLog(log)
	s.clock.Advance(2 * time.Hour)
	wasReadable := errorOf(s.Status()) == nil

	for _, op := range chosen {
		_ = op.run(s)
	}
	if _, err := s.Status(); err != nil && wasReadable {
		t.Fatalf("the log could be read before, and cannot now: %v", err)
	}
}

// FuzzReplay gives an agent any log. All the operations together take some 25 ms, so an input
// chooses one, or with the last choice all in turn.
func FuzzReplay(f *testing.F) {
	busy := busyLog(f)
	all := uint8(len(operations))
	f.Add(busy, all)
	f.Add(logHeader+"null\n"+`{"events":null,"drop":{"events":["x"]}}`+"\n"+`{"events":{"x":{}}}`+"\n", all)
	// Short logs are quicker to run, and a change to one is more likely to hit a given field.
	for i, record := range strings.Split(strings.TrimSpace(busy), "\n")[1:] {
		f.Add(logHeader+record+"\n{}\n", uint8(i)%all)
	}

	// One fixture serves every input that must change nothing, which is most of them.
	shared := newFixture(f)
	shared.setLog(busy)
	shared.clock.Advance(2 * time.Hour)
	path := journal.Path(shared.Dir())

	f.Fuzz(func(t *testing.T, log string, choice uint8) {
		chosen := operations
		if i := choice % (all + 1); i < all {
			chosen = operations[i : i+1]
		}
		if err := os.WriteFile(path, []byte(log), disk.FileMode); err != nil {
			t.Fatal(err)
		}

		_, refusal := shared.Status()
		if refusal == nil && chosen[len(chosen)-1].writes {
			runOn(t, log, chosen)
			return
		}
		if refusal != nil && !strings.Contains(refusal.Error(), path) {
			t.Fatalf("the log is refused without being named: %v", refusal)
		}
		for _, op := range chosen {
			if err := op.run(shared); err == nil && refusal != nil {
				t.Fatalf("%s works on a log that status refuses: %v", op.name, refusal)
			}
		}
		if after, err := os.ReadFile(path); err != nil || string(after) != log || shared.world.Requests() > 0 {
			t.Fatalf("a log that was only read, or was refused, led to a write or a request (%v)", err)
		}
	})
}

// A field is one value in a record of the log.
type field struct {
	path string // for gjson and sjson
	// kind is the path with "row" for the row's key, so that it is the same in every row of a table.
	kind  string
	value gjson.Result
}

// fieldsBelow lists the values within a field, each after those within it. A record has depth 0.
func fieldsBelow(parent field, depth int) (fields []field) {
	parent.value.ForEach(func(key, value gjson.Result) bool {
		child := field{path: gjson.Escape(key.String()), kind: key.String(), value: value}
		if depth == 1 && parent.kind != "agent" {
			child.kind = "row"
		}
		if depth > 0 {
			child.path = parent.path + "." + child.path
			child.kind = parent.kind + "." + child.kind
		}

		if value.IsObject() || value.IsArray() {
			fields = append(fields, fieldsBelow(child, depth+1)...)
		}
		fields = append(fields, child)
		return true
	})
	return fields
}

// Random bytes seldom change a field's type, so this spoils each kind of field in turn.
func TestReplayWithEachFieldSpoilt(t *testing.T) {
	lines := strings.Split(busyLog(t), "\n")
	done := map[string]bool{}

	// Last first, since a later row replaces an earlier one.
	for n := len(lines) - 2; n > 0; n-- {
		before, after := strings.Join(lines[:n], "\n"), strings.Join(lines[n+1:], "\n")
		for _, f := range fieldsBelow(field{value: gjson.Parse(lines[n])}, 0) {
			if done[f.kind] {
				continue
			}
			done[f.kind] = true

			bad := "null"
			if f.value.Type == gjson.Number {
				bad = "-1"
			}
			spoilt, err := sjson.SetRaw(lines[n], f.path, bad)
			if err != nil {
				t.Fatal(err)
			}
			t.Run(f.kind, func(t *testing.T) { runOn(t, before+"\n"+spoilt+"\n"+after, operations) })
		}
	}
	if len(done) < 100 {
		t.Errorf("the log has only %d kinds of field", len(done))
	}
}
