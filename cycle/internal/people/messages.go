package people

import (
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
)

// Screen is bus.Self.Screen, but never takes an agent's own post for a person's.
func (posts OwnPosts) Screen(self bus.Self, c forge.Comment) bus.ParsedComment {
	parsed := self.Screen(c)
	parsed.ByPerson = parsed.ByPerson && !posts.Include(c)
	return parsed
}

// Messages returns the keys of the comments on an item that reach the agent as messages from people,
// including those that its feeds have not shown yet.
func Messages(a *agent.Agent, number int, comments []forge.Comment) map[string]bool {
	keys := map[string]bool{}
	v := a.View()
	known := v.Thread(number)
	for _, m := range known.Messages {
		if agentmsg.IsPerson(m.From) {
			keys[m.Key()] = true
		}
	}

	if len(a.Profile.People) == 0 || !a.ReadsMessages() || v.Agent.Archived {
		return keys
	}

	self := bus.Self{ID: a.ID, Roster: a.Profile.Roster, People: a.Profile.People}
	posts, optIns := LoadOwnPosts(a), CurrentOptIns(a)
	parsedComments := make([]bus.ParsedComment, len(comments))
	for i, c := range comments {
		parsedComments[i] = posts.Screen(self, c)
	}

	for _, parsed := range WithPeers(a, self, parsedComments).WithPeople(known, parsedComments) {
		c := parsed.Comment
		isMessage := parsed.ByPerson && parsed.Verdict == bus.Trusted
		if isMessage && !optIns.TooEarly(c) && !c.UpdatedAt.Before(v.Agent.LookBackFrom) {
			keys[c.Key()] = true
		}
	}
	return keys
}
