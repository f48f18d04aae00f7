package teaext

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// A review's text is stored twice: in the review, and as a comment. An edit changes only
// the comment, and only the timeline shows that.

// reviewTexts returns the text of each published review that has one, as it was submitted.
func reviewTexts(number int, reviews []review) []forge.Comment {
	var texts []forge.Comment
	for _, r := range reviews {
		// The comment's id is what reactions need. The review has no URL once that is deleted.
		_, id := parseCommentURL(r.URL)
		if !r.published() || id == 0 || strings.TrimSpace(r.Body) == "" {
			continue
		}
		asComment := comment{
			record:    record{ID: id},
			User:      r.User,
			Body:      r.Body,
			URL:       r.URL,
			CreatedAt: r.SubmittedAt,
			UpdatedAt: r.UpdatedAt,
		}
		text := asComment.toComment(forge.ReviewBody, number)
		text.Edited = false // submitting and dismissing move its time too
		texts = append(texts, text)
	}
	return texts
}

// timeline holds the conversation comments and reviews' texts among an item's events, by id.
type timeline map[int64]comment

type timelineEvent struct {
	comment
	Type   string `json:"type"`
	Review int64  `json:"review_id"`
}

// readTimeline reads an item's timeline. It is empty if the server cannot show it.
func (c *client) readTimeline(ctx context.Context, repo forge.Repo, number int) (timeline, error) {
	req := getRequest(repo, "issues/%d/timeline", number)
	events, _, err := pagedList[timelineEvent]{noun: "events", req: req, unpaged: true}.readAll(ctx, c)
	if isUnreadable(err) {
		// One event of another kind can break a timeline for good, which must not hide the rest.
		return nil, nil
	}

	return newTimeline(events), err
}

// newTimeline picks the texts from an item's events.
//
// Drafting a review through the API leaves a comment too, and the review's URL goes on
// naming that one. So each comment of a review stands for its last, which is the submission.
func newTimeline(events []timelineEvent) timeline {
	submissions := map[int64]comment{} // by review
	for _, e := range events {
		if e.Type == "review" && e.ID > submissions[e.Review].ID {
			submissions[e.Review] = e.comment
		}
	}

	texts := timeline{}
	for _, e := range events {
		switch {
		case e.Type == "review" && e.Review != 0:
			texts[e.ID] = submissions[e.Review]
		case e.Type == "review", e.Type == "comment":
			texts[e.ID] = e.comment
		}
	}
	return texts
}

// digest returns a value that changes when a text is added, edited or deleted.
func (t timeline) digest() string {
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, formatID(id), t[id].Body)
	}
	return forge.Digest(parts...)
}

// covers reports whether the timeline has all of the comments. Nothing else would
// show that a server had cut it short.
func (t timeline) covers(conversation []forge.Comment) bool {
	return !slices.ContainsFunc(conversation, func(c forge.Comment) bool { return t[c.ID].Body != c.Body })
}

// withEdits returns the reviews' texts with their edits applied, without those that were emptied.
func (t timeline) withEdits(texts []forge.Comment) (current []forge.Comment) {
	for _, text := range texts {
		if row, shown := t[text.ID]; shown && row.Body != text.Body {
			text.Body = row.Body
			text.Edited = true
			text.UpdatedAt = row.UpdatedAt.UTC()
		}
		if strings.TrimSpace(text.Body) != "" {
			current = append(current, text)
		}
	}
	return current
}
