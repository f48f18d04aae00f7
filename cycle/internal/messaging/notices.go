package messaging

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// addNotices adds the notices' events to the inbox in the order of their comments, and queues a 👀 for each
// message. It returns the problems that the caller should warn of.
func addNotices(tx *store.Tx, self bus.Self, notices []bus.Notice) (warnings []error) {
	slices.SortStableFunc(notices, func(a, b bus.Notice) int { return a.Event.Time.Compare(b.Event.Time) })
	unmarked := 0
	var historyErr error
	for _, n := range foldForAgent(self, notices) {
		e := n.Event
		routing := inbox.Routing{
			ToAgent:    !n.Quiet,
			ToUser:     e.Audience == event.User,
			Actionable: n.Actionable,
			UserText:   n.Text,
			Comment:    &n.Comment,
		}
		if e.Type == event.Edited {
			inbox.ReplaceBody(tx, e.Details.Request, e.Body)
			if _, err := inbox.AddOnce(tx, e, routing); err != nil {
				historyErr = err
			}
			continue
		}
		if n.HandedOver {
			e = completeHandoff(tx, self, e)
		}
		added := inbox.Add(tx, e, routing)
		isMessage := e.ID == self.MessageID(n.Comment.Key())
		if !added || !isMessage {
			continue
		}
		tx.Agent.Received++
		if !n.Eyes {
			continue
		}
		queued := queueReaction(tx, n.Comment)
		if !queued {
			unmarked++
		}
	}

	if unmarked > 0 {
		warnings = append(warnings, fmt.Errorf(
			"%d reactions and labels are waiting, which is the limit, so no 👀 goes on %d more; every message is still delivered",
			maxQueuedEffects, unmarked))
	}
	return append(warnings, historyErr)
}

// foldForAgent keeps one rejected header from each login for the agent. The login's other rejected headers go
// only to the user: the newest ones, up to as many as the user's inbox holds.
func foldForAgent(self bus.Self, notices []bus.Notice) (kept []bus.Notice) {
	forAgent := map[string]bus.Notice{}
	for _, n := range self.Fold(notices) {
		forAgent[n.Event.ID] = n
	}

	forUser := map[string]int{} // by login
	for _, n := range slices.Backward(notices) {
		login := strings.ToLower(n.Event.Author)
		if folded, ok := forAgent[n.Event.ID]; ok {
			kept = append(kept, folded)
		} else if forUser[login] < inbox.MaxRejectedHeaders {
			forUser[login]++
			n.Quiet = true
			kept = append(kept, n)
		}
	}

	slices.Reverse(kept)
	return kept
}
