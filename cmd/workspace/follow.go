package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// A session's new pull request is first written into the session's record as pending. It stays
// there until the agent follows it, so a forge that fails or a hook that runs out of time only delays that.

const (
	// pendingWarnAfter is the age at which the user is warned that a pull request is still pending.
	pendingWarnAfter = 15 * time.Minute
	// pendingGiveUpAfter is the age at which the attempts to follow it end.
	pendingGiveUpAfter = 24 * time.Hour
)

// FollowOpened follows the pull requests that the harness has seen an agent's session open. That is better
// evidence than a match by branch, so any other agent that claimed one that way releases it.
func (w *Workspace) FollowOpened(ctx context.Context, e *cycle.Engine, pulls []ref.Ref) error {
	err := updateSession(ctx, e, func(s *harness.Session) {
		for _, pull := range pulls {
			key := pullKey(pull)
			if !slices.Contains(s.Opened, key) && !slices.Contains(s.Unwatched, key) {
				s.Opened = append(s.Opened, key)
				addPending(s, pull, e.Clock.Now())
			}
		}
	})
	for _, pull := range pulls {
		err = errors.Join(err, w.releaseFromOtherAgents(ctx, e, pull))
	}
	return errors.Join(err, w.followPending(ctx, e, AfterPullURL))
}

// releaseFromOtherAgents takes a pull request from the agents, other than its owner, that claimed it by its branch.
func (w *Workspace) releaseFromOtherAgents(ctx context.Context, owner *cycle.Engine, pull ref.Ref) (err error) {
	for _, binding := range harness.Bindings(w.Machine) {
		if binding.AgentDir == owner.Agent.Dir() || !slices.Contains(binding.Record(w.Machine).Guessed, pullKey(pull)) {
			continue
		}
		other, ok := w.bindingEngine(ctx, binding)
		if !ok {
			continue
		}

		dropErr := updateSession(ctx, other, func(s *harness.Session) { dropPending(s, pull) })
		releaseErr := other.Release(ctx, pull)
		err = errors.Join(err, dropErr, releaseErr)
	}
	return err
}

// followPending tries to follow each of the session's pending pull requests for which an attempt is due.
func (w *Workspace) followPending(ctx context.Context, e *cycle.Engine, occasion Occasion) (err error) {
	for _, pending := range harness.SessionOf(e).Pending {
		now := e.Clock.Now()
		if !attemptDue(pending, occasion, now, e.Profile.Interval) {
			continue
		}

		pull := pendingRef(pending)
		age := now.Sub(pending.Opened)
		followErr := w.follow(ctx, e, pull, pending.Opened.Add(-clockSlack))
		recordErr := updateSession(ctx, e, func(s *harness.Session) {
			if i := indexPending(s, pull); i >= 0 {
				s.Pending[i].Tried = now
			}
			if followErr == nil || age >= pendingGiveUpAfter {
				dropPending(s, pull)
			}
		})
		err = errors.Join(err, followErr, recordErr)

		if followErr != nil && e.Profile.AutoSubscribe && age >= pendingWarnAfter {
			err = errors.Join(err, warnUnfollowed(ctx, e, pull, followErr))
		}
	}
	return err
}

// attemptDue reports whether to try a pending pull request now. The attempts become rarer as it ages.
func attemptDue(pending harness.PendingPull, occasion Occasion, now time.Time, interval time.Duration) bool {
	if pending.Tried.IsZero() {
		return true
	}
	ageAtLastTry := pending.Tried.Sub(pending.Opened)
	if occasion == AtTurnEnd && ageAtLastTry < pendingWarnAfter {
		return true
	}
	return now.Sub(pending.Tried).Abs() >= max(interval, ageAtLastTry/2)
}

// follow links a pull request as created, and subscribes to it if the settings say so. since is when it was opened.
func (w *Workspace) follow(ctx context.Context, e *cycle.Engine, pull ref.Ref, since time.Time) error {
	if e.Archived() {
		return nil
	}
	if err := w.Enroll(ctx, e); err != nil {
		return err
	}

	// The link comes first, since a subscription may spend the hook's time waiting for a poll to end.
	err := e.Link(ctx, pull, watch.Created)
	if !e.Profile.AutoSubscribe {
		return err
	}

	// A subscription reports more than a link, so it makes up for a link that was refused, as at the limit.
	_, err = e.Watch(ctx, cycle.WatchRequest{Subject: pull, Subscribe: true, Since: since, Origin: sessionCheckout(e)})
	return err
}

// sessionCheckout returns the checkout of the session that holds an agent.
func sessionCheckout(e *cycle.Engine) string {
	for _, binding := range harness.Bindings(e.Machine) {
		if binding.AgentDir == e.Agent.Dir() {
			return binding.Checkout
		}
	}
	return e.Agent.Checkout()
}

func warnUnfollowed(ctx context.Context, e *cycle.Engine, pull ref.Ref, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sessionWriteTimeout)
	defer cancel()
	summary := fmt.Sprintf("The session of %s opened %s, and subscribing to it has kept failing (%v); try `%s`",
		e.Agent.ID, pull, cause, e.Command(e.Agent, "subscribe", pull.String()))
	return e.WarnUser(ctx, "unfollowed "+pullKey(pull), summary)
}

// rememberUnwatched records that the agent has unwatched a pull request, so that its session does not follow
// it again automatically.
func rememberUnwatched(ctx context.Context, e *cycle.Engine, pull ref.Ref) error {
	if pull.Number == 0 || harness.SessionOf(e).ID == "" {
		return nil
	}
	return updateSession(ctx, e, func(s *harness.Session) {
		dropPending(s, pull)
		if !slices.Contains(s.Unwatched, pullKey(pull)) {
			s.Unwatched = append(s.Unwatched, pullKey(pull))
		}
	})
}

// sessionWriteTimeout is how long writing a session's record may take, even after the forge has
// used up a hook's time.
const sessionWriteTimeout = time.Second

// updateSession changes the record of an agent's session, even when the context has ended.
func updateSession(ctx context.Context, e *cycle.Engine, change func(*harness.Session)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sessionWriteTimeout)
	defer cancel()
	return harness.Update(ctx, e, func(s *harness.Session) error {
		change(s)
		return nil
	})
}

func addPending(s *harness.Session, pull ref.Ref, opened time.Time) {
	if indexPending(s, pull) < 0 {
		s.Pending = append(s.Pending, harness.PendingPull{Repo: pull.Repo, Number: pull.Number, Opened: opened.UTC()})
	}
}

func dropPending(s *harness.Session, pull ref.Ref) {
	if i := indexPending(s, pull); i >= 0 {
		s.Pending = slices.Delete(s.Pending, i, i+1)
	}
}

func indexPending(s *harness.Session, pull ref.Ref) int {
	key := pullKey(pull)
	return slices.IndexFunc(s.Pending, func(p harness.PendingPull) bool { return pullKey(pendingRef(p)) == key })
}

func pendingRef(p harness.PendingPull) ref.Ref { return ref.Ref{Repo: p.Repo, Number: p.Number} }

// pullKey returns the form in which a session's record lists a pull request.
func pullKey(pull ref.Ref) string {
	pull.Repo = ref.Canonical(pull.Repo)
	return strings.ToLower(pull.String())
}
