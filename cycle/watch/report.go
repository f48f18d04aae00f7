package watch

import (
	"cmp"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// maxRounds is how many reviews automatic feedback brings to the agent. Later ones go to the user.
const maxRounds = 3

// maxTitle bounds, in characters, the pull request's title in an event.
const maxTitle = 256

// report adds one notice for a fact, however many watches want it, unless it has been reported already.
func (s *pullStep) report(f fact) {
	var (
		reporter *Watch   // the first watch to which the fact is new
		newKeys  []string // the keys that are new to that watch
		bestType int      // the index in f.types of the most precise type that a watch wants
	)
	for i := range s.watches {
		w := &s.watches[i]
		keys := s.wantedKeys(w, f)
		audience := s.audience(*w, f)
		typeIndex, _ := s.matchType(*w, f)

		if len(unreported(keys, s.reportedBefore, audience)) == 0 {
			if len(keys) > 0 && !w.Started {
				s.alreadyReported = append(s.alreadyReported, f.types[typeIndex])
			}
			continue
		}

		// Only a type that the watch names can end it. A watch on CI keeps waiting after a report that CI is stuck.
		if slices.Contains(w.On, f.types[typeIndex]) && !f.passive {
			s.satisfied[w.ID] = true
		}

		// An earlier fact of this step may have covered these keys. That satisfies the watch, but needs no notice.
		uncovered := unreported(keys, s.tracker.Told, audience)
		if reporter == nil && len(uncovered) > 0 {
			reporter = w
			newKeys = uncovered
			bestType = typeIndex
		}
		bestType = min(bestType, typeIndex)
	}

	if reporter != nil {
		s.addNotice(f, *reporter, f.types[bestType], newKeys)
	}
	if f.transient {
		s.markReported(event.Agent, f.keys...) // even if no watch wanted it, so that no later watch reports it
	}
}

// addNotice builds the event for a fact, attributes it to a watch, and records the fact as reported.
func (s *pullStep) addNotice(f fact, w Watch, t event.Type, newKeys []string) {
	if f.complete != nil {
		f.complete(&f, newKeys)
	}
	audience := s.audience(w, f)

	e := &f.Event
	idParts := []string{w.Repo.Host, s.pull.RepoID, s.label(), string(audience)}
	e.ID = forge.Digest(append(idParts, newKeys...)...)
	e.Type = t
	e.Time = s.now
	e.Audience = audience
	e.Watch = w.ID
	e.URL = cmp.Or(e.URL, s.pull.URL)
	e.SHA = s.pull.Head
	e.Details.Title = event.Clip(s.pull.Title, maxTitle)

	switch {
	case f.passive, f.noise && w.Kind != Plain:
		*e = e.With(event.FlagQuiet)
	case audience == event.Agent:
		*e = s.tracker.recordAttempt(*e, f.findings)
		if w.Kind == Feedback && f.isReview() {
			s.tracker.Rounds++
		}
	}

	s.markReported(audience, slices.Concat(f.keys, f.covers)...)
	s.notices = append(s.notices, f.Notice)
}

// wantedKeys returns the keys of a fact that a watch wants, whether or not they have been reported.
// It adds those that the watch must never report to w.Skip.
func (s *pullStep) wantedKeys(w *Watch, f fact) []string {
	keys := filter(f.keys, func(key string) bool { return !slices.Contains(w.Skip, key) })
	_, wanted := s.matchType(*w, f)
	predatesWatch := !w.Started && slices.Contains(f.skipAtStart, w.Kind) && !w.missedApproval(f)
	hasSetting := slices.Contains(subscriptionTypes, f.types[0]) && !f.plainOnly && !f.impliedForAll
	switchedOff := w.Kind == Subscription && hasSetting && !wanted

	switch {
	case f.transient && !w.Started && !w.wantsSince(f.publishedAt):
		return nil
	case predatesWatch && wanted && w.Late:
		return w.keepMissedThreads(keys, f)
	case predatesWatch, switchedOff && !f.transient:
		w.Skip = slices.Concat(w.Skip, keys)
		return nil
	case !wanted, s.repeatsFailureFeedback(*w, f):
		return nil
	}
	return keys
}

// repeatsFailureFeedback reports whether automatic feedback would report a second failure of one commit.
func (s *pullStep) repeatsFailureFeedback(w Watch, f fact) bool {
	if w.Kind != Feedback || f.types[0] != event.CIFailed {
		return false
	}
	keys := []string{failedCommitKey(s.pull.Head)}
	return len(unreported(keys, s.reportedBefore, s.audience(w, f))) == 0
}

// wants reports whether a watch reports events of a type.
func (s *pullStep) wants(w Watch, t event.Type) bool { return slices.Contains(w.Wants(s.rules), t) }

// matchType reports whether a watch wants a fact, and as which of f.types.
func (s *pullStep) matchType(w Watch, f fact) (typeIndex int, wanted bool) {
	if f.plainOnly && w.Kind != Plain {
		return 0, false
	}

	wantedTypes := w.Wants(s.rules)
	isWanted := func(t event.Type) bool { return slices.Contains(wantedTypes, t) }
	if i := slices.IndexFunc(f.types, isWanted); i >= 0 {
		return i, true
	}

	acceptsImplied := w.Kind == Plain || f.impliedForAll
	return 0, acceptsImplied && slices.ContainsFunc(f.implied, isWanted)
}

// audience returns to whom a watch reports a fact. Only automatic feedback ever goes to the user.
func (s *pullStep) audience(w Watch, f fact) event.Audience {
	tooManyRounds := f.isReview() && s.tracker.Rounds >= maxRounds
	needsUser := s.rules.Archived || f.types[0] == event.Conflict || tooManyRounds
	if w.Kind == Feedback && needsUser {
		return event.User
	}
	return event.Agent
}

// wantsSince reports whether a watch wants something that was published at this time, before its first read.
func (w Watch) wantsSince(at time.Time) bool { return !w.Since.IsZero() && !at.Before(w.Since) }

// missedApproval reports whether a fact is an approval that a late watch may have missed.
// An approval without text has no date, and it is better to report it than to lose it.
func (w Watch) missedApproval(f fact) bool {
	return w.Late && f.types[0] == event.Approved && (f.publishedAt.IsZero() || w.wantsSince(f.publishedAt))
}

// keepMissedThreads returns the keys of the threads that a late watch has missed, and adds the rest to w.Skip.
func (w *Watch) keepMissedThreads(keys []string, f fact) (missed []string) {
	var older []string
	for _, key := range keys {
		if w.wantsSince(f.threadOpenedAt[key]) {
			missed = append(missed, key)
		} else {
			older = append(older, key)
		}
	}
	w.Skip = slices.Concat(w.Skip, older)
	return missed
}

// unreported returns the keys that have not been reported to an audience. What has been
// reported to the agent need not be reported to its user as well.
func unreported(keys []string, reported map[string]event.Audience, to event.Audience) []string {
	return filter(keys, func(key string) bool { return reported[key] != event.Agent && reported[key] != to })
}

// markReported records keys as reported to an audience. A record for the agent is never
// overwritten, because it also stands for the user.
func (s *pullStep) markReported(to event.Audience, keys ...string) {
	for _, key := range keys {
		if s.tracker.Told[key] != event.Agent {
			s.tracker.Told[key] = to
		}
	}
}
