package messaging

import (
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/store"
)

// A person's comment has no header, so only its thread says whom it is for. The feeds keep
// the comments of those who are opted in, and a thread is read for one that names the agent
// or follows its question. Such a comment counts on any item, in scope or not.

// screenComment is bus.Self.Screen with what this machine knows of its agents' own posts.
func (m *Messenger) screenComment(c forge.Comment) bus.ParsedComment {
	return m.ownPosts.Screen(m.self, c)
}

// noteOptIns records who is opted in, before the feeds move on, and clears the notices that they were not.
func (m *member) noteOptIns(ctx context.Context) {
	optIns := people.CurrentOptIns(m.agent)
	if optIns.Equal(m.view().Agent.People) {
		return
	}
	// The caller learns of a failure from the log.
	_ = m.update(ctx, func(tx *store.Tx) {
		tx.Agent.People = optIns
		for _, login := range m.self.People {
			inbox.Dismiss(tx, m.self.NotOptedInID(login))
		}
	})
}

// predatesOptIn reports whether a comment is from before its author was opted in.
func (m *member) predatesOptIn(c forge.Comment) bool {
	return people.OptIns(m.view().Agent.People).TooEarly(c)
}

// mayBeFromPerson reports whether a comment is by someone who is opted in, or names a member as they would.
func (g *group) mayBeFromPerson(c forge.Comment) bool {
	return slices.ContainsFunc(g.members, func(m *member) bool {
		return m.self.People.Has(c.Author) || !c.Bot && m.self.IsNamedIn(m.self.Screen(c))
	})
}

// pullsChangedForPeople reports whether a person may have written an inline comment. That
// moves its pull request, so an agent that reads only issues needs their feed only then.
func (m *member) pullsChangedForPeople(items []forge.Item) bool {
	if len(m.self.People) == 0 {
		return false
	}
	since := m.view().Cursors.At(inlineFeed).Since.Truncate(time.Second)
	for row := range m.view().Items.Values() {
		if row.Pull && !row.Updated.Before(since) {
			return true
		}
	}
	return slices.ContainsFunc(items, func(item forge.Item) bool { return item.Pull && !item.UpdatedAt.Before(since) })
}

// screenDescriptions adds to the arrivals the descriptions of new items, and those that are
// messages and have a new text. A description's time is its item's, so it shows no edit.
func (in *intake) screenDescriptions(items []forge.Item) {
	v := in.view()
	since := v.Cursors.At(itemFeed).Since.Truncate(time.Second)
	for _, item := range items {
		c := item.Description()
		message, known := v.Messages.Get(c.Key())
		isNew := !item.CreatedAt.Before(since) && item.Body != ""
		if !known && !isNew {
			continue
		}

		seen, lastHash := in.screenComment(c), v.Seen.At(c.Key()).Hash
		if known {
			lastHash = message.Hash
		}
		if seen.Hash != lastHash {
			in.addArrival(seen)
		}
	}
}

// peopleToJudge returns those of an item's arrivals that may be a person's message to the agent.
func (in *intake) peopleToJudge(number int, known bus.Thread) (undecided []bus.ParsedComment) {
	arrivals := in.arrivals[number]
	if !slices.ContainsFunc(arrivals, func(seen bus.ParsedComment) bool { return seen.ByPerson }) {
		return nil
	}

	// The agent's question arrives with its answer if the log was lost.
	messages := known.All()
	for _, seen := range arrivals {
		if seen.Verdict == bus.Trusted && seen.Message.From == in.self.ID {
			messages = append(messages, seen.Note(time.Time{}))
		}
	}
	withOwn := bus.NewThread(messages...)

	for _, seen := range arrivals {
		message, remembered := known.Get(seen.Comment.Key())
		switch {
		case !seen.ByPerson, message.Routed:
		case remembered, in.self.MayBeNamedIn(seen), in.self.MayBeAnswer(withOwn, seen):
			undecided = append(undecided, seen)
		}
	}
	return undecided
}

// siftThread makes the reading's sightings those of its whole thread that bear on the agent.
func (r *reading) siftThread() {
	self := people.WithPeers(r.owner.agent, r.owner.self, r.thread)
	known := r.owner.view().Thread(r.number)
	r.sightings = self.Relevant(known, self.WithPeople(known, r.thread))

	// An answer ends the wait, so it must be delivered by whichever read finds it.
	for i, seen := range r.sightings {
		isAnswer := seen.ByPerson && seen.Verdict == bus.Trusted && seen.Message.Type == agentmsg.Response
		if isAnswer && self.MayBeAnswer(known, seen) {
			r.sightings[i].Fresh = true
		}
	}
}

// dropRewrittenAnswers sifts the thread again if what was taken for a person's answer turns out
// to be someone else's text, since a later comment may then be the answer. It reports whether it did.
func (r *reading) dropRewrittenAnswers() (dropped bool) {
	for _, seen := range r.sightings {
		key := seen.Comment.Key()
		isRewritten := seen.ByPerson && seen.Verdict == bus.Untrusted && seen.Message.Type == agentmsg.Response
		if !isRewritten || r.owner.view().Messages.Has(key) {
			continue
		}
		i := slices.IndexFunc(r.thread, func(listed bus.ParsedComment) bool { return listed.Comment.Key() == key })
		if i >= 0 && r.thread[i].Verdict != bus.Untrusted {
			r.thread[i], dropped = seen, true
		}
	}
	if dropped {
		r.unverified = nil
		r.siftThread()
		r.demoteIgnored()
	}
	return dropped
}

// withDescription returns a thread's comments with the item's description, if it is at hand or
// is needed: a question to a person is open only while the request that it is about is.
func (m *Messenger) withDescription(ctx context.Context, number int, comments []forge.Comment) ([]forge.Comment, error) {
	isDescription := func(message bus.Message) bool { return message.Kind == forge.Description }
	if len(m.self.People) == 0 && !slices.ContainsFunc(m.view().Thread(number).Messages, isDescription) {
		return comments, nil
	}
	_, fetched := m.fetcher.items[number]
	if !fetched && !slices.ContainsFunc(comments, asksAboutDescription) {
		return comments, nil
	}

	item, err := m.fetcher.item(ctx, number)
	if err != nil {
		return nil, err
	}
	return append([]forge.Comment{item.Description()}, comments...), nil
}

// asksAboutDescription reports whether a comment is a question to a person about their description.
func asksAboutDescription(c forge.Comment) bool {
	message, _ := agentmsg.Parse(c.Body)
	return agentmsg.IsPerson(message.To) && message.Role == agentmsg.Question && forge.NamesDescription(message.Re)
}

// markSeen spares comments a second look until they change.
func markSeen(tx *store.Tx, sightings ...bus.ParsedComment) {
	for _, seen := range sightings {
		tx.Seen.Put(seen.Comment.Key(), store.SeenComment{Updated: seen.Comment.UpdatedAt, Hash: seen.Hash})
	}
}
