package inbox

import "gh-monitor/cycle/internal/store"

// The outcomes of an entry that is no longer this agent's concern.
const (
	dropped   = "dropped"
	forwarded = "forwarded"
)

// mayRecur reports whether the entry was retracted, dropped or forwarded, so that the same event may be added
// again.
func (en Entry) mayRecur() bool {
	return en.Retracted() || en.Outcome == dropped || en.Outcome == forwarded
}

// Import adds an entry from another agent's log with its current state, unless this log already has the
// event. If the history cannot be read, it adds the entry and also returns the error.
func Import(tx *store.Tx, en Entry) error {
	known, err := Find(tx.View, en.Event.ID)
	if old, found := known[en.Event.ID]; found && !old.mayRecur() {
		return nil
	}

	// A lease means nothing outside its own log.
	for _, queue := range []*delivery{&en.toAgent, &en.toUser} {
		if queue.state == leased {
			*queue = delivery{state: due}
		}
	}
	tx.Agent.Seq++
	en.Seq = tx.Agent.Seq
	put(tx, en)
	return err
}

// Drop closes an entry that is no longer this agent's concern, and notifies nobody.
func Drop(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.answer, en.Outcome = settled, dropped
		en.dequeue()
		en.leaveUser()
	})
}

// LeaveToUser puts an entry of an agent that is gone into the user's inbox, unless the user has cleared it.
// takeover says how to take the work over. A request stays open, in case the agent comes back.
func LeaveToUser(tx *store.Tx, id, takeover string) {
	ReportNeglect(tx, id)
	edit(tx, id, func(en *Entry) {
		if en.ForUser() {
			en.Takeover = takeover
		}
		if en.Unanswered() {
			return
		}
		en.dequeue()
		if en.answer == actionable {
			en.answer, en.Outcome = settled, forwarded
		}
	})
}
