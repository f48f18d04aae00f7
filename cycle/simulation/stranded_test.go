package simulation

import (
	"slices"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
)

// check judges the end of a history, once the live agents have had time to hear everything.
func (t *team) check() {
	t.checkSmallAuthority()
	for _, r := range t.requests {
		t.checkOwed(r)
	}
	for _, a := range t.liveAgents() {
		t.checkSender(a)
		t.checkRecipient(a)
		t.checkSubscription(a)
	}

	// A sender that is gone can be told nothing. It must hear when it is back.
	for _, a := range t.agents {
		if !t.gone[a] {
			continue
		}
		t.restart(a)
		t.clock.Advance(longestEstimate)
		t.catchUp(a)
		t.checkSender(a)
		t.gone[a] = true
	}
}

// entryAt finds the entry for a comment.
func entryAt(entries []cycle.Entry, url string) (cycle.Entry, bool) {
	i := slices.IndexFunc(entries, func(en cycle.Entry) bool { return en.URL == url && en.Type != event.Overdue })
	if i < 0 {
		return cycle.Entry{}, false
	}
	return entries[i], true
}

// checkOwed checks that the live agents owe a request exactly if the truth says
// so, and that the human has heard of those that ignore it.
func (t *team) checkOwed(r *request) {
	t.countCheck(owedUntilAnswered)
	s := r.now()
	owedByLiveAgent := false
	for _, a := range t.liveAgents() {
		shouldOwe := s.isOwedBy(a) && !t.hasAcked(a, r.post)
		if owes := t.inboxOwes(a, r.post); owes != shouldOwe {
			t.broke(owedUntilAnswered, "owed is %t in %s's inbox for%v", owes, a.id, r)
		}
		if !shouldOwe {
			continue
		}
		owedByLiveAgent = true

		forUser, err := a.UserInbox()
		a.Must(err)
		if _, listed := entryAt(forUser, r.url); !listed {
			t.broke(noSilentLoss, "%s has ignored its reminders, and the human has not heard of%v", a.id, r)
		}
		t.tally[endedWithHuman]++
	}
	if s.isOpen() && !owedByLiveAgent {
		t.tally[endedWithNobody]++
	}
}

func (t *team) inboxOwes(a *agent, p *post) bool {
	inbox, err := a.Inbox()
	a.Must(err)
	entry, _ := entryAt(inbox, p.url)
	return entry.Owed
}

// hasAcked reports whether the agent has closed a request or question without a word in the thread.
func (t *team) hasAcked(a *agent, p *post) bool { return a.acked[t.eventID(a, p)] }

// hasTaken reports whether the agent has taken an event that matches.
func (t *team) hasTaken(a *agent, matches func(takenEvent) bool) bool {
	return slices.ContainsFunc(t.taken[a], matches)
}

// hasHeard reports whether the agent has had a post as an event of that type, or
// has acked it straight from its inbox.
func (t *team) hasHeard(a *agent, p *post, as event.Type) bool {
	return t.hasAcked(a, p) || t.hasTaken(a, func(e takenEvent) bool { return e.URL == p.url && e.Type == as })
}

// mustHearAs gives the event by which a sender must hear of a reply that ends an agent's part in its request.
var mustHearAs = map[postKind]event.Type{abandon: event.Abandoned, result: event.Response, decline: event.Response}

// checkSender checks that an agent knows what has become of each of its requests.
func (t *team) checkSender(a *agent) {
	for _, r := range t.requests {
		if r.author != a {
			continue
		}
		t.countCheck(noSilentLoss)
		for _, p := range r.replies {
			if as := mustHearAs[p.kind]; as != "" && !t.hasHeard(a, p, as) {
				t.broke(noSilentLoss, "%s never had %s for %s on%v", a.id, as, p.url, r)
			}
		}
		if s := r.now(); s.isOpen() && !t.knowsItIsOpen(a, s) {
			t.broke(noSilentLoss, "%s was not told how this has been left:%v%s", a.id, r, t.describeDones(r))
		}
	}
}

// knowsItIsOpen reports whether the sender of an open request has been told of its
// present state. A notice from before its last sign of progress does not count.
func (t *team) knowsItIsOpen(a *agent, s state) bool {
	r := s.request
	if questions := s.sendersTurn(); len(questions) > 0 {
		return !slices.ContainsFunc(questions, func(q *post) bool { return !t.inboxOwes(a, q) && !t.hasAcked(a, q) })
	}
	toldOverdue := func(matches func(takenEvent) bool) bool {
		return t.hasTaken(a, func(e takenEvent) bool { return e.Type == event.Overdue && e.URL == r.url && matches(e) })
	}

	// An answer means nothing to an agent that has let the request go meanwhile.
	changes := slices.DeleteFunc(slices.Clone(r.replies), func(p *post) bool {
		return p.kind == answer && !s.isLeftTo(t.postsByURL[p.Re].author)
	})
	work := s.work()
	switch last := changes.last(claim, working, answer, decline, abandon); {
	case last == nil:
		return toldOverdue(func(takenEvent) bool { return true })
	case last.kind == abandon, last.kind == decline:
		return true // checkSender has seen to it that the sender heard those
	case last.kind == answer:
		return toldOverdue(func(e takenEvent) bool { return e.at.After(last.at) })
	case work != nil:
		return toldOverdue(func(e takenEvent) bool {
			namesWorker := e.Details.Progress == event.InProgress && e.Details.Holder == work.From
			return namesWorker && e.at.Sub(work.at) >= work.ETA-maxClockError
		})
	case s.winner != nil:
		return toldOverdue(func(e takenEvent) bool { return e.Details.Holder == s.winner.From })
	}
	return toldOverdue(func(takenEvent) bool { return true })
}

// describeDones lists the dones that could have been taken to end a request.
func (t *team) describeDones(r *request) string {
	var text strings.Builder
	for _, p := range t.posts {
		if p.kind == done && p.number == r.number && !p.at.Before(r.at) {
			text.WriteString("\n\t" + p.String())
		}
	}
	return text.String()
}

// checkRecipient checks that an agent has heard of each cancellation that was meant for it.
func (t *team) checkRecipient(a *agent) {
	for _, r := range t.requests {
		withdrawal := r.replies.last(cancel)
		if withdrawal != nil && r.isFor(a) && !t.hasHeard(a, withdrawal, event.Withdrawn) {
			t.broke(noSilentLoss, "%s never had %s for%v", a.id, event.Withdrawn, r)
		}
	}
}

// handsOverPull reports whether a request is a handoff of the pull request.
func (t *team) handsOverPull(r *request) bool {
	return r.Type == agentmsg.Handoff && r.number == t.items[0]
}

// lastAcceptance returns the newest acceptance of the pull request by or from an agent, or nil.
func (t *team) lastAcceptance(a *agent) *post {
	for _, p := range slices.Backward(t.posts) {
		if p.kind == result && t.handsOverPull(p.request) && (p.author == a || p.request.author == a) {
			return p
		}
	}
	return nil
}

// checkSubscription checks that the pull request is followed by the agent that took
// it over, until that one hands it on or stops.
func (t *team) checkSubscription(a *agent) {
	acceptance := t.lastAcceptance(a)
	if acceptance != nil && acceptance.request.now().withdrawn {
		return // it crossed a cancellation, and each side may go by either
	}
	holds := acceptance != nil && acceptance.author == a
	if holds && !t.lastStop[a].Before(acceptance.at) {
		return // a stop ends the subscription, if it gets that far
	}
	if follows := len(a.watchesInLog()) > 0; follows != holds {
		t.broke(noSilentLoss, "following the pull request is %t for %s, whose last handoff is %v", follows, a.id, acceptance)
	}
}
