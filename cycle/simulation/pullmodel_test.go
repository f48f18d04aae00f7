package simulation

import (
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// This file is the model of what must be reported about a pull request. It follows
// docs/watches.md, and uses nothing of package watch.

// The defaults of the settings settle and stuck_after.
const (
	settle     = 10 * time.Second
	stuckAfter = 10 * time.Minute
)

// fact is one thing that can be true of a pull request. An agent gets each fact once.
type fact struct {
	kind event.Type
	// head is set for a fact about a commit.
	head string
	// subject is a check's name, a comment's text, or the URL of a review or thread.
	subject  string
	reviewer forgetest.User
}

func (f fact) String() string {
	return fmt.Sprintf("%s(%.7s %s %s)", f.kind, f.head, f.subject, f.reviewer)
}

// The kinds of fact that have no event, and only make another fact news again.
const (
	isOpen         event.Type = "open"
	isDraft        event.Type = "draft"
	threadResolved event.Type = "thread resolved"
)

// stillPending is the subject of pr.ci.stuck for checks that have started and stand still.
const stillPending = "still pending"

// withWarning is the subject of a pr.ready that says "may be ready". It is reported again without that.
const withWarning = "with a warning"

// condition is a fact that holds in a read.
type condition struct {
	fact
	// optional is set if the fact may be reported, and need not be.
	optional bool
	// wait is how long reads must show the same version before the fact must be reported.
	wait    time.Duration
	version int
	// tooEarly is set if it has not been true for that long, so that a notice would be false.
	tooEarly bool
	// comment is set for a fact about a comment's text.
	comment *pullComment
}

// mustRenew reports whether a fact, once it has held for its wait, makes an earlier one news when that holds again.
func (f fact) mustRenew(earlier fact) bool {
	// What was reported about a commit is news again if a push brings it back.
	aboutCommit := []event.Type{event.CIFailed, event.CIPassed, event.CIFailing, event.CIStuck, event.Ready, event.Pushed}
	if slices.Contains(aboutCommit, earlier.kind) && f.kind == event.Pushed && f.head != earlier.head {
		return true
	}

	switch earlier.kind {
	case event.CIFailed:
		// A failure after a pass is always reported, and the same failure after a re-run is not.
		return f.kind == event.CIPassed
	case event.CIPassed:
		return f.kind == event.CIFailed
	case event.Ready:
		return slices.Contains([]event.Type{event.CIFailing, event.Conflict, event.ChangesRequested, isDraft}, f.kind)
	case event.Conflict:
		return f.kind == event.ConflictResolved
	case event.ConflictResolved:
		return f.kind == event.Conflict
	case event.Closed:
		return f.kind == isOpen
	case event.Threads:
		return f.kind == threadResolved && f.subject == earlier.subject
	case event.Blocked:
		return f.kind == event.Approved && f.reviewer == earlier.reviewer
	}
	return false
}

// mayRenew is mustRenew with the case that the manual leaves open.
func (f fact) mayRenew(earlier fact) bool {
	wasBlocked := f.kind == event.Blocked && earlier.kind == event.Ready
	return f.mustRenew(earlier) || wasBlocked
}

// isEndOfSomething reports whether a fact is news only after a read has shown what it ends.
func (f fact) isEndOfSomething() bool {
	return f.kind == event.ConflictResolved || f.kind == event.Blocked
}

// pullView is a pull request as a read shows it at one moment.
type pullView struct {
	*pullRequest
	// now is the time of the read, and shown that of the newest lagging write that it shows.
	now, shown time.Time
}

// conditions lists all that holds.
func (v pullView) conditions() []condition {
	all := v.commentConditions()
	switch v.stateAt(v.shown) {
	case forge.PullMerged:
		return append(all, condition{fact: fact{kind: event.Merged}})
	case forge.PullClosed:
		return append(all, condition{fact: fact{kind: event.Closed}})
	}

	all = append(all, condition{fact: fact{kind: isOpen}}, condition{fact: fact{kind: event.Pushed, head: v.head.sha}})
	return slices.Concat(all, v.checkConditions(), v.reviewConditions(), v.mergeConditions())
}

// commentConditions lists the text of each comment that shows, and the state of each thread.
func (v pullView) commentConditions() (all []condition) {
	for _, c := range v.comments {
		text := c.textAt(v.shown)
		if text == "" {
			continue
		}

		said := condition{fact: fact{kind: event.NewComment, subject: text}, comment: c}
		if text != c.versions[0].text {
			said.wait = settle // an edit is reported once its text has stayed the same for settle
		}
		all = append(all, said)

		switch {
		case c.resolved:
			all = append(all, condition{fact: fact{kind: threadResolved, subject: c.ref.URL}})
		case c.opensThread && v.stateAt(v.shown) == forge.PullOpen:
			all = append(all, condition{fact: fact{kind: event.Threads, subject: c.ref.URL}})
		}
	}
	return all
}

// afterChecksHold returns a fact about the head that counts once its checks have not changed for a time.
func (v pullView) afterChecksHold(wait time.Duration, kind event.Type, subject string) condition {
	return condition{
		fact:     fact{kind: kind, head: v.head.sha, subject: subject},
		wait:     wait,
		version:  v.head.checkChanges,
		tooEarly: v.now.Sub(v.head.checksChanged) < wait,
	}
}

// failures lists the checks that have failed. Cancelled ones count only if none has failed by itself.
func (v pullView) failures() []string {
	if names := v.head.checksWith(failed); len(names) > 0 {
		return names
	}
	return v.head.checksWith(cancelled)
}

func (v pullView) lacksRequiredCheck() bool {
	_, started := v.head.checks[requiredCheck]
	return v.protected && !started
}

// isGreen reports whether there are checks, all passed or were skipped, and no required one is missing.
func (v pullView) isGreen() bool {
	succeeded := len(v.head.checksWith(passed)) + len(v.head.checksWith(skipped))
	return succeeded > 0 && succeeded == len(v.head.checks) && !v.lacksRequiredCheck()
}

func (v pullView) checkConditions() (all []condition) {
	someRun := len(v.head.checksWith(running)) > 0
	failures := v.failures()

	// A failure is reported once the other checks have finished, or have not changed for stuck_after.
	wait := settle
	if someRun {
		wait = stuckAfter
	}
	for _, name := range failures {
		all = append(all, v.afterChecksHold(wait, event.CIFailed, name))
	}
	if len(failures) > 0 {
		all = append(all, condition{fact: fact{kind: event.CIFailing, head: v.head.sha}})
	}

	switch {
	case v.isGreen():
		all = append(all, v.afterChecksHold(settle, event.CIPassed, ""))
	case someRun:
		// Checks are stuck if they do not change for 6 hours, or for 1 if only optional ones are left.
		stuck := v.afterChecksHold(time.Hour, event.CIStuck, stillPending)
		stuck.optional = true
		all = append(all, stuck)
	case len(failures) == 0:
		// No check, or no required one, has started within stuck_after. If none is required, a
		// subscription reports that only for a pull request that has had checks before.
		stuck := v.afterChecksHold(stuckAfter, event.CIStuck, "")
		stuck.optional = !v.protected
		all = append(all, stuck)
	}
	return all
}

// lastVerdicts returns each reviewer's newest approval or request for changes, which may be dismissed.
func (v pullView) lastVerdicts() (last []*review) {
	for _, r := range v.reviews {
		if happenedBy(r.submitted, v.shown) {
			last = filter(last, func(earlier *review) bool { return earlier.reviewer != r.reviewer })
			last = append(last, r)
		}
	}
	return last
}

// hasVerdict reports whether an approval, or a request for changes, stands.
func (v pullView) hasVerdict(approves bool) bool {
	return slices.ContainsFunc(v.lastVerdicts(), func(r *review) bool {
		return r.approves == approves && !happenedBy(r.dismissed, v.shown)
	})
}

func (v pullView) reviewConditions() (all []condition) {
	for _, r := range v.lastVerdicts() {
		switch {
		case happenedBy(r.dismissed, v.shown):
			// An approval that counted is gone, and another is needed. Whether it is needed,
			// and is the first on its head, is beyond doubt only for a pull request's one review.
			isOnlyApproval := r.approves && len(v.reviews) == 1
			all = append(all, condition{
				fact:     fact{kind: event.Blocked, reviewer: r.reviewer},
				optional: !v.protected || !isOnlyApproval,
				wait:     settle,
			})
		case r.approves:
			all = append(all, condition{fact: fact{kind: event.Approved, subject: r.url, reviewer: r.reviewer}})
		default:
			all = append(all, condition{fact: fact{kind: event.ChangesRequested, subject: r.url}})
		}
	}
	return all
}

func (v pullView) mergeConditions() (all []condition) {
	if v.draft {
		all = append(all, condition{fact: fact{kind: isDraft}})
	}
	if v.mergeUnknown {
		return all
	}
	if v.head.baseVersion != v.baseVersion {
		return append(all, condition{fact: fact{kind: event.Conflict}})
	}
	all = append(all, condition{fact: fact{kind: event.ConflictResolved}})

	// It is ready if its checks pass, it has no change request, it is not a draft, and the forge allows
	// the merge. If there are no checks, an approval takes their place.
	approved := v.hasVerdict(true)
	allowed := !v.draft && !v.hasVerdict(false) && (approved || !v.protected)
	approvalStandsIn := approved && len(v.head.checks) == 0 && !v.protected
	if allowed && (v.isGreen() || approvalStandsIn) {
		ready := v.afterChecksHold(settle, event.Ready, "")
		if approvalStandsIn {
			ready.wait = stuckAfter // by then it is clear that no check will start
		}
		if nothingRan := v.isGreen() && len(v.head.checksWith(passed)) == 0; nothingRan {
			ready.subject = withWarning
			ready.optional = true
		}
		all = append(all, ready)
	}
	return all
}
