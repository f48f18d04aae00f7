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

// step is one snapshot being judged. It lists the facts that the snapshot shows,
// and then reports those that are news to a watch.
type step struct {
	*Tracker
	Rules
	pull    forge.Pull
	now     time.Time
	pace    Pace
	watches []Watch
	// firstLook is set if no watch has seen an earlier snapshot. Nothing is then
	// known of what happened since the tracker was last written.
	firstLook bool

	toldBefore map[string]event.Audience // Told, as it was before this step
	fired      map[string]bool           // the watches that have had their notice
	notices    []Notice
	already    []event.Type
}

// StepPull judges a snapshot for all of an agent's watches on that pull request.
func StepPull(t Tracker, watches []Watch, pull forge.Pull, rules Rules, now time.Time) (Tracker, Outcome, Pace) {
	before, t := t, t.clone()
	s := step{
		Tracker: &t, Rules: rules, pull: pull, now: now, watches: byPrecedence(watches),
		firstLook:  !slices.ContainsFunc(watches, func(w Watch) bool { return w.Started }),
		toldBefore: before.Told, fired: map[string]bool{},
	}
	for _, f := range s.facts() {
		s.report(f)
	}
	maps.DeleteFunc(t.Told, func(key string, _ event.Audience) bool {
		return s.forgotten(key) || strings.HasPrefix(key, editPrefix) || strings.HasPrefix(key, pushPrefix)
	})
	t.expireReceipts(now)

	if t.Head != before.Head || t.Stamp != before.Stamp || t.State != before.State || t.Checks.Value != before.Checks.Value {
		t.Changed = now
	}
	if pull.State == forge.PullOpen && now.Sub(t.Changed) < time.Hour {
		s.hurry(Recent)
	}
	out := s.finish()
	return t, out, s.pace
}

// hurry makes the next read come at least as soon as the pace asks.
func (s *step) hurry(p Pace) { s.pace = max(s.pace, p) }

// facts brings the tracker up to date with the snapshot, and lists what that shows.
func (s *step) facts() []fact {
	p := s.pull
	var pushes, said []fact
	// Nothing is said of a closed pull request's head, so a push stays news until it reopens.
	pushMustWait := p.State == forge.PullClosed && !s.firstLook
	if p.Head != s.Head && !pushMustWait {
		pushes = s.noteNewHead()
		s.Head = p.Head
	}
	if s.State != p.State && p.State == forge.PullOpen {
		s.Stamp = "" // reviews were passed over while it was closed
	}
	s.ID, s.URL, s.State = p.ID, p.URL, p.State
	if p.Talk != nil {
		said = s.discussionFacts()
	}

	if p.State != forge.PullOpen {
		said = slices.DeleteFunc(said, func(f fact) bool { return !f.transient })
		return append(said, s.endFact())
	}
	s.hold(closedCondition)
	checks := s.judgeChecks()
	return slices.Concat(pushes, s.checkFacts(checks), said, s.mergeFacts(checks))
}

// pushPrefix begins the key of a push. Tracker.Head keeps it from being reported twice.
const pushPrefix = "pushed "

// noteNewHead forgets what was known of the last head, and returns the push if a watch saw it.
func (s *step) noteNewHead() []fact {
	s.Verdict = ""
	s.Flips = unusedResultNumber(s.Told, s.pull.Head)
	if s.Head != "" {
		s.LastPush = s.now
	}
	if s.firstLook {
		// A push that no watch saw may have ended one conflict, and this be another.
		if s.watches[0].Kind != Feedback && slices.Contains(s.Holding, conflictCondition) {
			s.Lapses[conflictCondition]++
		}
		return nil
	}
	if s.Head == "" || s.pull.Head == "" { // the forge did not show it
		return nil
	}

	s.Pushes++
	key := fmt.Sprint(pushPrefix, s.pull.Head, "/", s.Pushes)
	push := newFact(event.Pushed, key, s.commit()+" was pushed")
	push.transient = true
	return []fact{push}
}

// label names the pull request.
func (s *step) label() string { return fmt.Sprintf("#%d", s.pull.Number) }

// commit names the head in the tool's own words.
func (s *step) commit() string {
	head := s.pull.Head
	if head == "" || strings.Trim(head, "0123456789abcdef") != "" {
		return "the head of " + s.label()
	}
	return head[:min(7, len(head))] + " of " + s.label()
}

// finish ends the watches that are over, and says so on their notices.
func (s *step) finish() Outcome {
	out := Outcome{Notices: s.notices, Already: s.already}
	toldEnd := slices.ContainsFunc(s.notices, func(n Notice) bool {
		return n.Event.Type == event.Merged || n.Event.Type == event.Closed
	})
	for _, w := range s.watches {
		endedByNotice := s.fired[w.ID] && !w.Keep
		ended := endedByNotice || s.endsWithPull(w)
		for i, n := range out.Notices {
			if n.Event.Watch == w.ID {
				out.Notices[i].Event = w.stamp(n.Event, s.Source, ended)
			}
		}

		switch {
		case !ended:
			w.Started, w.Misses = true, 0
			out.Live = append(out.Live, w)
		case w.Kind == Plain && !endedByNotice && !toldEnd:
			reason := "the pull request is " + string(s.pull.State)
			out.Notices = append(out.Notices, Notice{Event: w.End(s.Source, s.pull.URL, reason, s.now)})
		}
	}

	for i, n := range out.Notices {
		if n.Replaces {
			out.Notices[i].Event = mergeEdit(s.Undelivered[n.Comment.Key()], n.Event)
		}
	}
	return out
}

// endsWithPull reports whether a watch is over because the pull request is.
func (s *step) endsWithPull(w Watch) bool {
	switch s.pull.State {
	case forge.PullMerged:
		return w.Kind != Subscription || s.EndOnMerge
	case forge.PullClosed:
		return w.Kind != Subscription || s.EndOnClose
	}
	return false
}

// counted writes a number with its noun.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
