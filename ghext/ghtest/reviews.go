package ghtest

import (
	"fmt"
	"slices"

	"gh-monitor/cycle/forge"
)

// The states of a review.
const (
	reviewPending    = "PENDING"
	commented        = "COMMENTED"
	approved         = "APPROVED"
	changesRequested = "CHANGES_REQUESTED"
	dismissed        = "DISMISSED"
)

// thread is a review thread: the inline comments on one line.
type thread struct {
	objectID
	path     string
	line     int
	resolved bool
	outdated bool
	comments []*comment
}

// hunk returns the diff of the pull request's file, down to the thread's line.
func (t *thread) hunk() string {
	hunk := fmt.Sprintf("@@ -0,0 +1,%d @@", t.line)
	for line := range t.line {
		hunk += fmt.Sprintf("\n+line %d", line+1)
	}
	return hunk
}

// pendingReview returns the caller's unsubmitted review, or nil.
func (c *call) pendingReview(it *item) *comment {
	return findLast(it.pull.reviews, func(comment *comment) bool {
		return comment.author == c.actor && comment.state.current.isDraft()
	})
}

// ensureReview returns the caller's pending review, starting one if need be.
func (c *call) ensureReview(it *item) *comment {
	review := c.pendingReview(it)
	if review == nil {
		review = c.addDraft(it, forge.ReviewBody, "")
		review.commit = it.pull.head
		review.state.current.verdict = reviewPending
		it.pull.reviews = append(it.pull.reviews, review)
	}
	return review
}

// draftInline adds a comment to the caller's pending review. It goes in the thread t, or in a new thread on
// the next line if t is nil.
func (c *call) draftInline(it *item, t *thread, body string) *comment {
	p := it.pull
	if t == nil {
		t = &thread{path: p.file(), line: len(p.threads) + 1}
		t.objectID = c.server.newID("PRRT", it.repo, t)
		p.threads = append(p.threads, t)
	}

	review := c.ensureReview(it)
	comment := c.addDraft(it, forge.Inline, body)
	comment.commit = p.head
	comment.review = review
	comment.thread = t
	review.inline = append(review.inline, comment)
	t.comments = append(t.comments, comment)
	return comment
}

// submitReview publishes a review. Its comments keep their ids and created_at.
func (c *call) submitReview(review *comment, verdict, body string) {
	state := c.touchComment(review)
	state.publishedAt = c.server.now()
	state.verdict = verdict
	state.body = body
	if !c.server.switches.ReviewsAreQuiet {
		c.touchItem(review.item)
	}

	review.item.pull.dropRequest(review.author)
	c.emitComment(review, "submitted")
	for _, comment := range review.inline {
		c.touchComment(comment).publishedAt = c.server.now()
		c.emitComment(comment, "created")
	}
}

func (c *call) dismiss(review *comment) {
	c.touchComment(review).verdict = dismissed
	c.touchItem(review.item)
	c.emitComment(review, "dismissed")
}

// dismissStale dismisses every approval, if the rules of the base say so.
func (c *call) dismissStale(it *item) {
	if !it.rules().DismissStale {
		return
	}
	for _, review := range it.pull.reviews {
		if review.state.current.verdict == approved {
			c.dismiss(review)
		}
	}
}

// addInlineComment publishes one inline comment. As on GitHub, it is wrapped in a review with no text.
func (c *call) addInlineComment(it *item, thread *thread, body string) (*comment, *reply) {
	if refusal := c.checkMayComment(it, body); refusal != nil {
		return nil, refusal
	}
	if c.pendingReview(it) != nil {
		return nil, validationError("PullRequestReview", "user_id",
			"user_id can only have one pending review per pull request")
	}
	comment := c.draftInline(it, thread, body)
	c.submitReview(comment.review, commented, "")
	return comment, nil
}

// latestReviews returns each reviewer's last submitted review, among those that counts accepts.
func (c *call) latestReviews(it *item, counts func(review *comment, verdict string) bool) []*comment {
	var latest []*comment
	for _, review := range it.pull.reviews {
		state := review.state.asOf(c.asOf)
		if !state.exists || state.isDraft() || !counts(review, state.verdict) {
			continue
		}
		latest = slices.DeleteFunc(latest, func(old *comment) bool { return old.author == review.author })
		latest = append(latest, review)
	}
	return latest
}

// latestVerdicts returns each reviewer's last review that is more than a comment, as latestOpinionatedReviews
// does.
func (c *call) latestVerdicts(it *item, writersOnly bool) []*comment {
	reviews := c.latestReviews(it, func(comment *comment, verdict string) bool {
		return verdict != commented && (!writersOnly || it.repo.role(comment.author) >= Write)
	})
	return filter(reviews, func(comment *comment) bool {
		return !c.server.switches.DismissedVanish || comment.state.asOf(c.asOf).verdict != dismissed
	})
}

// reviewDecision returns GraphQL's reviewDecision, which is empty unless a rule requires approvals.
func (c *call) reviewDecision(it *item) string {
	needed := it.rules().Approvals
	if needed == 0 {
		return ""
	}

	for _, comment := range c.latestVerdicts(it, true) {
		switch comment.state.asOf(c.asOf).verdict {
		case changesRequested:
			return changesRequested
		case approved:
			needed--
		}
	}
	return ifElse(needed > 0, "REVIEW_REQUIRED", approved)
}

// threadsOf returns the review threads that have a comment which the caller can read.
func (c *call) threadsOf(it *item) []*thread {
	return filter(it.pull.threads, func(thread *thread) bool {
		return slices.ContainsFunc(thread.comments, c.commentVisible)
	})
}
