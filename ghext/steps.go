package ghext

import (
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

var _ forge.StepLister = (*adapter)(nil)

// resumeState is the content of a Batch.Resume: how far a read in steps has got. If it is damaged, or
// belongs to another list, the read starts again.
type resumeState struct {
	// List names the list, and what was asked of it.
	List string `json:"list"`
	// Began is the Now of the first step, which every step repeats.
	Began time.Time `json:"began"`
	At    position  `json:"at"`

	// Part and Reviews serve a thread, which is up to three lists.
	Part    threadPart  `json:"part,omitempty"`
	Reviews reviewsSeen `json:"reviews,omitzero"`
}

// parseResumeState decodes resume, or returns the state at the start of the list.
func parseResumeState(resume, list string, start position) resumeState {
	state := parseTag[resumeState](resume)
	if state.List != list || state.Began.IsZero() || state.At.ended() {
		return resumeState{List: list, At: start}
	}
	return state
}

// started reports whether a step has been taken.
func (s *resumeState) started() bool { return !s.Began.IsZero() }

// advance records a step that got the response r.
func (s *resumeState) advance(next position, r response) {
	if !s.started() {
		s.Began = r.began
	}
	s.At = next
}

// stepBatch returns a step's rows, with a Resume unless the list has ended.
func stepBatch[T any](state resumeState, rows []T) forge.Batch[T] {
	batch := forge.Batch[T]{Rows: rows, Now: state.Began}
	if !state.At.ended() {
		batch.Resume = formatTag(state)
	}
	return batch
}

// OpenItemsStep reads one page of the open items.
func (a *adapter) OpenItemsStep(
	ctx context.Context, repo forge.Repo, limit int, resume string,
) (forge.Batch[forge.Item], error) {
	p, start := a.openItemsPager(repo, limit)
	state := parseResumeState(resume, forge.Digest(p.path), start)
	got, err := p.step(ctx, state.At, "")
	if err != nil {
		return forge.Batch[forge.Item]{}, err
	}
	state.advance(got.next, got.response)

	items := forge.MapSlice(newestVersions(got.rows), restIssue.toItem)
	slices.Reverse(items)
	return stepBatch(state, items), nil
}

// threadPart is one of the lists that a thread is read from, in this order.
type threadPart int

const (
	conversationPart threadPart = iota
	reviewsPart
	inlinePart
)

// reviewsSeen tells published inline comments from this login's drafts, which
// GitHub lists among them.
type reviewsSeen struct {
	Newest  int64   `json:"newest,omitempty"`
	Pending []int64 `json:"pending,omitempty"`
}

func (s *reviewsSeen) add(review restReview) {
	s.Newest = max(s.Newest, review.ID)
	if review.pending() {
		s.Pending = append(s.Pending, review.ID)
	}
}

// mayBeDraft is also true of a comment whose review began after the reviews were read.
func (s *reviewsSeen) mayBeDraft(c restComment) bool {
	return c.Review > s.Newest || slices.Contains(s.Pending, c.Review)
}

// ThreadStep reads one page of an item's comments. It reads the reviews before the inline comments,
// unlike Thread, because a step cannot hold comments back until it knows which are drafts.
func (a *adapter) ThreadStep(
	ctx context.Context, repo forge.Repo, item forge.Item, resume string,
) (forge.Batch[forge.Comment], error) {
	conversation := a.conversationPager(repo, item.Number)
	state := parseResumeState(resume, forge.Digest(conversation.path), firstPage)

	var rows []restComment
	var err error
	switch state.Part {
	case conversationPart:
		rows, err = stepComments(ctx, conversation, &state)
	case reviewsPart:
		err = a.stepReviews(ctx, repo, item.Number, &state)
	default:
		rows, err = stepComments(ctx, a.inlinePager(repo, item.Number), &state)
		rows = slices.DeleteFunc(rows, state.Reviews.mayBeDraft)
	}
	if err != nil {
		return forge.Batch[forge.Comment]{}, err
	}

	// Every inline comment belongs to a review.
	reviewsFollow := state.Part == conversationPart && item.Pull
	inlineFollows := state.Part == reviewsPart && state.Reviews.Newest > 0
	if state.At.ended() && (reviewsFollow || inlineFollows) {
		state.Part++
		state.At = firstPage
	}
	return stepBatch(state, threadComments(rows)), nil
}

// stepComments reads one page of comments and advances the state.
func stepComments(ctx context.Context, p pager[restComment], state *resumeState) ([]restComment, error) {
	got, err := p.step(ctx, state.At, "")
	if err != nil {
		return nil, err
	}
	state.advance(got.next, got.response)
	return newestVersions(got.rows), nil
}

// stepReviews reads one page of reviews into the state and advances it.
func (a *adapter) stepReviews(ctx context.Context, repo forge.Repo, number int, state *resumeState) error {
	reviews, r, err := listPage[restReview](ctx, a, repo, reviewsNoun(number), reviewsPath(number), state.At.Page)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		state.Reviews.add(review)
	}
	state.advance(position{Page: r.nextPage(state.At.Page, len(reviews))}, r)
	return nil
}
