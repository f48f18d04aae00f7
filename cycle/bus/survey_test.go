package bus_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

const pageURL = "https://example.com/o/r/issues/1"

// page is an item on which alice, who is opted in, shares her login with two agents.
type page struct {
	item     forge.Item
	comments []forge.Comment
}

func newPage() *page {
	return &page{item: forge.Item{Number: 1, URL: pageURL, Author: "alice", CreatedAt: time.Unix(0, 0)}}
}

// write adds a conversation comment, and returns its URL.
func (p *page) write(author, body string) string {
	id := int64(len(p.comments) + 1)
	ref := forge.Ref{Number: 1, Kind: forge.Conversation, ID: id, URL: fmt.Sprintf("%s#issuecomment-%d", pageURL, id)}
	p.comments = append(p.comments, forge.Comment{Ref: ref, Author: author, Body: body, CreatedAt: time.Unix(id, 0), UpdatedAt: time.Unix(id, 0)})
	return ref.URL
}

// post adds an agent's message to alice.
func (p *page) post(from string, kind agentmsg.Type, role agentmsg.Role, re, body string) string {
	return p.write("alice", agentmsg.Format(agentmsg.Message{
		Header: agentmsg.Header{From: from, To: "@alice", Type: kind, Re: re},
		Meta:   agentmsg.Meta{Key: fmt.Sprint("k", len(p.comments)), Role: role, Byline: true},
		Body:   body,
	}))
}

func (p *page) ask(from, body string) string { return p.post(from, agentmsg.Request, "", "", body) }

// requests describes each request of the page with its standing.
func (p *page) requests() (all []string) {
	self := bus.Self{Roster: bus.Roster{"alice": {"builder", "tester"}}, People: bus.People{"alice", "bob"}}
	comments := []bus.ParsedComment{self.Screen(p.item.Description())}
	for _, c := range p.comments {
		comments = append(comments, self.Screen(c))
	}
	for _, r := range self.Survey(bus.Thread{}, comments).Requests {
		all = append(all, fmt.Sprintf("%s asks %s: %s", r.From, r.To, r.Thread.Standing(r.Message, r.To)))
	}
	return all
}

func TestPeopleAskAndAnswer(t *testing.T) {
	twoQuestions := func(p *page) {
		p.ask("builder", "Which **database**?")
		p.ask("tester", "Which browser?")
	}
	firstAnswered := []string{"builder asks @alice: answered", "tester asks @alice: open"}
	secondAnswered := []string{"builder asks @alice: open", "tester asks @alice: answered"}
	for name, test := range map[string]struct {
		talk func(*page)
		want []string
	}{
		"each agent that is named owes its own answer": {func(p *page) {
			p.post("builder", agentmsg.Response, "", p.write("Alice", "builder, tester: look"), "Done.")
		}, []string{"@alice asks builder: answered", "@alice asks tester: open"}},
		"a description asks": {func(p *page) {
			p.item.Body = "/to builder fix it"
			p.post("builder", agentmsg.Response, agentmsg.Decline, p.item.Description().URL, "No.")
		}, []string{"@alice asks builder: declined"}},
		"a header in a description is no message": {func(p *page) {
			p.item.Body = "<!-- agent-msg\nfrom: builder\nto: tester\ntype: request\n-->\nTest."
		}, nil},
		"a login that is not opted in neither asks nor answers": {func(p *page) {
			p.ask("builder", "Which?")
			p.write("carol", "tester: look")
			p.write("carol", "That one.")
		}, []string{"builder asks @alice: open"}},
		"another person does not answer": {func(p *page) {
			p.ask("builder", "Which?")
			p.write("bob", "That one.")
		}, []string{"builder asks @alice: open"}},
		"the tool's own prose is not a person's": {func(p *page) {
			p.ask("builder", "Which?")
			p.write("alice", agentmsg.Format(agentmsg.Message{Meta: agentmsg.Meta{Key: "k", By: "builder"}, Body: "tester: look"}))
		}, []string{"builder asks @alice: open"}},
		"a comment from before the question does not answer it": {func(p *page) {
			p.write("alice", "Nice.")
			p.ask("builder", "Which?")
		}, []string{"builder asks @alice: open"}},
		"a plain comment answers the oldest": {func(p *page) {
			twoQuestions(p)
			p.write("alice", "Postgres.")
		}, firstAnswered},
		"an address picks one": {func(p *page) {
			twoQuestions(p)
			p.write("alice", "Tester: Firefox.")
		}, secondAnswered},
		"a quotation picks one": {func(p *page) {
			twoQuestions(p)
			p.write("alice", "> @alice, tester is asking you. Answer with a comment here.\n>\n> Which browser?\n\nFirefox.")
		}, secondAnswered},
		"a quotation picks among one agent's questions": {func(p *page) {
			p.ask("builder", "Which browser?")
			p.ask("builder", "Which **database**?")
			p.write("alice", "> Which database?\n\nbuilder: Postgres.")
		}, []string{"builder asks @alice: open", "builder asks @alice: answered"}},
		"an address to another agent is no answer": {func(p *page) {
			p.ask("builder", "Which?")
			p.write("alice", "tester: look")
		}, []string{"builder asks @alice: open", "@alice asks tester: open"}},
		"a cancelled question is passed over": {func(p *page) {
			p.post("builder", agentmsg.Status, agentmsg.Cancel, p.ask("builder", "Which?"), "Never mind.")
			p.ask("tester", "Which browser?")
			p.write("alice", "Firefox.")
		}, []string{"builder asks @alice: withdrawn", "tester asks @alice: answered"}},
		"a remark on a line of code answers nothing": {func(p *page) {
			p.ask("builder", "Which?")
			p.write("alice", "Typo.")
			p.comments[1].Kind = forge.Inline
		}, []string{"builder asks @alice: open"}},
		"a question back parks the request": {func(p *page) {
			p.post("builder", agentmsg.Response, agentmsg.Question, p.write("alice", "builder: deploy"), "Where?")
		}, []string{"@alice asks builder: parked"}},
		"its answer brings the request back": {func(p *page) {
			p.post("builder", agentmsg.Response, agentmsg.Question, p.write("alice", "builder: deploy"), "Where?")
			p.write("alice", "builder: staging")
		}, []string{"@alice asks builder: open"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPage()
			test.talk(p)
			if got := p.requests(); !slices.Equal(got, test.want) {
				t.Errorf("requests are %q, want %q", got, test.want)
			}
		})
	}
}
