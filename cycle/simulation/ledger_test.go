package simulation

import (
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
)

// postKind is what a comment does to a request.
type postKind string

const (
	asking   postKind = "request or handoff"
	result   postKind = "result"
	decline  postKind = "decline"
	question postKind = "question"
	answer   postKind = "answer to a question"
	claim    postKind = "claim"
	working  postKind = "working status"
	cancel   postKind = "cancellation"
	abandon  postKind = "abandonment"
	done     postKind = "done"
)

func (k postKind) tallyName() string { return "messages by their part in a request: " + string(k) }

// post is the truth about a comment that has landed, whether or not its author knows.
type post struct {
	agentmsg.Message
	kind   postKind
	author *agent
	number int
	url    string
	at     time.Time
	// request is the one that it makes or bears on. A done has none.
	request *request
	// confirmed is set once the command that posted it has succeeded.
	confirmed bool
}

func (p *post) String() string {
	return fmt.Sprintf("%s %s by %s to %s (%s)", p.at.Format(time.TimeOnly), p.kind, p.From, p.To, p.url)
}

// request is the truth about a request or handoff.
type request struct {
	*post
	replies replies
	// wonBy is the agent that was last told that it has won it, until it lets go.
	wonBy *agent
}

func (r *request) isFor(a *agent) bool {
	return r.author != a && (r.To == a.id || r.To == agentmsg.Any)
}

func (r *request) String() string {
	text := fmt.Sprintf("\n\t%v, exclusive: %t", r.post, r.Exclusive)
	for _, p := range r.replies {
		text += "\n\t" + p.String()
	}
	return text
}

// ledger is all that has been posted, in order.
type ledger struct {
	posts      []*post
	postsByURL map[string]*post
	requests   []*request
}

// replies are the posts that bear on one request, oldest first.
type replies []*post

// by returns the replies of one agent.
func (rs replies) by(a *agent) replies {
	return slices.DeleteFunc(slices.Clone(rs), func(p *post) bool { return p.author != a })
}

// last returns the newest reply of any of the kinds, or nil.
func (rs replies) last(kinds ...postKind) *post {
	for _, p := range slices.Backward(rs) {
		if slices.Contains(kinds, p.kind) {
			return p
		}
	}
	return nil
}

func (rs replies) has(kinds ...postKind) bool { return rs.last(kinds...) != nil }

// state is where a request stands after some replies. It is worked out here, and
// not by package bus, so that a mistake there cannot hide itself.
//
// A done changes nothing. Only stop posts one here, to say that nothing is open.
type state struct {
	request *request
	replies replies
	// winner is the claim that holds it, if any.
	winner *post
	// answered is set by a result, or when its only recipient declines.
	answered, withdrawn bool
	// out holds the agents that have declined or abandoned it.
	out map[*agent]bool
	// openQuestions are those that its sender has yet to answer.
	openQuestions replies
}

// now returns where the request stands.
func (r *request) now() state { return r.after(r.replies) }

func (r *request) after(rs replies) state {
	s := state{request: r, replies: rs, out: map[*agent]bool{}}
	for _, p := range rs {
		s.apply(p)
	}
	return s
}

func (s *state) apply(p *post) {
	switch p.kind {
	case result:
		s.answered = true
	case cancel:
		s.withdrawn = true
	case claim:
		if s.winner == nil {
			s.winner = p
		}
	case question:
		s.openQuestions = append(s.openQuestions, p)
	case answer:
		s.openQuestions = slices.DeleteFunc(s.openQuestions, func(q *post) bool { return q.url == p.Re })
	case decline, abandon:
		s.out[p.author] = true
		s.answered = s.answered || p.kind == decline && s.request.To != agentmsg.Any
		if s.isHeldBy(p.author) {
			s.winner = nil
		}
	}
}

// isOpen reports whether the sender is still waiting.
func (s state) isOpen() bool { return !s.answered && !s.withdrawn }

func (s state) isHeldBy(a *agent) bool { return s.winner != nil && s.winner.author == a }

// isLeftTo reports whether an agent has yet to give the request an outcome.
func (s state) isLeftTo(a *agent) bool {
	return s.request.isFor(a) && s.isOpen() && !s.out[a] && (s.winner == nil || s.isHeldBy(a))
}

// isOwedBy is isLeftTo, unless the agent waits for the answer to a question.
func (s state) isOwedBy(a *agent) bool { return s.isLeftTo(a) && len(s.openQuestions.by(a)) == 0 }

// sendersTurn lists the questions that hold the request up.
func (s state) sendersTurn() replies {
	return slices.DeleteFunc(slices.Clone(s.openQuestions), func(q *post) bool { return !s.isLeftTo(q.author) })
}

// work returns the newest working status of an agent to which the request is left, or nil.
func (s state) work() *post {
	current := slices.DeleteFunc(slices.Clone(s.replies), func(p *post) bool { return !s.isLeftTo(p.author) })
	return current.last(working)
}

// always reports whether something holds however much the agent's reads have lagged
// since a time. The agent knows its own posts at once.
func (t *team) always(a *agent, r *request, since time.Time, holds func(state) bool) bool {
	for n := len(r.replies); ; n-- {
		if !holds(r.after(slices.Concat(r.replies[:n], r.replies[n:].by(a)))) {
			return false
		}
		if n == 0 || t.wasVisible(r.replies[n-1], since) {
			return true
		}
	}
}

// wasVisible reports whether every read since a time has shown a post.
func (t *team) wasVisible(p *post, since time.Time) bool { return p.at.Add(t.lag).Before(since) }

// readThreads enters the comments that have landed since it last ran, and checks each.
func (t *team) readThreads() {
	for _, number := range slices.Concat(t.items, t.sideIssues) {
		for _, c := range t.Conversation(number) {
			if t.postsByURL[c.URL] != nil {
				continue
			}
			message, err := agentmsg.Parse(c.Body)
			author := slices.IndexFunc(t.agents, func(a *agent) bool { return a.id == message.From })
			if err != nil || author < 0 {
				t.broke(attributed, "%s is no agent's message: %q", c.URL, c.Body)
			}
			t.enterPost(&post{Message: message, author: t.agents[author], number: number, url: c.URL, at: c.CreatedAt})
		}
	}
}

func (t *team) enterPost(p *post) {
	parent := t.postsByURL[p.Re]
	p.kind = kindOf(p.Message, parent)
	switch {
	case p.kind == asking:
		p.request = &request{post: p}
		t.requests = append(t.requests, p.request)
	case parent != nil:
		p.request = parent.request
	}
	t.checkPost(p)

	t.posts = append(t.posts, p)
	t.postsByURL[p.url] = p
	t.tally[p.kind.tallyName()]++
	t.tally[allMessages]++
	t.tally[messagesOfType(p.Type)]++
	t.tracef("%v", p)
	if p.kind != asking && p.kind != done {
		t.enterReply(p.request, p)
	}
}

func (t *team) enterReply(r *request, p *post) {
	before := r.now()
	if p.kind == claim && before.winner != nil && p.at.Sub(before.winner.at) < t.lag {
		t.tally[claimRaces]++
	}
	if p.kind == abandon && before.isHeldBy(p.author) {
		t.tally[claimsReleased]++
	}
	if (p.kind == abandon || p.kind == decline) && r.wonBy == p.author {
		r.wonBy = nil
	}
	r.replies = append(r.replies, p)
}

// kindOf classifies a message. parent is the post that it replies to, if any.
func kindOf(m agentmsg.Message, parent *post) postKind {
	byRole := map[agentmsg.Role]postKind{
		agentmsg.Decline: decline, agentmsg.Question: question, agentmsg.Claim: claim,
		agentmsg.Working: working, agentmsg.Cancel: cancel,
	}
	switch {
	case m.Type.Asks():
		return asking
	case m.Type == agentmsg.Done:
		return done
	case m.Abandoned:
		return abandon
	case byRole[m.Role] != "":
		return byRole[m.Role]
	case parent != nil && parent.kind == question:
		return answer
	}
	return result
}
