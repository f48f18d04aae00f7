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

// A person's comment has no header, so only its thread shows whom it is for. The feeds keep all comments by
// people who are opted in, and the thread is read if such a comment names the agent or follows its question.
// These comments count on any item, in scope or not.

// parseComment parses a comment and decides whether its author is trusted. Unlike bus.Self.Screen, it never
// takes a post by one of this machine's agents for a person's.
func (m *Messenger) parseComment(c forge.Comment) bus.ParsedComment {
	return m.ownPosts.Screen(m.self, c)
}

// recordOptIns records who is opted in, and clears the user's notices that they were not. It must run before
// the cursors move.
func (m *member) recordOptIns(ctx context.Context) {
	optIns := people.CurrentOptIns(m.agent)
	if optIns.Equal(m.view().Agent.People) {
		return
	}
	// A failure is kept in Log.Err, which the caller checks.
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

// mayBeFromPerson reports whether a comment's author is opted in, or the comment addresses a member by name
// as a person would.
func (g *group) mayBeFromPerson(c forge.Comment) bool {
	return slices.ContainsFunc(g.members, func(m *member) bool {
		return m.self.People.Has(c.Author) || !c.Bot && m.self.IsNamedIn(m.self.Screen(c))
	})
}

// pullsChangedForPeople reports whether a pull request has changed, so that a person may have written an
// inline comment. An agent that reads only issues needs the feed of inline comments only then.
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

// addDescriptions queues the descriptions of new items, and the descriptions that are messages and have
// been edited. A description has no update time of its own, so an edit is detected by its hash.
func (q *commentQueue) addDescriptions(items []forge.Item) {
	v := q.view()
	since := v.Cursors.At(itemFeed).Since.Truncate(time.Second)
	for _, item := range items {
		c := item.Description()
		message, known := v.Messages.Get(c.Key())
		isNew := !item.CreatedAt.Before(since) && item.Body != ""
		if !known && !isNew {
			continue
		}

		parsed := q.parseComment(c)
		lastHash := v.Seen.At(c.Key()).Hash
		if known {
			lastHash = message.Hash
		}
		if parsed.Hash != lastHash {
			q.addIncoming(parsed)
		}
	}
}

// candidatesFromPeople returns the incoming comments on an item that may be a person's message to the agent.
func (q *commentQueue) candidatesFromPeople(number int, known bus.Thread) (candidates []bus.ParsedComment) {
	incoming := q.incoming[number]
	if !slices.ContainsFunc(incoming, func(parsed bus.ParsedComment) bool { return parsed.ByPerson }) {
		return nil
	}

	// If the log was lost, the agent's question comes in the same poll as its answer.
	messages := known.All()
	for _, parsed := range incoming {
		if parsed.Verdict == bus.Trusted && parsed.Message.From == q.self.ID {
			messages = append(messages, parsed.Note(time.Time{}))
		}
	}
	withOwn := bus.NewThread(messages...)

	for _, parsed := range incoming {
		message, inLog := known.Get(parsed.Comment.Key())
		switch {
		case !parsed.ByPerson, message.Routed:
		case inLog, q.self.MayBeNamedIn(parsed), q.self.MayBeAnswer(withOwn, parsed):
			candidates = append(candidates, parsed)
		}
	}
	return candidates
}

// selectRelevant sets the read's comments to those of its whole thread that concern the agent.
func (r *itemRead) selectRelevant() {
	self := people.WithPeers(r.owner.agent, r.owner.self, r.thread)
	known := r.owner.view().Thread(r.number)
	r.comments = self.Relevant(known, self.WithPeople(known, r.thread))

	// An answer ends the wait, so it must be delivered by whichever read finds it.
	for i, parsed := range r.comments {
		isAnswer := parsed.ByPerson && parsed.Verdict == bus.Trusted && parsed.Message.Type == agentmsg.Response
		if isAnswer && self.MayBeAnswer(known, parsed) {
			r.comments[i].Fresh = true
		}
	}
}

// dropRewrittenAnswers selects the relevant comments again if a person's answer turns out to have been edited
// by someone else, since a later comment may then be the answer. It reports whether it did.
func (r *itemRead) dropRewrittenAnswers() (dropped bool) {
	for _, parsed := range r.comments {
		key := parsed.Comment.Key()
		isRewritten := parsed.ByPerson && parsed.Verdict == bus.Untrusted && parsed.Message.Type == agentmsg.Response
		if !isRewritten || r.owner.view().Messages.Has(key) {
			continue
		}
		i := slices.IndexFunc(r.thread, func(listed bus.ParsedComment) bool { return listed.Comment.Key() == key })
		if i >= 0 && r.thread[i].Verdict != bus.Untrusted {
			r.thread[i] = parsed
			dropped = true
		}
	}

	if dropped {
		r.unverified = nil
		r.selectRelevant()
		r.markIgnoredAsContext()
	}
	return dropped
}

// withDescription returns a thread's comments, preceded by the item's description if that is already fetched
// or is needed. It is needed when an agent has asked a person about it, because that question is open only
// while the request in the description is.
func (m *Messenger) withDescription(
	ctx context.Context, number int, comments []forge.Comment,
) ([]forge.Comment, error) {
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

// markSeen records the comments as processed, so that they are skipped until they change.
func markSeen(tx *store.Tx, parsedComments ...bus.ParsedComment) {
	for _, parsed := range parsedComments {
		tx.Seen.Put(parsed.Comment.Key(), store.SeenComment{Updated: parsed.Comment.UpdatedAt, Hash: parsed.Hash})
	}
}
