package agentmsg_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"gh-monitor/cycle/agentmsg"
)

// maxAddressBytes keeps an input below the parser's bound on nesting, beyond which a comment addresses nobody.
const maxAddressBytes = 190

// addressedBy returns the agents that a comment starts by naming, in a team of three.
func addressedBy(comment string) []string {
	isAgent := func(id string) bool { return id == "builder" || id == "qa_" || id == "a.b" }
	return agentmsg.ReadOpening(comment, isAgent).Agents
}

// FuzzAddress checks who a person's comment is for. A false address would put an agent to work.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{
		"builder: fix it", "**Builder**, qa_ and a.b： look", "/to stranger, builder go", "@builder @any a.b found it",
		"> builder: quoted\n\n<!-- state -->\n\n_a.b_: yes\n--\nme", "@x wrote in y:\n\n> z\n\n@qa_ why?",
		"builder's turn", "builder://host", "`builder: code`", "# builder: heading", "Note: builder",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		agents := addressedBy(comment)
		checkAddressedAgents(t, comment, agents)
		if len(comment) > maxAddressBytes {
			return
		}

		tidied := agentmsg.Tidy(comment)
		for what, text := range map[string]string{
			"a quotation":       "> " + strings.ReplaceAll(tidied, "\n", "\n> "),
			"a code block":      "    " + strings.ReplaceAll(tidied, "\n", "\n    "),
			"a later paragraph": "Thanks.\n\n" + comment,
		} {
			if got := addressedBy(text); len(got) > 0 {
				t.Fatalf("%s addresses %q: %q", what, got, text)
			}
		}
		for what, text := range map[string]string{
			"a quotation before it":      "> qa_: look\n\n" + tidied,
			"a hidden comment before it": "<!-- qa_: look -->\n\n" + tidied,
			"Windows line endings":       strings.ReplaceAll(tidied, "\n", "\r\n"),
		} {
			if got := addressedBy(text); !slices.Equal(got, agents) {
				t.Fatalf("%q addresses %q, but with %s %q", comment, agents, what, got)
			}
		}
		if got := addressedBy("builder: " + comment); !slices.Equal(got, []string{"builder"}) {
			t.Fatalf("%q after \"builder: \" makes the address %q", comment, got)
		}
	})
}

// checkAddressedAgents checks that each id is valid, listed once, written in the comment, and known or after /to.
func checkAddressedAgents(t *testing.T, comment string, agents []string) {
	t.Helper()
	lowered := strings.ToLower(comment)
	for i, id := range agents {
		if parsed, err := agentmsg.ParseID(id); err != nil || parsed != id {
			t.Fatalf("%q addresses %q, which is not an agent's id", comment, id)
		}
		if slices.Index(agents, id) != i || !strings.Contains(lowered, id) {
			t.Fatalf("%q addresses %q", comment, agents)
		}

		known := slices.Contains([]string{"builder", "qa_", "a.b"}, id)
		afterCommand := i == 0 && strings.Contains(lowered, "/to")
		if !known && !afterCommand {
			t.Fatalf("%q addresses %q, which is an ordinary word", comment, id)
		}
	}
}

// documentedRecipient is the manual's rule for an id, with the @ of a person.
var documentedRecipient = regexp.MustCompile(`^@?[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// FuzzRecipients checks the values of two --to flags against the manual's rule, and that
// each recipient that is accepted comes back from a message's header unchanged.
func FuzzRecipients(f *testing.F) {
	f.Add("Reviewer, tester,,reviewer", "@Alice")
	f.Add("any", " a.b_c-1 ")
	f.Add("a\ntype: done", "a -->")
	f.Add("@@a", "")
	f.Fuzz(func(t *testing.T, first, second string) {
		var want []string
		valid := true
		for name := range strings.SplitSeq(first+","+second, ",") {
			name = strings.TrimSpace(name)
			if name == "" {
				continue
			}
			valid = valid && documentedRecipient.MatchString(name)
			if !slices.Contains(want, strings.ToLower(name)) {
				want = append(want, strings.ToLower(name))
			}
		}
		if !valid {
			want = nil
		}

		got, err := agentmsg.ParseAddressees(first, second)
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Fatalf("%q and %q give %q, %v; want %q", first, second, got, err, want)
		}
		for _, id := range got {
			header := agentmsg.Header{From: "builder", To: id, Type: agentmsg.Request}
			comment := agentmsg.Format(agentmsg.Message{Header: header, Body: "Please look."})
			if back, err := agentmsg.Parse(comment); err != nil || back.Header != header {
				t.Fatalf("a request to %q is read as %+v, %v", id, back.Header, err)
			}
		}
	})
}
