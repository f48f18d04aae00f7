package watch

import (
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// IsFailure reports whether an event says that a pull request's checks have failed.
func IsFailure(e event.Event) bool {
	completedWithFailure := e.Type == event.CICompleted && e.Details.Result == "failure"
	return e.Type == event.CIFailed || e.Type == event.CIFailing || completedWithFailure
}

// IsActionable reports whether an event about a pull request calls for work on it.
func IsActionable(e event.Event) bool {
	types := []event.Type{event.ChangesRequested, event.Threads, event.NewComment, event.Conflict, event.Blocked}
	return IsFailure(e) || slices.Contains(types, e.Type)
}

// IsProgress reports whether an event gives the status of an open pull request, without calling for work on it.
func IsProgress(e event.Event) bool {
	types := []event.Type{
		event.CIPassed, event.CICompleted, event.CIStuck,
		event.Approved, event.ConflictResolved, event.Ready, event.Pushed,
	}
	aboutRun := e.Type == event.CIStuck && e.Number == 0
	return slices.Contains(types, e.Type) && !IsFailure(e) && !aboutRun
}

// Evidence is a snapshot, indexed for checking any number of earlier notices against it.
type Evidence struct {
	pull     forge.Pull
	comments map[string]forge.Comment
	threadOf map[string]forge.ReviewThread // by comment key
}

// NewEvidence indexes a snapshot.
func NewEvidence(pull forge.Pull) Evidence {
	evidence := Evidence{pull: pull}
	if pull.Talk != nil {
		evidence.comments = commentsByKey(*pull.Talk)
		evidence.threadOf = threadsByComment(*pull.Talk)
	}
	return evidence
}

// Overtakes reports whether the snapshot shows that a notice is obsolete, for instance because the
// check has passed since or the thread was resolved. If that is in doubt, it returns false.
func (ev Evidence) Overtakes(n Notice) bool {
	e, pull := n.Event, ev.pull
	newHead := pull.Head != "" && e.SHA != "" && pull.Head != e.SHA

	switch {
	case pull.State != forge.PullOpen:
		return true
	case IsFailure(e):
		return newHead || checksRecovered(e, pull)
	case IsProgress(e):
		return newHead
	case e.Type == event.ChangesRequested:
		return newHead || !stillRequestChanges(e.Details.Reviewers, pull)
	case e.Type == event.Conflict:
		return pull.Merge == forge.MergeClean
	case e.Type == event.Blocked:
		return newHead || isBlockLifted(e.Details.Cause, pull)
	case pull.Talk == nil:
		return false
	case e.Type == event.Threads:
		return ev.threadsResolved(e)
	}
	return ev.commentWithdrawn(n)
}

// stillRequestChanges reports whether any of the reviewers has a standing change request.
func stillRequestChanges(reviewers []string, pull forge.Pull) bool {
	return slices.ContainsFunc(pull.Reviews, func(r forge.Review) bool {
		return !r.Approved && slices.Contains(reviewers, r.Author)
	})
}

// checksRecovered reports whether no check fails, and none of those that did is being run again.
func checksRecovered(e event.Event, pull forge.Pull) bool {
	notRecovered := func(c forge.Check) bool {
		hadFailed := slices.ContainsFunc(e.Details.Checks, func(old event.Check) bool { return old.Name == c.Name })
		return c.State == forge.CheckFailed || (hadFailed && c.State != forge.CheckPassed)
	}
	return len(pull.Checks) > 0 && !slices.ContainsFunc(pull.Checks, notRecovered)
}

// isBlockLifted reports whether the snapshot shows that the cause of a pr.blocked event is gone.
func isBlockLifted(cause event.Cause, pull forge.Pull) bool {
	switch cause {
	case event.Behind:
		return pull.Allowed && !pull.MustUpdate
	case event.Dequeued:
		return pull.Dequeued == nil
	case event.ApprovalDismissed:
		return (pull.Allowed || pull.ReviewsMet) && slices.ContainsFunc(pull.Reviews, approvalCounts)
	case event.UnresolvedThreads:
		allResolved := pull.Talk != nil && !slices.ContainsFunc(pull.Talk.Threads, isUnresolved)
		return allResolved || (pull.Allowed && !pull.MustResolveThreads)
	}
	return false
}

func isUnresolved(thread forge.ReviewThread) bool { return !thread.Resolved }

// threadsResolved reports whether none of the threads that an event announced is open.
func (ev Evidence) threadsResolved(e event.Event) bool {
	if e.Details.NewThreads > len(e.Details.Threads) { // it does not list them all
		return !slices.ContainsFunc(ev.pull.Talk.Threads, isUnresolved)
	}
	return !slices.ContainsFunc(newThreads(e), func(announced event.Thread) bool {
		thread, exists := ev.threadOf[forge.CommentKey(announced.URL)]
		return exists && !thread.Resolved
	})
}

// commentWithdrawn reports whether a comment was deleted or minimised, or its thread has been resolved since.
func (ev Evidence) commentWithdrawn(n Notice) bool {
	key := forge.CommentKey(n.Event.URL)
	comment, present := ev.comments[key]
	deleted := !present && !n.mayBeLeftOut(ev.pull.Talk.CompleteFrom)
	if deleted || comment.Minimized {
		return true
	}

	wasResolved := slices.ContainsFunc(n.Event.Details.Threads, func(t event.Thread) bool { return t.Resolved })
	return ev.threadOf[key].Resolved && !wasResolved
}

// Supersedes reports whether a notice on a pull request says all that an earlier one does.
func Supersedes(newer, older event.Event) bool {
	sameComment := newer.Type == event.NewComment && older.Type == event.NewComment && newer.URL == older.URL
	bothFailures := IsFailure(newer) && IsFailure(older)
	return bothFailures || (sameComment && !newer.Passive())
}
