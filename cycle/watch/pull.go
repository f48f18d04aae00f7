package watch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// maxRounds is how often automatic feedback brings a review to the agent.
const maxRounds = 3

// fact is something true of a pull request that a watch could tell.
type fact struct {
	Notice
	// types are the names it can be told under, the most telling first. Asking
	// for one of implied is as good as asking for the first.
	types, implied []event.Type
	// atoms are its parts. It is news while one of them has not been told.
	atoms []string
	// covers are the atoms of other facts that telling it makes needless.
	covers []string
	// moment marks something that happened, as opposed to something that holds:
	// only a watch that was there at the time tells it.
	moment bool
	// old lists the kinds of watch that take it as old news when they start.
	old []Kind
	// only, if not empty, lists the kinds of watch that can tell it.
	only     []Kind
	findings []string
	// complete finishes the event once it is known which atoms are news.
	complete func(n *Notice, news []string) (findings []string)
}

// step is one snapshot being judged.
type step struct {
	*Tracker
	Rules
	pull    forge.Pull
	now     time.Time
	pace    Pace
	watches []Watch
	before  map[string]event.Audience // what had been told before this step
	fired   map[string]bool           // watches that have had their notice
	notices []Notice
	already []event.Type
}

// StepPull judges a snapshot for all of an agent's watches on that pull request.
func StepPull(t Tracker, watches []Watch, pull forge.Pull, rules Rules, now time.Time) (Tracker, Outcome, Pace) {
	before, t := t, t.clone()
	s := step{Tracker: &t, Rules: rules, pull: pull, now: now, before: before.Told, fired: map[string]bool{}}
	s.watches = byPrecedence(watches)
	for _, f := range s.facts() {
		s.tell(f)
	}
	maps.DeleteFunc(t.Told, func(atom string, _ event.Audience) bool { return s.forgotten(atom) })
	if t.Head != before.Head || t.Stamp != before.Stamp || t.State != before.State || t.Checks.Value != before.Checks.Value {
		t.Changed = now
	}
	if pull.State == forge.PullOpen && now.Sub(t.Changed) < time.Hour {
		s.hurry(Recent)
	}
	out := s.finish()
	return t, out, s.pace
}

func (s *step) hurry(p Pace) { s.pace = max(s.pace, p) }

func (s *step) facts() []fact {
	p := s.pull
	// The first look after a pause knows nothing of what happened meanwhile.
	first := !slices.ContainsFunc(s.watches, func(w Watch) bool { return w.Started })
	if p.Head != s.Head {
		s.Verdict, s.Flips = "", 0
		// A push that no watch saw may have ended one conflict, and this be another.
		if first && s.watches[0].Kind != Feedback && slices.Contains(s.Holding, conflictCondition) {
			s.Lapses[conflictCondition]++
		}
	}
	if s.State != p.State && p.State == forge.PullOpen {
		s.Stamp = "" // reviews were passed over while it was closed
	}
	s.ID, s.URL, s.State, s.Head = p.ID, p.URL, p.State, p.Head
	var facts []fact
	if p.Talk != nil {
		s.Stamp = p.Talk.Stamp
		facts = s.talkFacts()
	}
	if p.State != forge.PullOpen {
		facts = slices.DeleteFunc(facts, func(f fact) bool { return !f.moment })
		return append(facts, s.endFact())
	}
	s.hold(closedCondition)
	checks := s.judgeChecks(first)
	return slices.Concat(s.checkFacts(checks), facts, s.mergeFacts(checks))
}

// asks finds the type under which a watch would tell a fact, as an index into types.
func (s *step) asks(w Watch, f fact) (int, bool) {
	wanted := w.Wants(s.Rules)
	if len(f.only) > 0 && !slices.Contains(f.only, w.Kind) {
		return 0, false
	}
	if i := slices.IndexFunc(f.types, func(t event.Type) bool { return slices.Contains(wanted, t) }); i >= 0 {
		return i, true
	}
	return 0, slices.ContainsFunc(f.implied, func(t event.Type) bool { return slices.Contains(wanted, t) })
}

// audience is who hears of a fact through a watch.
func (s *step) audience(w Watch, f fact) event.Audience {
	if w.Kind == Feedback && (s.Archived || f.types[0] == event.Conflict || isReview(f) && s.Rounds >= maxRounds) {
		return event.User
	}
	return event.Agent
}

func isReview(f fact) bool {
	return f.types[0] == event.ChangesRequested || f.types[0] == event.Threads
}

// untold keeps the atoms that the audience has not heard. What an agent was
// told need not bother its user.
func untold(atoms []string, told map[string]event.Audience, to event.Audience) []string {
	return slices.DeleteFunc(slices.Clone(atoms), func(a string) bool { return told[a] == event.Agent || told[a] == to })
}

// interest lists the atoms of a fact that a watch cares for, and records those
// that it never will.
func (s *step) interest(w *Watch, f fact) []string {
	atoms := slices.DeleteFunc(slices.Clone(f.atoms), func(a string) bool { return slices.Contains(w.Skip, a) })
	_, asked := s.asks(*w, f)
	switch {
	case f.moment && !w.Started:
		return nil
	case !w.Started && slices.Contains(f.old, w.Kind),
		!f.moment && !asked && w.Kind == Subscription && slices.Contains(subscriptionTypes, f.types[0]):
		w.Skip = slices.Concat(w.Skip, atoms)
		return nil
	case !asked:
		return nil
	case w.Kind == Feedback && f.types[0] == event.CIFailed:
		if len(untold([]string{failedCommit(s.pull.Head)}, s.before, s.audience(*w, f))) == 0 {
			return nil
		}
	}
	return atoms
}

// tell gives a fact one notice, however many watches ask for it.
func (s *step) tell(f fact) {
	var teller *Watch
	var news []string
	var best int
	for i := range s.watches {
		w := &s.watches[i]
		atoms, to := s.interest(w, f), s.audience(*w, f)
		rank, _ := s.asks(*w, f)
		if len(untold(atoms, s.before, to)) == 0 {
			if len(atoms) > 0 && !w.Started {
				s.already = append(s.already, f.types[rank])
			}
			continue
		}
		// A watch that only waits on CI goes on waiting after word that it is stuck.
		s.fired[w.ID] = s.fired[w.ID] || slices.Contains(w.On, f.types[rank])
		if fresh := untold(atoms, s.Told, to); teller == nil && len(fresh) > 0 {
			teller, news, best = w, fresh, rank
		}
		best = min(best, rank)
	}
	if teller != nil {
		s.announce(f, *teller, f.types[best], news)
	}
	if f.moment {
		s.mark(event.Agent, f.atoms)
	}
}

func (s *step) announce(f fact, w Watch, t event.Type, news []string) {
	n, to := f.Notice, s.audience(w, f)
	if f.complete != nil {
		f.findings = f.complete(&n, news)
	}
	e := &n.Event
	name := slices.Concat([]string{w.Repo.Host, s.pull.RepoID, s.label(), string(to)}, news)
	e.ID, e.Type, e.Time, e.Audience = forge.Digest(name...), t, s.now, to
	e.URL, e.SHA, e.Details.Title = cmp.Or(e.URL, s.pull.URL), s.pull.Head, event.Clip(s.pull.Title, 256)
	if to == event.Agent {
		*e = s.strike(*e, f.findings)
		if w.Kind == Feedback && isReview(f) {
			s.Rounds++
		}
	}
	e.Watch = w.ID
	s.mark(to, slices.Concat(f.atoms, f.covers))
	s.notices = append(s.notices, n)
}

func (s *step) mark(to event.Audience, atoms []string) {
	for _, atom := range atoms {
		if s.Told[atom] != event.Agent {
			s.Told[atom] = to
		}
	}
}

// finish ends the watches that are over, and says so on their notices.
func (s *step) finish() Outcome {
	out := Outcome{Notices: s.notices, Already: s.already}
	for _, w := range s.watches {
		ended := s.fired[w.ID] && !w.Keep || s.over(w)
		toldEnd := false
		for i, n := range out.Notices {
			toldEnd = toldEnd || n.Event.Type == event.Merged || n.Event.Type == event.Closed
			if n.Event.Watch == w.ID {
				out.Notices[i].Event = w.stamp(n.Event, s.Source, ended)
			}
		}
		switch {
		case !ended:
			w.Started, w.Misses = true, 0
			out.Live = append(out.Live, w)
		case w.Kind == Plain && s.pull.State != forge.PullOpen && !toldEnd && (w.Keep || !s.fired[w.ID]):
			out.Notices = append(out.Notices, Notice{Event: w.End(s.Source, s.pull.URL, "the pull request is "+string(s.pull.State), s.now)})
		}
	}
	return out
}

func (s *step) over(w Watch) bool {
	switch s.pull.State {
	case forge.PullMerged:
		return w.Kind != Subscription || s.EndOnMerge
	case forge.PullClosed:
		return w.Kind != Subscription || s.EndOnClose
	}
	return false
}
