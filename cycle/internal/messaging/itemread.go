package messaging

import (
	"context"
	"errors"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/store"
)

// itemRead holds the comments of one item between their fetch and their transaction. fetchDetails adds what is
// needed to decide on them, and Messenger.record applies them to the agent's log.
//
// A comment that is Fresh may become an event. The others are context: they only help to understand the
// thread.
type itemRead struct {
	owner    *Messenger
	number   int
	closed   bool
	comments []bus.ParsedComment
	// candidates are new comments by people. Only the whole thread can show whether they are for the agent.
	candidates []bus.ParsedComment
	// unverified are the comments whose author the forge could not confirm yet.
	unverified []bus.ParsedComment
	// wholeThread is set if the entire thread was read. present then lists its
	// comments, unless the read is too old to show that a comment was deleted.
	wholeThread bool
	present     map[string]bool
	// thread holds all comments of the item, while comments holds those that concern the agent.
	thread []bus.ParsedComment
	// floor is the start of the look-back. An older comment is fresh only if countsAtAnyAge accepts it.
	floor time.Time
	// handoffs holds the events of new handoffs by id, with the result of checking their deliverables.
	handoffs map[string]event.Event
	// restore is an entry that must be moved back from the history before the read is applied.
	restore *inbox.Entry
}

func (r *itemRead) trustedCount() (n int) {
	for _, parsed := range r.comments {
		if parsed.Verdict == bus.Trusted {
			n++
		}
	}
	return n
}

// addThread adds the rest of the item's comments to the read. fresh says which of them may become events; the
// others are context. current says that the comments were all read just now.
func (r *itemRead) addThread(comments []forge.Comment, current bool, fresh func(bus.ParsedComment) bool) {
	present := map[string]bool{}
	for _, parsed := range r.comments {
		present[parsed.Comment.Key()] = true
	}

	for _, parsed := range r.candidates {
		if !present[parsed.Comment.Key()] {
			r.comments = append(r.comments, parsed)
			present[parsed.Comment.Key()] = true
		}
	}

	for _, c := range comments {
		if !present[c.Key()] {
			parsed := r.owner.parseComment(c)
			parsed.Fresh = fresh(parsed)
			r.comments = append(r.comments, parsed)
			present[c.Key()] = true
		}
	}

	r.thread = r.comments
	r.selectRelevant()

	// A description cannot be deleted while its item exists.
	for _, m := range r.owner.view().Thread(r.number).Messages {
		if m.Kind == forge.Description {
			present[m.Key()] = true
		}
	}

	r.wholeThread = true
	if current {
		r.present = present
	}
}

// refreshThread reads a thread again and records it, so that a command can act on its current state. Only the
// target's comment may become an event. It reports whether the author of every message could be verified.
func (m *Messenger) refreshThread(ctx context.Context, t target) (complete bool, err error) {
	comments, err := m.thread(ctx, t.number)
	if err == nil {
		comments, err = m.withDescription(ctx, t.number, comments)
	}
	if err != nil {
		return false, err
	}

	item, fetched := m.fetcher.items[t.number]
	r := &itemRead{owner: m, number: t.number, closed: fetched && !item.Open}
	if t.inLog {
		r.restore = &t.entry
	}

	r.addThread(comments, true, func(parsed bus.ParsedComment) bool {
		return parsed.Comment.Key() == t.commentKey && (parsed.Verdict == bus.Trusted || parsed.ByPerson)
	})
	if err := fetchDetails(ctx, m.fetcher, []*itemRead{r}); err != nil {
		return false, err
	}
	return len(r.unverified) == 0, m.record(ctx, []*itemRead{r}, nil)
}

// fetchDetails fetches what listings do not show: who wrote each new text, which messages have the 👀, and whether
// a handoff's deliverables exist. The reads may belong to several agents, which then share the requests.
func fetchDetails(ctx context.Context, f *fetcher, reads []*itemRead) error {
	unchecked := slices.Clone(reads)
	for len(unchecked) > 0 {
		if err := f.lookUpAuthors(ctx, selectComments(unchecked, (*itemRead).needsAuthorCheck)); err != nil {
			return err
		}

		var again []*itemRead
		for _, r := range unchecked {
			r.applyAuthors(f.lookups.Authors)
		}
		for _, r := range unchecked {
			changed := r.dropRewrittenAnswers()
			if changed {
				again = append(again, r)
			}
		}
		unchecked = again
	}

	if err := f.lookUpReactions(ctx, selectComments(reads, (*itemRead).isNewForAgent)); err != nil {
		return err
	}

	for _, r := range reads {
		for i := range r.comments {
			parsed := &r.comments[i]
			parsed.Marked = r.isNewForAgent(*parsed) && f.lookups.Marked[parsed.Comment.Key()]
			parsed.Fresh = parsed.Fresh && (r.countsAtAnyAge(*parsed) || !r.lastWritten(*parsed).Before(r.floor))
		}
		r.checkHandoffs(ctx)
	}
	return nil
}

// lastWritten returns the latest time at which a comment is known to have been written or edited. For a
// description that is not yet a message it returns the item's creation time, since any activity changes an
// item's update time.
func (r *itemRead) lastWritten(parsed bus.ParsedComment) time.Time {
	if c := parsed.Comment; c.Kind == forge.Description && !r.owner.view().Messages.Has(c.Key()) {
		return c.CreatedAt
	}
	return parsed.Comment.UpdatedAt
}

// selectComments returns the comments that wanted accepts, from all of the reads.
func selectComments(reads []*itemRead, wanted func(*itemRead, bus.ParsedComment) bool) (comments []forge.Comment) {
	for _, r := range reads {
		for _, parsed := range r.comments {
			if wanted(r, parsed) {
				comments = append(comments, parsed.Comment)
			}
		}
	}
	return comments
}

// needsAuthorCheck reports whether a comment's text is about to be trusted for the first time, so that the forge
// must confirm who wrote it.
func (r *itemRead) needsAuthorCheck(parsed bus.ParsedComment) bool {
	if old, known := r.owner.view().Messages.Get(parsed.Comment.Key()); known {
		return old.Hash != parsed.Hash || parsed.Fresh && !old.Routed
	}
	return parsed.Verdict == bus.Trusted
}

// isNewForAgent reports whether a comment is a trusted message to the agent that has not been delivered before.
func (r *itemRead) isNewForAgent(parsed bus.ParsedComment) bool {
	me := r.owner.agent.ID
	old := r.owner.view().Messages.At(parsed.Comment.Key())
	deliveredBefore := old.Routed && old.For(me)
	return parsed.Fresh && parsed.Verdict == bus.Trusted && parsed.Note(time.Time{}).For(me) && !deliveredBefore
}

// applyAuthors decides again whether the new texts are trusted, now that their authors are known. It drops the
// comments of unsubmitted reviews, and moves those with no known author to unverified.
func (r *itemRead) applyAuthors(authors map[string]forge.Authorship) {
	var kept []bus.ParsedComment
	for _, parsed := range r.comments {
		switch author, named := authors[commentVersion(parsed.Comment)]; {
		case !r.needsAuthorCheck(parsed):
			kept = append(kept, parsed)
		case !named:
			r.unverified = append(r.unverified, parsed)
		case !author.Draft:
			sender := r.owner.view().Messages.At(parsed.Comment.Key()).From
			kept = append(kept, r.owner.self.Vouch(parsed, author, sender))
		}
	}
	r.comments = kept
}

// route asks package bus which messages to store and which notices to report. It changes nothing.
func (r *itemRead) route(v *store.View, now time.Time) ([]bus.Message, []bus.Notice) {
	readContext := bus.ReadContext{Now: now, Closed: r.closed, LookingBack: !v.Agent.LookedBack}
	return r.owner.self.Route(v.Thread(r.number), r.comments, readContext)
}

// checkHandoffs looks for the deliverables of the handoffs that will be delivered.
func (r *itemRead) checkHandoffs(ctx context.Context) {
	isNewHandoff := func(parsed bus.ParsedComment) bool {
		return parsed.Fresh && parsed.Message.Type == agentmsg.Handoff
	}
	if !slices.ContainsFunc(r.comments, isNewHandoff) {
		return
	}
	r.handoffs = map[string]event.Event{}
	_, notices := r.route(r.owner.view(), r.owner.agent.Now())
	for _, n := range notices {
		if n.Event.Type == event.Handoff {
			r.handoffs[n.Event.ID] = r.owner.fetcher.describeHandoff(ctx, n.Event, n.Handoff)
		}
	}
}

// record applies the reads in one transaction: it stores their messages, adds their events, and updates the
// outcomes of their requests. after, if not nil, runs at the end of that transaction.
func (m *Messenger) record(ctx context.Context, reads []*itemRead, after func(tx *store.Tx, seqBefore int64)) error {
	var warnings []error
	ownPosts := people.LoadOwnPosts(m.agent) // a hook may have added to them since the comments were screened
	err := m.agent.Log.Update(ctx, func(tx *store.Tx) error {
		tx.Agent.RepoID = m.self.RepoID
		seqBefore := tx.Agent.Seq
		if err := attachPastEvents(tx, m.self, reads); err != nil {
			return err
		}

		var notices []bus.Notice
		for _, r := range reads {
			notices = append(notices, r.apply(tx)...)
		}
		warnings = addNotices(tx, m.self, m.withoutRejectedHeaders(notices))
		for _, r := range reads {
			updateOutcomes(tx, m.self, r.number)
		}
		withdrawOwnPosts(tx, m.self, ownPosts)
		if after != nil {
			after(tx, seqBefore)
		}
		return nil
	})
	if warning := errors.Join(warnings...); warning != nil && err == nil {
		m.agent.Warn(warning)
	}
	return err
}

// attachPastEvents finds the incoming messages that were delivered before and have since been pruned, and
// attaches their earlier event from the history, so that they are not delivered as new.
func attachPastEvents(tx *store.Tx, self bus.Self, reads []*itemRead) error {
	for _, r := range reads {
		if r.restore != nil {
			inbox.Restore(tx, *r.restore)
		}
	}

	var ids []string
	for _, c := range selectComments(reads, (*itemRead).isNewForAgent) {
		if !c.CreatedAt.After(tx.Agent.PrunedUntil) {
			ids = append(ids, self.MessageID(c.Key()))
		}
	}

	past, err := inbox.Find(tx.View, ids...)
	for _, r := range reads {
		for i, parsed := range r.comments {
			if en, ok := past[self.MessageID(parsed.Comment.Key())]; ok {
				r.comments[i].Past = &bus.ArchivedEvent{Body: en.Current().Body, Settled: !en.Unanswered()}
			}
		}
	}
	return err
}

// apply stores the read's messages, and returns the notices that they cause.
func (r *itemRead) apply(tx *store.Tx) []bus.Notice {
	self := r.owner.self
	messages, notices := r.route(tx.View, tx.Now)
	var own []bus.Message
	for _, message := range messages {
		// A message that is old enough to have been pruned is only being read again.
		isNew := message.Routed && !tx.Messages.Has(message.Key()) && message.Posted.After(tx.Agent.PrunedUntil)
		if isNew && message.From == self.ID {
			own = append(own, message)
		}
		tx.PutMessage(message)
	}

	for _, message := range own {
		item := tx.Items.At(store.ItemKey(r.number))
		applyOwnMessage(tx, self, message, item.Pull && item.Open)
		r.showFoundQuestion(tx, message)
	}

	for _, parsed := range r.candidates {
		isSame := func(other bus.ParsedComment) bool { return other.Comment.Key() == parsed.Comment.Key() }
		if !slices.ContainsFunc(r.unverified, isSame) {
			markSeen(tx, parsed)
		}
	}

	for _, parsed := range r.comments {
		if !parsed.Fresh {
			continue
		}
		markSeen(tx, parsed)
		if parsed.Verdict == bus.Untrusted && parsed.Editor == "" {
			recordUntrustedAuthor(tx, self.Roster, parsed.Comment)
		}
	}

	if r.present != nil {
		recordDeletions(tx, self, r.number, r.present, nil)
	}

	for i, n := range notices {
		if checked, ok := r.handoffs[n.Event.ID]; ok {
			notices[i].Event = checked
		}
	}
	return notices
}
