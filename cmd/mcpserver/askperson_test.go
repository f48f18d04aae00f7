package mcpserver

import (
	"strings"
	"testing"
)

func TestSendToAPerson(t *testing.T) {
	s := newFixture(t)
	builder := connect(t, s.builder)
	const ask = `{"item":"1","to":"reviewer, @User3","body":"Postgres or SQLite?"}`
	expectContains(t, builder.text(true, "send", ask), "user3 is not opted in")
	if bodies := s.Bodies(1); len(bodies) > 0 {
		t.Fatalf("a refused message posted %q", bodies)
	}

	s.builder.Run("trust", "add", "user3", "--person")
	expectJSON(t, builder.call("send", ask), "urls.#", "2")
	expectContains(t, strings.Join(s.Bodies(1), "\n"), "@user3, builder is asking you")
	expectJSON(t, builder.call("status", `{}`), "escalations.#.to", `["@user3"]`)
}
