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

// Occasion is why a session's branches are searched for a pull request.
type Occasion int

// The occasions.
const (
	// WhileIdle is the regular search, which becomes rarer the longer nothing happens.
	WhileIdle Occasion = iota
	AtTurnEnd
	// AfterPullURL follows a tool's output that names a pull request which may be new.
	AfterPullURL
	// AtOpening is the greeting of a session that has only just begun, and so has opened nothing.
	AtOpening
	// ForGreeting is any later one, as after compaction or /clear.
	ForGreeting
)

const (
	// A branch that git has not pushed can have a pull request only if it reached the forge some other way.
	minUnpushedInterval = 10 * time.Minute
	maxUnpushedInterval = time.Hour
	maxPushedInterval   = 15 * time.Minute
	// clockSlack is how far the forge's time for a pull request may be from ours.
	clockSlack = 2 * time.Second
)

// searchTiming is what decides whether a branch's search is due.
type searchTiming struct {
	now      time.Time
	occasion Occasion
	// lastActive is when the session last began or ended a turn, and poked when a webhook last spoke of the repository.
	lastActive, lastWebhook time.Time
	interval                time.Duration
	// firstTurn is set until the session's second turn begins.
	firstTurn bool
}

// due reports whether to ask the forge for a branch's pull request.
func (t searchTiming) due(branch sessionBranch, last harness.BranchSearch) bool {
	switch {
	case last.Searched.IsZero(), last.Searched.After(t.now), last.Commit != branch.pushed:
		return true
	case t.occasion == AtOpening, t.occasion == ForGreeting:
		return branch.current
	case t.occasion == AfterPullURL:
		return true
	case last.Settled:
		return false // until the next push, after which the branch may get another
	case t.lastWebhook.After(last.Searched), last.Current && !branch.current:
		return true
	case t.occasion == AtTurnEnd && branch.current && (branch.pushed != "" || t.firstTurn):
		return true
	}

	least, most := t.interval, maxPushedInterval
	if branch.pushed == "" || !branch.current {
		least, most = minUnpushedInterval, maxUnpushedInterval
	}
	pause := max(least, min(last.Searched.Sub(t.lastActive)/2, most))
	return t.now.Sub(last.Searched) >= pause
}

// MaintainSession does what an agent's session needs besides its events. It records a derived agent that a
// setting has given work, searches the session's branches, and follows the pull requests that it has
// opened. It returns the current branch's open pull request, if it has just seen one.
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

	current, err := w.searchBranches(ctx, e, occasion)
	return current, errors.Join(err, w.followPending(ctx, e, occasion))
}

// searchBranches claims each pull request that the agent's login has opened from its session's
// branches while that session was open.
func (w *Workspace) searchBranches(ctx context.Context, e *cycle.Engine, occasion Occasion) (current cycle.BranchPull, err error) {
	session := harness.SessionOf(e)
	rivals, checkouts := w.searchScope(e, session)
	if !session.Open() || len(checkouts) == 0 || e.Archived() {
		return current, nil
	}
	// Of several sessions in one checkout, the one that worked last gets what the web page opens.
	lastToWork := !slices.ContainsFunc(rivals, func(rival harness.Session) bool {
		return rival.State() == harness.Busy || occasion == WhileIdle && workedLater(rival, session)
	})
	if occasion == WhileIdle && !lastToWork {
		return current, nil
	}

	search := branchSearcher{workspace: w, engine: e, session: session, occasion: occasion, lastToWork: lastToWork}
	timing := searchTiming{
		now: e.Clock.Now(), occasion: occasion, lastActive: session.Since, lastWebhook: e.Poked(e.Repo()),
		interval: e.Profile.Interval, firstTurn: session.Prompts <= 1,
	}
	for _, checkout := range checkouts {
		for _, branch := range branchesSince(ctx, checkout, e.Repo(), session.Began) {
			if !timing.due(branch, session.Branches[branch.key()]) {
				continue
			}
			pull, failed := search.run(ctx, branch)
			err = errors.Join(err, failed)
			if branch.current && current.URL == "" {
				current = pull
			}
		}
	}
	return current, err
}

// workedLater reports whether one session's last turn began after another's or, before either has had one, it began later.
func workedLater(a, b harness.Session) bool {
	return cmp.Or(a.TurnBegan.Compare(b.TurnBegan), a.Began.Compare(b.Began)) > 0
}

// searchScope returns the other open sessions in a session's checkout, and the git checkouts
// whose branches are its own: that one, and a worktree that it has visited and in which no other is open.
func (w *Workspace) searchScope(e *cycle.Engine, session harness.Session) (rivals []harness.Session, checkouts []string) {
	bindings := harness.Bindings(w.Machine)
	i := slices.IndexFunc(bindings, func(b harness.Binding) bool { return b.AgentDir == e.Agent.Dir() })
	if i < 0 {
		return nil, nil
	}
	home := bindings[i].Checkout
	gitDir := harness.GitDir(home)
	if gitDir == "" {
		return nil, nil
	}

	visitIsOwn := session.OtherWorktree != home && hasWorktreeOf(gitDir, session.OtherWorktree) &&
		len(agentsBoundTo(session.OtherWorktree, w.lastRegistry().Agents)) == 0
	for _, other := range slices.Delete(bindings, i, i+1) {
		switch other.Checkout {
		case home:
			if rival := other.Record(w.Machine); rival.Open() {
				rivals = append(rivals, rival)
			}
		case session.OtherWorktree:
			visitIsOwn = visitIsOwn && !other.Record(w.Machine).Open()
		}
	}
	if visitIsOwn {
		return rivals, []string{session.OtherWorktree, home}
	}
	return rivals, []string{home}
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
	next.Searched, next.Commit, next.Current = s.engine.Clock.Now(), branch.pushed, branch.current

	pull, found, err := s.engine.BranchPull(ctx, branch.owner, branch.name)
	next.Answered = next.Answered || err == nil
	next.Settled = found
	if found && pull.Subject.Number != last.Found && s.isNew(pull, last) {
		next.Settled, err = s.claim(ctx, pull)
	}
	if next.Settled {
		next.Found = pull.Subject.Number
	}

	// A failure is recorded too, or every hook would wait for a forge that is down.
	return pull, errors.Join(err, updateSession(ctx, s.engine, func(held *harness.Session) {
		if held.Branches == nil {
			held.Branches = map[string]harness.BranchSearch{}
		}
		held.Branches[branch.key()] = next
	}))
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

// claim makes a new pull request the session's, unless another has it. settled is false if it is still open whose it is.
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
