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

type thread struct {
	objectID
	path     string
	line     int
	resolved bool
	outdated bool
	comments []*comment
}

// hunk is the diff of the pull request's file, down to the thread's line.
func (t *thread) hunk() string {
	hunk := fmt.Sprintf("@@ -0,0 +1,%d @@", t.line)
	for line := range t.line {
		hunk += fmt.Sprintf("\n+line %d", line+1)
	}
	return hunk
}

func (c *call) pendingReview(it *item) *comment {
	return findLast(it.pull.reviews, func(m *comment) bool { return m.author == c.actor && m.state.current.isDraft() })
}

// ensureReview returns the caller's pending review, starting one if need be.
func (c *call) ensureReview(it *item) *comment {
	review := c.pendingReview(it)
	if review == nil {
		review = c.addDraft(it, forge.ReviewBody, "")
		review.commit, review.state.current.verdict = it.pull.head, reviewPending
		it.pull.reviews = append(it.pull.reviews, review)
	}
	return review
}

// draftInline adds to a thread, or opens one on the next line if t is nil.
func (c *call) draftInline(it *item, t *thread, body string) *comment {
	p := it.pull
	if t == nil {
		t = &thread{path: p.file(), line: len(p.threads) + 1}
		t.objectID = c.server.newID("PRRT", it.repo, t)
		p.threads = append(p.threads, t)
	}
	review := c.ensureReview(it)
	m := c.addDraft(it, forge.Inline, body)
	m.commit, m.review, m.thread = p.head, review, t
	review.inline, t.comments = append(review.inline, m), append(t.comments, m)
	return m
}

// submitReview publishes a review. Its comments keep their ids and created_at.
func (c *call) submitReview(review *comment, verdict, body string) {
	state := c.touchComment(review)
	state.publishedAt, state.verdict, state.body = c.server.now(), verdict, body
	if !c.server.switches.ReviewsAreQuiet {
		c.touchItem(review.item)
	}
	review.item.pull.dropRequest(review.author)
	c.emitComment(review, "submitted")
	for _, m := range review.inline {
		c.touchComment(m).publishedAt = c.server.now()
		c.emitComment(m, "created")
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

// addInlineComment publishes one comment, wrapped in a review with no text.
func (c *call) addInlineComment(it *item, t *thread, body string) (*comment, *reply) {
	if refusal := c.checkMayComment(it, body); refusal != nil {
		return nil, refusal
	}
	if c.pendingReview(it) != nil {
		return nil, validationError("PullRequestReview", "user_id", "user_id can only have one pending review per pull request")
	}
	m := c.draftInline(it, t, body)
	c.submitReview(m.review, commented, "")
	return m, nil
}

// latestReviews keeps each reviewer's last submitted review among those that count.
func (c *call) latestReviews(it *item, counts func(review *comment, verdict string) bool) []*comment {
	var reviews []*comment
	for _, m := range it.pull.reviews {
		if state := m.state.asOf(c.asOf); state.exists && !state.isDraft() && counts(m, state.verdict) {
			reviews = append(slices.DeleteFunc(reviews, func(old *comment) bool { return old.author == m.author }), m)
		}
	}
	return reviews
}

func (c *call) latestVerdicts(it *item, writersOnly bool) []*comment {
	reviews := c.latestReviews(it, func(m *comment, verdict string) bool {
		return verdict != commented && (!writersOnly || it.repo.role(m.author) >= Write)
	})
	return filter(reviews, func(m *comment) bool {
		return !c.server.switches.DismissedVanish || m.state.asOf(c.asOf).verdict != dismissed
	})
}

// reviewDecision is empty unless a rule asks for reviews.
func (c *call) reviewDecision(it *item) string {
	needed := it.rules().Approvals
	if needed == 0 {
		return ""
	}
	for _, m := range c.latestVerdicts(it, true) {
		switch m.state.asOf(c.asOf).verdict {
		case changesRequested:
			return changesRequested
		case approved:
			needed--
		}
	}
	return ifElse(needed > 0, "REVIEW_REQUIRED", approved)
}

func (c *call) threadsOf(it *item) []*thread {
	return filter(it.pull.threads, func(t *thread) bool { return slices.ContainsFunc(t.comments, c.commentVisible) })
}
