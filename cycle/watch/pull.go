package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// pullStep is the working state of one call of StepPull.
type pullStep struct {
	// The inputs. The tracker is a copy, which the step updates.
	tracker *Tracker
	rules   Rules
	pull    forge.Pull
	now     time.Time // on the local clock; pull.Now is the forge's
	watches []Watch   // in order of precedence

	// isFirstRead is set if no watch has seen an earlier snapshot. Nothing is then
	// known of what happened since the tracker was last written.
	isFirstRead bool
	// reportedBefore is Tracker.Told as it was before this step. It is the caller's map, so clone it before a change.
	reportedBefore map[string]event.Audience

	// The results.
	pace            Pace
	satisfied       map[string]bool // the ids of the watches that have had an event that they wait for
	notices         []Notice
	alreadyReported []event.Type // becomes Outcome.Already
}

// StepPull applies a snapshot of a pull request to all of an agent's watches on it. It returns the updated
// tracker, the events and remaining watches, and how soon to read again.
func StepPull(t Tracker, watches []Watch, pull forge.Pull, rules Rules, now time.Time) (Tracker, Outcome, Pace) {
	updated := t.clone()
	s := pullStep{
		tracker:        &updated,
		rules:          rules,
		pull:           pull,
		now:            now,
		watches:        byPrecedence(watches),
		isFirstRead:    !slices.ContainsFunc(watches, func(w Watch) bool { return w.Started }),
		reportedBefore: t.Told,
		satisfied:      map[string]bool{},
	}

	for _, f := range s.collectFacts() {
		s.report(f)
	}
	s.pruneReported()
	updated.expireReceipts(now)

	if updated.showsActivitySince(t) {
		updated.Changed = now
	}
	if pull.State == forge.PullOpen && now.Sub(updated.Changed) < time.Hour {
		s.raisePace(Recent)
	}

	out := s.finish()
	return updated, out, s.pace
}

// collectFacts brings the tracker up to date with the snapshot, and returns the facts that the snapshot shows.
func (s *pullStep) collectFacts() []fact {
	p := s.pull

	// Nothing is reported about a closed pull request's head, so a push is left for when it reopens.
	pushMustWait := p.State == forge.PullClosed && !s.isFirstRead
	var pushFacts []fact
	if p.Head != s.tracker.Head && !pushMustWait {
		pushFacts = s.recordNewHead()
		s.tracker.Head = p.Head
	}
	if s.tracker.State != p.State && p.State == forge.PullOpen {
		// Reviews were skipped while it was closed, so the discussion must be read again.
		s.tracker.Stamp = ""
	}
	s.tracker.ID = p.ID
	s.tracker.URL = p.URL
	s.tracker.State = p.State

	var discussionFacts []fact
	if p.Talk != nil {
		discussionFacts = s.discussionFacts()
	}

	if p.State != forge.PullOpen {
		// Its last comments are still reported, but reviews and threads have ceased to matter.
		comments := filter(discussionFacts, func(f fact) bool { return f.transient })
		return append(comments, s.endFact())
	}

	s.tracker.clearCondition(closedCondition)
	checks := s.updateChecks()
	checkFacts := s.checkFacts(checks)
	mergeFacts := s.mergeFacts(checks)
	return slices.Concat(pushFacts, checkFacts, discussionFacts, mergeFacts)
}

// pruneReported removes the keys from Tracker.Told that another field keeps from being reported twice.
func (s *pullStep) pruneReported() {
	maps.DeleteFunc(s.tracker.Told, func(key string, _ event.Audience) bool {
		return s.isBeforeCutoff(key) || strings.HasPrefix(key, editPrefix) || strings.HasPrefix(key, pushPrefix)
	})
}

// pushPrefix begins the key of a push. Tracker.Head keeps it from being reported twice.
const pushPrefix = "pushed "

// recordNewHead forgets the result of the previous head. It returns the push as a fact,
// if a watch had seen that head.
func (s *pullStep) recordNewHead() []fact {
	t := s.tracker
	t.Verdict = ""
	t.Flips = 0
	t.countReturn(s.pull.Head)
	if t.Head != "" {
		t.LastPush = s.now
	}

	if s.isFirstRead {
		// A push that no watch saw may have ended one conflict, so a conflict in this snapshot counts as another.
		if s.watches[0].Kind != Feedback && t.hasCondition(conflictCondition) {
			t.Lapses[conflictCondition]++
		}
		return nil
	}
	if t.Head == "" || s.pull.Head == "" { // the forge did not show one of the heads
		return nil
	}

	t.Pushes++
	key := fmt.Sprint(pushPrefix, s.pull.Head, "/", t.Pushes)
	push := newFact(event.Pushed, key, s.commitLabel()+" was pushed")
	push.transient = true
	return []fact{push}
}

// finish ends the watches that are over, marks their notices accordingly, and returns the outcome.
func (s *pullStep) finish() Outcome {
	out := Outcome{Notices: s.notices, Already: s.alreadyReported}
	reportsPullEnd := slices.ContainsFunc(s.notices, func(n Notice) bool {
		return n.Event.Type == event.Merged || n.Event.Type == event.Closed
	})

	for _, w := range s.watches {
		endedByNotice := s.satisfied[w.ID] && !w.Keep
		ended := endedByNotice || s.endsWithPull(w)
		for i, n := range out.Notices {
			if n.Event.Watch == w.ID {
				out.Notices[i].Event = w.annotate(n.Event, s.rules.Source, ended)
			}
		}

		switch {
		case !ended:
			w.Started = true
			w.Misses = 0
			out.Live = append(out.Live, w)
		case w.Kind == Plain && !endedByNotice && !reportsPullEnd:
			// No other event would say why the watch is gone.
			reason := "the pull request is " + string(s.pull.State)
			out.Notices = append(out.Notices, Notice{Event: w.End(s.rules.Source, s.pull.URL, reason, s.now)})
		}
	}

	for i, n := range out.Notices {
		if n.Replaces {
			out.Notices[i].Event = mergeEdit(s.rules.Undelivered[n.Comment.Key()], n.Event)
		}
	}
	return out
}

// endsWithPull reports whether a watch ends because the pull request was merged or closed.
func (s *pullStep) endsWithPull(w Watch) bool {
	switch s.pull.State {
	case forge.PullMerged:
		return w.Kind != Subscription || s.rules.EndOnMerge
	case forge.PullClosed:
		return w.Kind != Subscription || s.rules.EndOnClose
	}
	return false
}
