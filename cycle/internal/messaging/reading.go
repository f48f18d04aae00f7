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

// reading is the comments of one item on their way into an agent's log. inspect
// fetches what is needed to judge them, and Messenger.record applies them.
type reading struct {
	owner     *Messenger
	number    int
	closed    bool
	sightings []bus.ParsedComment
	// undecided are the new comments of people that only the whole thread can show to be for the agent.
	undecided []bus.ParsedComment
	// unverified are those whose author the forge would not name yet.
	unverified []bus.ParsedComment
	// wholeThread is set if the entire thread was read. present then lists its
	// comments, unless the read is too old to show that a comment was deleted.
	wholeThread bool
	present     map[string]bool
	// thread holds all of its comments, of which sightings are those that bear on the agent.
	thread []bus.ParsedComment
	// floor is the time before which only what countsAtAnyAge is fresh.
	floor time.Time
	// handoffs has the events of arriving handoffs, with what was found of their deliverables.
	handoffs map[string]event.Event
	// restore is an entry that must be in the live log when the reading is applied.
	restore *inbox.Entry
}

func (r *reading) trustedCount() (n int) {
	for _, seen := range r.sightings {
		if seen.Verdict == bus.Trusted {
			n++
		}
	}
	return n
}

// addThread completes a reading with the whole thread. fresh says which of the
// added comments may become events; the others are context.
func (r *reading) addThread(comments []forge.Comment, current bool, fresh func(bus.ParsedComment) bool) {
	present := map[string]bool{}
	for _, seen := range r.sightings {
		present[seen.Comment.Key()] = true
	}
	for _, seen := range r.undecided {
		if !present[seen.Comment.Key()] {
			r.sightings = append(r.sightings, seen)
			present[seen.Comment.Key()] = true
		}
	}
	for _, c := range comments {
		if !present[c.Key()] {
			seen := r.owner.screenComment(c)
			seen.Fresh = fresh(seen)
			r.sightings = append(r.sightings, seen)
			present[c.Key()] = true
		}
	}
	r.thread = r.sightings
	r.siftThread()

	// A description lasts as long as its item.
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

// review reads a thread afresh and records it, in order to act on it. Only the
// target's comment may become an event. It reports whether every message could be verified.
func (m *Messenger) review(ctx context.Context, t target) (complete bool, err error) {
	comments, err := m.thread(ctx, t.number)
	if err == nil {
		comments, err = m.withDescription(ctx, t.number, comments)
	}
	if err != nil {
		return false, err
	}
	item, fetched := m.fetcher.items[t.number]
	r := &reading{owner: m, number: t.number, closed: fetched && !item.Open}
	if t.inLog {
		r.restore = &t.entry
	}
	r.addThread(comments, true, func(seen bus.ParsedComment) bool {
		return seen.Comment.Key() == t.commentKey && (seen.Verdict == bus.Trusted || seen.ByPerson)
	})
	if err := inspect(ctx, m.fetcher, []*reading{r}); err != nil {
		return false, err
	}
	return len(r.unverified) == 0, m.record(ctx, []*reading{r}, nil)
}

// inspect asks the forge what the listings do not say: who wrote each new text,
// which messages have the 👀, and whether what a handoff names exists. The
// readings may be several agents', who then share the requests.
func inspect(ctx context.Context, f *fetcher, readings []*reading) error {
	for unproven := slices.Clone(readings); len(unproven) > 0; {
		if err := f.lookUpAuthors(ctx, pick(unproven, (*reading).isUnproven)); err != nil {
			return err
		}
		for _, r := range unproven {
			r.vouch(f.lookups.Authors)
		}
		unproven = slices.DeleteFunc(unproven, func(r *reading) bool { return !r.dropRewrittenAnswers() })
	}

	if err := f.lookUpMarks(ctx, pick(readings, (*reading).isArriving)); err != nil {
		return err
	}
	for _, r := range readings {
		for i := range r.sightings {
			seen := &r.sightings[i]
			seen.Marked = r.isArriving(*seen) && f.lookups.Marked[seen.Comment.Key()]
			seen.Fresh = seen.Fresh && (r.countsAtAnyAge(*seen) || !r.lastWritten(*seen).Before(r.floor))
		}
		r.checkHandoffs(ctx)
	}
	return nil
}

// lastWritten returns when a comment is known to have got its text. For a description that is
// not yet a message it is its item's creation, since any activity moves the later time.
func (r *reading) lastWritten(seen bus.ParsedComment) time.Time {
	if c := seen.Comment; c.Kind == forge.Description && !r.owner.view().Messages.Has(c.Key()) {
		return c.CreatedAt
	}
	return seen.Comment.UpdatedAt
}

func pick(readings []*reading, wanted func(*reading, bus.ParsedComment) bool) (comments []forge.Comment) {
	for _, r := range readings {
		for _, seen := range r.sightings {
			if wanted(r, seen) {
				comments = append(comments, seen.Comment)
			}
		}
	}
	return comments
}

// isUnproven reports whether a sighting's text is about to be believed for the first time.
func (r *reading) isUnproven(seen bus.ParsedComment) bool {
	if old, known := r.owner.view().Messages.Get(seen.Comment.Key()); known {
		return old.Hash != seen.Hash || seen.Fresh && !old.Routed
	}
	return seen.Verdict == bus.Trusted
}

// isArriving reports whether a sighting may be about to be delivered.
func (r *reading) isArriving(seen bus.ParsedComment) bool {
	me := r.owner.agent.ID
	old := r.owner.view().Messages.At(seen.Comment.Key())
	deliveredBefore := old.Routed && old.For(me)
	return seen.Fresh && seen.Verdict == bus.Trusted && seen.Note(time.Time{}).For(me) && !deliveredBefore
}

// vouch judges the unproven sightings again by who wrote them, and drops drafts.
func (r *reading) vouch(authors map[string]forge.Authorship) {
	var kept []bus.ParsedComment
	for _, seen := range r.sightings {
		switch author, named := authors[commentVersion(seen.Comment)]; {
		case !r.isUnproven(seen):
			kept = append(kept, seen)
		case !named:
			r.unverified = append(r.unverified, seen)
		case !author.Draft:
			speaker := r.owner.view().Messages.At(seen.Comment.Key()).From
			kept = append(kept, r.owner.self.Vouch(seen, author, speaker))
		}
	}
	r.sightings = kept
}

// route asks the bus what to remember and what to report. It changes nothing.
func (r *reading) route(v *store.View, now time.Time) ([]bus.Message, []bus.Notice) {
	occasion := bus.ReadContext{Now: now, Closed: r.closed, LookingBack: !v.Agent.LookedBack}
	return r.owner.self.Route(v.Thread(r.number), r.sightings, occasion)
}

// checkHandoffs looks for the deliverables of the handoffs that will be delivered.
func (r *reading) checkHandoffs(ctx context.Context) {
	if !slices.ContainsFunc(r.sightings, func(seen bus.ParsedComment) bool { return seen.Fresh && seen.Message.Type == agentmsg.Handoff }) {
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

// record applies inspected readings in one transaction: it remembers their
// messages, adds their events, and settles their requests. after, if not nil, runs last in it.
func (m *Messenger) record(ctx context.Context, readings []*reading, after func(tx *store.Tx, seqBefore int64)) error {
	var warnings []error
	ownPosts := people.LoadOwnPosts(m.agent) // a hook may have added to them since the comments were screened
	err := m.agent.Log.Update(ctx, func(tx *store.Tx) error {
		tx.Agent.RepoID = m.self.RepoID
		seqBefore := tx.Agent.Seq
		if err := recallPastEvents(tx, m.self, readings); err != nil {
			return err
		}

		var notices []bus.Notice
		for _, r := range readings {
			notices = append(notices, r.apply(tx)...)
		}
		warnings = addNotices(tx, m.self, m.withoutRefusals(notices))
		for _, r := range readings {
			settleThread(tx, m.self, r.number)
		}
		takeBackOwnPosts(tx, m.self, ownPosts)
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

// recallPastEvents notes on each arriving message the event that it became
// before, if it is old enough to have been forgotten since.
func recallPastEvents(tx *store.Tx, self bus.Self, readings []*reading) error {
	var ids []string
	for _, r := range readings {
		if r.restore != nil {
			inbox.Restore(tx, *r.restore)
		}
	}
	for _, c := range pick(readings, (*reading).isArriving) {
		if !c.CreatedAt.After(tx.Agent.Horizon) {
			ids = append(ids, self.MessageID(c.Key()))
		}
	}

	past, err := inbox.Find(tx.View, ids...)
	for _, r := range readings {
		for i, seen := range r.sightings {
			if en, ok := past[self.MessageID(seen.Comment.Key())]; ok {
				r.sightings[i].Past = &bus.ArchivedEvent{Body: en.Current().Body, Settled: !en.Unanswered()}
			}
		}
	}
	return err
}

// apply remembers a reading's comments, and returns the notices that they give rise to.
func (r *reading) apply(tx *store.Tx) []bus.Notice {
	self := r.owner.self
	messages, notices := r.route(tx.View, tx.Now)
	var own []bus.Message
	for _, message := range messages {
		// One from before the horizon is only being read again.
		isNew := message.Routed && !tx.Messages.Has(message.Key()) && message.Posted.After(tx.Agent.Horizon)
		if isNew && message.From == self.ID {
			own = append(own, message)
		}
		tx.PutMessage(message)
	}
	for _, message := range own {
		item := tx.Items.At(store.ItemKey(r.number))
		followOwnMessage(tx, self, message, item.Pull && item.Open)
		r.showFoundQuestion(tx, message)
	}

	for _, seen := range r.undecided {
		isHeld := func(held bus.ParsedComment) bool { return held.Comment.Key() == seen.Comment.Key() }
		if !slices.ContainsFunc(r.unverified, isHeld) {
			markSeen(tx, seen)
		}
	}
	for _, seen := range r.sightings {
		if !seen.Fresh {
			continue
		}
		markSeen(tx, seen)
		if seen.Verdict == bus.Untrusted && seen.Editor == "" {
			noteUntrustedAuthor(tx, self.Roster, seen.Comment)
		}
	}
	if r.present != nil {
		noteDeletions(tx, self, r.number, r.present, nil)
	}

	for i, n := range notices {
		if checked, ok := r.handoffs[n.Event.ID]; ok {
			notices[i].Event = checked
		}
	}
	return notices
}
