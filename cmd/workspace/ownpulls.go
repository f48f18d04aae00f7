package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
)

// Occasion is the reason why a session's branches are searched for a pull request.
type Occasion int

// The occasions.
const (
	// WhileIdle is the regular search, which becomes rarer the longer nothing happens.
	WhileIdle Occasion = iota
	// AtTurnEnd is the search when the session is about to end a turn.
	AtTurnEnd
	// AfterPullURL is the search after a tool has printed the URL of a pull request that may be new.
	AfterPullURL
	// AtOpening is the search for the greeting of a session that has only just begun, and so has opened nothing.
	AtOpening
	// ForGreeting is the search for any later greeting, as after compaction or /clear.
	ForGreeting
)

const (
	// These bound the time between two searches of an idle session's branch. One that git has not pushed is
	// searched rarely, since it can have a pull request only if it reached the forge some other way.
	minUnpushedInterval = 10 * time.Minute
	maxUnpushedInterval = time.Hour
	maxPushedInterval   = 15 * time.Minute
	// clockSlack is how far the forge's time for a pull request may be from ours.
	clockSlack = 2 * time.Second
)

// searchTiming has the facts that decide whether a branch's search is due.
type searchTiming struct {
	now      time.Time
	occasion Occasion
	// lastActive is when the session last began or ended a turn.
	lastActive time.Time
	// lastWebhook is when a webhook delivery last arrived for the repository.
	lastWebhook time.Time
	interval    time.Duration
	// firstTurn is set until the session's second turn begins.
	firstTurn bool
}

// due reports whether to ask the forge for a branch's pull request.
func (t searchTiming) due(branch sessionBranch, last harness.BranchSearch) bool {
	neverSearched := last.Searched.IsZero() || last.Searched.After(t.now)
	pushedSince := last.Commit != branch.pushed
	justLeft := last.Current && !branch.current

	switch {
	case neverSearched, pushedSince, t.occasion == AfterPullURL:
		return true
	case t.occasion == AtOpening, t.occasion == ForGreeting:
		return branch.current
	case last.Settled:
		return false // until the next push, after which the branch may get another pull request
	case t.lastWebhook.After(last.Searched), justLeft:
		return true
	case t.occasion == AtTurnEnd && branch.current && (branch.pushed != "" || t.firstTurn):
		return true
	}
	return t.now.Sub(last.Searched) >= t.idleInterval(branch, last)
}

// idleInterval returns the time between two regular searches of a branch: half as long as the session had
// been idle at the last search, within bounds.
func (t searchTiming) idleInterval(branch sessionBranch, last harness.BranchSearch) time.Duration {
	shortest, longest := t.interval, maxPushedInterval
	if branch.pushed == "" || !branch.current {
		shortest, longest = minUnpushedInterval, maxUnpushedInterval
	}
	idleFor := last.Searched.Sub(t.lastActive)
	return max(shortest, min(idleFor/2, longest))
}

// MaintainSession searches the branches of an agent's session, and follows the pull requests that the session
// has opened. It first records a derived agent to which a setting has given work. It returns the current
// branch's open pull request, if it has just seen one.
func (w *Workspace) MaintainSession(ctx context.Context, e *cycle.Engine, occasion Occasion) (cycle.BranchPull, error) {
	// A session can outlast the setup that served it.
	if e.Agent.Derived() && w.serviceOf(e.Agent.Worktree, harness.SessionOf(e).Harness).Reason == NotServed {
		return cycle.BranchPull{}, nil
	}
	if e.Agent.Derived() && !w.isRecorded(e.Agent) && !e.Dormant() {
		if err := w.Enroll(ctx, e); err != nil {
			return cycle.BranchPull{}, err
		}
	}

	current, searchErr := w.searchBranches(ctx, e, occasion)
	followErr := w.followPending(ctx, e, occasion)
	return current, errors.Join(searchErr, followErr)
}

// searchBranches claims each pull request that the agent's login has opened from its session's
// branches while that session was open.
func (w *Workspace) searchBranches(
	ctx context.Context, e *cycle.Engine, occasion Occasion,
) (current cycle.BranchPull, err error) {
	session := harness.SessionOf(e)
	otherSessions, checkouts := w.searchScope(e, session)
	if !session.Open() || len(checkouts) == 0 || e.Archived() {
		return current, nil
	}

	// Of several sessions in one checkout, the one that worked last gets a pull request opened on the web page.
	lastToWork := !slices.ContainsFunc(otherSessions, func(other harness.Session) bool {
		return other.State() == harness.Busy || (occasion == WhileIdle && workedLater(other, session))
	})
	if occasion == WhileIdle && !lastToWork {
		return current, nil
	}

	searcher := branchSearcher{workspace: w, engine: e, session: session, occasion: occasion, lastToWork: lastToWork}
	timing := searchTiming{
		now:         e.Clock.Now(),
		occasion:    occasion,
		lastActive:  session.Since,
		lastWebhook: e.Poked(e.Repo()),
		interval:    e.Profile.Interval,
		firstTurn:   session.Prompts <= 1,
	}
	for _, checkout := range checkouts {
		for _, branch := range branchesSince(ctx, checkout, e.Repo(), session.Began) {
			if !timing.due(branch, session.Branches[branch.key()]) {
				continue
			}
			pull, searchErr := searcher.run(ctx, branch)
			err = errors.Join(err, searchErr)
			if branch.current && current.URL == "" {
				current = pull
			}
		}
	}
	return current, err
}

// workedLater reports whether a's last turn began after b's. If neither has had a turn, it compares their starts.
func workedLater(a, b harness.Session) bool {
	return cmp.Or(a.TurnBegan.Compare(b.TurnBegan), a.Began.Compare(b.Began)) > 0
}

// searchScope returns the other open sessions in a session's checkout, and the checkouts whose
// branches count as the session's. Those are its own, and another worktree in which it has
// worked if no other session or agent has that.
func (w *Workspace) searchScope(
	e *cycle.Engine, session harness.Session,
) (otherSessions []harness.Session, checkouts []string) {
	bindings := harness.Bindings(w.Machine)
	own := slices.IndexFunc(bindings, func(b harness.Binding) bool { return b.AgentDir == e.Agent.Dir() })
	if own < 0 {
		return nil, nil
	}
	checkout := bindings[own].Checkout
	gitDir := harness.GitDir(checkout)
	if gitDir == "" {
		return nil, nil
	}

	worktree := session.OtherWorktree
	ownsWorktree := worktree != checkout && hasWorktreeOf(gitDir, worktree) && !w.isBoundByInit(worktree)
	for _, binding := range slices.Delete(bindings, own, own+1) {
		switch binding.Checkout {
		case checkout:
			if other := binding.Record(w.Machine); other.Open() {
				otherSessions = append(otherSessions, other)
			}
		case worktree:
			if binding.Record(w.Machine).Open() {
				ownsWorktree = false
			}
		}
	}

	if ownsWorktree {
		return otherSessions, []string{worktree, checkout}
	}
	return otherSessions, []string{checkout}
}

// branchSearcher is one search of a session's branches.
type branchSearcher struct {
	workspace  *Workspace
	engine     *cycle.Engine
	session    harness.Session
	occasion   Occasion
	lastToWork bool
}

// run asks the forge for one branch's pull request, claims it if it is the session's, and records the search.
func (s branchSearcher) run(ctx context.Context, branch sessionBranch) (cycle.BranchPull, error) {
	last := s.session.Branches[branch.key()]
	next := last
	next.Searched = s.engine.Clock.Now()
	next.Commit = branch.pushed
	next.Current = branch.current

	pull, found, err := s.engine.BranchPull(ctx, branch.owner, branch.name)
	if err == nil {
		next.Answered = true
	}
	next.Settled = found
	if found && pull.Subject.Number != last.Found && s.isNew(pull, last) {
		next.Settled, err = s.claim(ctx, pull)
	}
	if next.Settled {
		next.Found = pull.Subject.Number
	}

	// A failure is recorded too, or every hook would wait for a forge that is down.
	recordErr := updateSession(ctx, s.engine, func(session *harness.Session) {
		if session.Branches == nil {
			session.Branches = map[string]harness.BranchSearch{}
		}
		session.Branches[branch.key()] = next
	})
	return pull, errors.Join(err, recordErr)
}

// isNew reports whether the agent's login opened a pull request after the session began.
func (s branchSearcher) isNew(pull cycle.BranchPull, last harness.BranchSearch) bool {
	switch {
	case !pull.Own, s.occasion == AtOpening:
		return false
	case last.Answered:
		return true // it was not there at the last search
	}
	return pull.Created.Add(clockSlack).After(s.session.Began)
}

// claim makes a new pull request the session's, unless another session has it. settled is false if it is not
// yet clear whose it is.
func (s branchSearcher) claim(ctx context.Context, pull cycle.BranchPull) (settled bool, err error) {
	if slices.Contains(s.session.Unwatched, pullKey(pull.Subject)) || s.workspace.isClaimed(pull.Subject) {
		return true, nil
	}
	inOwnTurn := s.occasion != WhileIdle && pull.Created.Add(clockSlack).After(s.session.TurnBegan)
	if !inOwnTurn && !s.lastToWork {
		return false, nil
	}

	err = updateSession(ctx, s.engine, func(held *harness.Session) {
		held.Guessed = append(held.Guessed, pullKey(pull.Subject))
		addPending(held, pull.Subject, pull.Created)
	})
	return err == nil, err
}

// isClaimed reports whether some session has made a pull request its own already.
func (w *Workspace) isClaimed(pull ref.Ref) bool {
	return slices.ContainsFunc(harness.Bindings(w.Machine), func(b harness.Binding) bool {
		other := b.Record(w.Machine)
		return slices.Contains(other.Opened, pullKey(pull)) || slices.Contains(other.Guessed, pullKey(pull))
	})
}
