package bus

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

// The agents. Each posts through a login of its own, such as lead-login.
const (
	me       = "builder"
	lead     = "lead"
	other    = "tester"
	everyone = agentmsg.Any
)

var self = Self{
	ID:     me,
	Login:  loginOf(me),
	Roster: Roster{loginOf(me): {me}, loginOf(lead): {lead}, loginOf(other): {other}},
	Repo:   forge.Repo{Host: "forge.example", Owner: "o", Name: "r"},
	RepoID: "42",
}

var noon = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func loginOf(agent string) string { return agent + "-login" }

func refOf(id int64) forge.Ref {
	return forge.Ref{Number: 1, ID: id, URL: fmt.Sprintf("https://forge.example/o/r/pull/1#issuecomment-%d", id)}
}

// fixture describes a comment on one item. Comments are posted in the order of their ids.
type fixture struct {
	id     int64
	author string
	agentmsg.Message
}

func message(id int64, kind agentmsg.Type, from, to string) fixture {
	header := agentmsg.Header{From: from, To: to, Type: kind}
	return fixture{id: id, author: loginOf(from), Message: agentmsg.Message{Header: header, Body: "Text."}}
}

func request(id int64, from, to string) fixture { return message(id, agentmsg.Request, from, to) }
func handoff(id int64, from, to string) fixture { return message(id, agentmsg.Handoff, from, to) }
func status(id int64, from, to string) fixture  { return message(id, agentmsg.Status, from, to) }
func done(id int64, from, to string) fixture    { return message(id, agentmsg.Done, from, to) }

// reply is a response by an agent to the comment's sender.
func (f fixture) reply(id int64, from string) fixture {
	r := message(id, agentmsg.Response, from, f.From)
	r.Re, r.Key = refOf(f.id).URL, fmt.Sprintf("%012d", id)
	return r
}

// byHand leaves out what only this tool writes.
func (f fixture) byHand() fixture {
	f.Meta = agentmsg.Meta{}
	return f
}

func (f fixture) abandon(id int64, from string) fixture {
	a := f.decline(id, from)
	a.Abandoned = true
	return a
}

func (f fixture) working(id int64, from string, eta time.Duration) fixture {
	w := f.claim(id, from).as(agentmsg.Working)
	w.ETA = eta
	return w
}

// cancel is the status by which an agent withdraws the request.
func (f fixture) cancel(id int64, from string) fixture {
	c := f.claim(id, from).as(agentmsg.Cancel)
	c.To = f.To
	return c
}

func (f fixture) question(id int64, from string) fixture {
	return f.reply(id, from).as(agentmsg.Question)
}
func (f fixture) decline(id int64, from string) fixture {
	return f.reply(id, from).as(agentmsg.Decline)
}
func (f fixture) accept(id int64, from string) fixture { return f.reply(id, from).as(agentmsg.Accept) }

func (f fixture) claim(id int64, from string) fixture {
	c := f.reply(id, from).as(agentmsg.Claim)
	c.Type = agentmsg.Status
	return c
}

func (f fixture) as(role agentmsg.Role) fixture {
	f.Role = role
	return f
}

func (f fixture) by(login string) fixture {
	f.author = login
	return f
}

func (f fixture) saying(body string) fixture {
	f.Body = body
	return f
}

func (f fixture) exclusive() fixture {
	f.Exclusive = true
	return f
}

func (f fixture) blocked() fixture {
	f.Blocked = true
	return f
}

// keyed gives the comment the send key that every keyed fixture has.
func (f fixture) keyed() fixture {
	f.Key = "0123456789ab"
	return f
}

func plainComment(id int64, author, body string) forge.Comment {
	at := noon.Add(time.Duration(id) * time.Minute)
	return forge.Comment{Ref: refOf(id), Author: author, Body: body, CreatedAt: at, UpdatedAt: at}
}

func (f fixture) comment() forge.Comment {
	return plainComment(f.id, f.author, agentmsg.Format(f.Message))
}

// fresh is a comment as a read of new comments shows it.
func fresh(c forge.Comment) ParsedComment {
	parsed := self.Screen(c)
	parsed.Fresh = true
	return parsed
}

func (f fixture) fresh() ParsedComment   { return fresh(f.comment()) }
func (f fixture) context() ParsedComment { return self.Screen(f.comment()) }
func (f fixture) stored() Message        { return f.context().Note(noon) }

// threadOf is a thread whose messages have all been routed.
func threadOf(fixtures ...fixture) Thread {
	var messages []Message
	for _, f := range fixtures {
		m := f.stored()
		m.Routed = true
		messages = append(messages, m)
	}
	return NewThread(messages...)
}

func idsOf(messages []Message) []int64 {
	var ids []int64
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const malformedHeader = "<!-- agent-msg\nfrom: lead\nto: builder\ntype: order\n-->\nText."
