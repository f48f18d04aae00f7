package teaext

import (
	"context"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

// The states of a review.
const (
	reviewApproved         = "APPROVED"
	reviewChangesRequested = "REQUEST_CHANGES"
	reviewCommented        = "COMMENT"
	reviewRequested        = "REQUEST_REVIEW" // a request for a review
	reviewPending          = "PENDING"        // a draft, which its author and site admins can see
)

// review is a review of a pull request, or a request for one.
type review struct {
	record
	User         user      `json:"user"`
	Team         team      `json:"team"` // in place of User, when a team was asked
	State        string    `json:"state"`
	Body         string    `json:"body"`
	URL          string    `json:"html_url"`
	Commit       string    `json:"commit_id"`
	Official     bool      `json:"official"`
	Dismissed    bool      `json:"dismissed"`
	Stale        bool      `json:"stale"`
	CommentCount int       `json:"comments_count"`
	SubmittedAt  time.Time `json:"submitted_at"` // when drafting began
	UpdatedAt    time.Time `json:"updated_at"`

	comments []reviewComment
}

type team struct {
	Name string `json:"name"`
}

func (r review) published() bool {
	return r.State == reviewApproved || r.State == reviewChangesRequested || r.State == reviewCommented
}

// staleApproval reports whether the review approved a diff that a push has since changed.
func (r review) staleApproval() bool { return r.State == reviewApproved && r.Stale }

func (r review) hasComments() bool { return r.published() && r.CommentCount > 0 }

// reviewComment is a comment on a line of a diff.
type reviewComment struct {
	comment
	Path     string `json:"path"`
	NewLine  int    `json:"position"`
	OldLine  int    `json:"original_position"`
	Commit   string `json:"commit_id"`
	Hunk     string `json:"diff_hunk"`
	Resolver *user  `json:"resolver"`
}

// threadKey returns an id for the comment's thread. The API has none, so it is made from what the
// comments of one thread share.
func (c reviewComment) threadKey() string {
	// This commit last changed a new line. A comment on other code that has since taken
	// that line starts another thread.
	commit := ""
	if c.NewLine != 0 {
		commit = c.Commit
	}
	return forge.Digest(c.Path, strconv.Itoa(c.NewLine), strconv.Itoa(c.OldLine), commit)
}

func (c reviewComment) toInlineComment(number int) forge.Comment {
	out := c.toComment(forge.Inline, number)
	out.Place = c.threadKey()
	out.On = c.codeLine()
	return out
}

// readReviews reads a pull request's reviews, and the comments of the published ones.
// A reply joins an old review without moving its time, so none can be skipped.
func (c *client) readReviews(ctx context.Context, repo forge.Repo, number int) ([]review, error) {
	reviews, err := c.listReviews(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	return mapParallel(reviews, func(r review) (_ review, err error) {
		if !r.hasComments() {
			return r, nil
		}
		r.comments, err = c.reviewComments(ctx, repo, number, r.ID)
		if forge.Is(err, forge.NotFound) { // deleted since it was listed
			return r, nil
		}
		return r, err
	})
}

// listReviews reads a pull request's reviews without their comments.
func (c *client) listReviews(ctx context.Context, repo forge.Repo, number int) ([]review, error) {
	req := getRequest(repo, "pulls/%d/reviews", number)
	reviews, _, err := pagedList[review]{noun: "reviews", req: req, unpaged: true, sparse: true}.readAll(ctx, c)
	return reviews, err
}

// reviewComments reads the comments of one review.
func (c *client) reviewComments(ctx context.Context, repo forge.Repo, number int, id int64) ([]reviewComment, error) {
	req := getRequest(repo, "pulls/%d/reviews/%d/comments", number, id)
	rows, _, err := pagedList[reviewComment]{noun: "review comments", req: req, unpaged: true}.readAll(ctx, c)
	return rows, err
}

// inlineComments converts the comments of the reviews.
func inlineComments(number int, reviews []review) []forge.Comment {
	var comments []forge.Comment
	for _, r := range reviews {
		for _, rc := range r.comments {
			// A push that outdates a comment moves its time as an edit does, so it reads as edited.
			c := rc.toInlineComment(number)
			// Submitting a draft moves the review's time, and not its comments'.
			if r.UpdatedAt.After(c.UpdatedAt) {
				c.UpdatedAt = r.UpdatedAt.UTC()
			}
			comments = append(comments, c)
		}
	}
	return comments
}
