package teaext

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gh-monitor/cycle/forge"
)

// readDiscussion returns a pull request's comments and review threads, or nil if the query's stamp is current.
//
// While nothing changes it costs one request. That is for the conversation or, if
// a review has a text, for the timeline, which also shows the edits of those. The
// timeline stands in for the conversation only after a read has found all of that in it.
func (c *client) readDiscussion(
	ctx context.Context, q forge.PullQuery, p pull, reviews []review, verdicts []forge.Review,
) (*forge.Discussion, error) {
	inline := inlineComments(q.Number, reviews)
	threads := reviewThreads(reviews)
	texts := reviewTexts(q.Number, reviews)
	stamp := forge.Digest(fmt.Sprintf("%#v %#v %#v %#v", inline, threads, texts, verdicts))
	current := func() bool { return stamp == q.Stamp && !q.Recheck }

	var events timeline
	if len(texts) > 0 {
		var err error
		events, err = c.readTimeline(ctx, q.Repo, q.Number)
		if err != nil {
			return nil, err
		}
		// The count shows a new comment even if the timeline is cut short before it.
		stamp = forge.Digest(stamp, events.digest(), fmt.Sprint(p.CommentCount))
		if current() {
			return nil, nil
		}
	}

	conversation, err := c.readConversation(ctx, q.Repo, q.Number)
	if err != nil {
		return nil, err
	}
	if len(events) == 0 || !events.covers(conversation) {
		stamp = forge.Digest(stamp, fmt.Sprintf("%#v", conversation))
	}
	if current() {
		return nil, nil
	}
	comments := sortOldestFirst(slices.Concat(conversation, inline, events.withEdits(texts)))
	return &forge.Discussion{Stamp: stamp, Comments: comments, Threads: threads}, nil
}

// reviewThreads groups the comments of the reviews into threads, oldest first.
func reviewThreads(reviews []review) []forge.ReviewThread {
	var comments []reviewComment
	for _, r := range reviews {
		comments = append(comments, r.comments...)
	}
	slices.SortFunc(comments, func(a, b reviewComment) int { return cmp.Compare(a.ID, b.ID) })

	var threads []forge.ReviewThread
	index := map[string]int{}
	for _, c := range comments {
		at := c.threadKey()
		if i, ok := index[at]; ok {
			threads[i].Replies = append(threads[i].Replies, forge.CommentKey(c.URL))
			continue
		}
		index[at] = len(threads)
		on := c.codeLine()
		threads = append(threads, forge.ReviewThread{
			ID:       formatID(c.ID),
			Resolved: c.Resolver != nil,
			Path:     on.Path,
			Line:     on.Line,
			Code:     on.Code,
			First:    forge.CommentKey(c.URL),
		})
	}
	return threads
}
