package mcpserver

import (
	"slices"
	"testing"
)

func TestToolsMarkedAsLocalMakeNoRequest(t *testing.T) {
	s := newFixture(t)
	s.sendRequest("Review it.")
	c := connect(t, s.reviewer)
	id := c.call("cycle", `{}`).Get("events.0.id").Str
	listed, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}

	var local []string
	for _, tool := range listed.Tools {
		if !*tool.Annotations.OpenWorldHint {
			local = append(local, tool.Name)
		}
	}
	if slices.Sort(local); !slices.Equal(local, []string{"ack", "inbox", "list_watches", "status"}) {
		t.Errorf("marked as local: %v", local)
	}

	before := s.Requests()
	c.call("ack", `{"events":[%q],"outcome":"escalated","note":"Not mine."}`, id)
	c.call("inbox", `{"all":true}`)
	c.call("list_watches", `{}`)
	c.call("status", `{}`)
	if made := s.Requests() - before; made != 0 {
		t.Errorf("they made %d requests", made)
	}
}

func TestWhatTheListLeavesOutIsToldWhenItMatters(t *testing.T) {
	c := connect(t, newFixture(t).builder)
	if _, err := c.ListTools(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	expectContains(t, c.text(true, "watch", `{"in":"1h","colour":"red"}`), "colour")
	expectContains(t, c.text(true, "watch", `{"ref":"1","on":["conflicts"]}`), "pr.merge.conflict")
	expectContains(t, c.text(true, "watch", `{"ref":"1","expires":"90d"}`), "30")
}
