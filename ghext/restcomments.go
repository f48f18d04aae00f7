package ghext

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// submissionSlack is how long after a review is submitted the submission may still change the
// updated_at of its comments.
const submissionSlack = time.Second

// viewerByREST reads the token's user. An App has none, and gets graphQLErr as the reason.
func (a *adapter) viewerByREST(ctx context.Context, graphQLErr error) (actor, error) {
	req := request{action: "read the login", path: "user"}
	r, err := a.send(ctx, req)
	if strings.Contains(r.message(), "not accessible by integration") {
		return actor{}, graphQLErr
	}
	if err != nil {
		return actor{}, err
	}
	return decode[actor](req, r)
}

// datedReview is a review with the fields that are needed to present its summary as a comment.
type datedReview struct {
	restComment
	State       string
	SubmittedAt time.Time `json:"submitted_at"`
}

func (r datedReview) pending() bool { return restReview{State: r.State}.pending() }

// summary returns the review's text as a comment. It dates the text by its submission, since REST does
// not show when a review was edited.
func (r datedReview) summary(number int) forge.Comment {
	c := r.toComment()
	c.Ref = forge.Ref{Number: number, Kind: forge.ReviewBody, ID: r.ID, URL: r.URL}
	c.CreatedAt, c.UpdatedAt = r.SubmittedAt.UTC(), r.SubmittedAt.UTC()
	return c
}

func (a *adapter) datedReviews(ctx context.Context, repo forge.Repo, number int) ([]datedReview, error) {
	return listAll[datedReview](ctx, a, repo, reviewsNoun(number), reviewsPath(number))
}

// summariesByREST reads the summaries of one pull request, at a request for each 100 reviews.
func (a *adapter) summariesByREST(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	reviews, err := a.datedReviews(ctx, repo, number)
	if forge.Is(err, forge.NotFound) {
		// If the repository answers, it lacks the pull request.
		_, err = a.Resolve(ctx, repo)
	}
	if err != nil {
		return nil, err
	}

	var summaries []forge.Comment
	for _, review := range reviews {
		if !review.pending() && strings.TrimSpace(review.Body) != "" {
			summaries = append(summaries, review.summary(number))
		}
	}
	slices.SortFunc(summaries, forge.OldestFirst)
	return summaries, nil
}

// verifyByREST is Verify without GraphQL, so it cannot name editors. A text counts as edited unless its
// times rule that out. Only inline comments cost requests.
func (a *adapter) verifyByREST(
	ctx context.Context, repo forge.Repo, comments []forge.Comment,
) (map[string]forge.Authorship, error) {
	verified := map[string]forge.Authorship{}
	inline := map[int][]forge.Comment{} // by pull request
	for _, c := range comments {
		if c.Kind == forge.Inline {
			inline[c.Number] = append(inline[c.Number], c)
			continue
		}
		// A summary has no time of update, and a description only that of its item.
		mayBeEdited := c.Edited || c.Kind == forge.ReviewBody || c.UpdatedAt.After(c.CreatedAt)
		verified[c.Key()] = forge.Authorship{Body: c.Body, Edited: mayBeEdited}
	}

	for _, number := range slices.Sorted(maps.Keys(inline)) {
		shown, err := a.inlineAuthorships(ctx, repo, number)
		if err != nil && !forge.Is(err, forge.NotFound) {
			return nil, err
		}
		for _, c := range inline[number] {
			if authorship, ok := shown[c.Key()]; ok {
				verified[c.Key()] = authorship
			}
		}
	}
	return verified, nil
}

// inlineAuthorships returns the authorship of a pull request's inline comments, by key. It reads their
// reviews, which tell a draft from a published comment, and an edit from a submission.
func (a *adapter) inlineAuthorships(
	ctx context.Context, repo forge.Repo, number int,
) (map[string]forge.Authorship, error) {
	rows, err := a.inlinePager(repo, number).readRemaining(ctx, firstPage, nil)
	if err != nil {
		return nil, err
	}

	reviews, err := a.datedReviews(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	byID := map[int64]datedReview{}
	for _, review := range reviews {
		byID[review.ID] = review
	}

	authorships := map[string]forge.Authorship{}
	for _, row := range rows {
		review, listed := byID[row.Review]
		if !listed && row.Review != 0 {
			continue // the list of reviews lags
		}
		edited := row.UpdatedAt.After(row.CreatedAt) && row.UpdatedAt.After(review.SubmittedAt.Add(submissionSlack))
		authorships[forge.CommentKey(row.URL)] = forge.Authorship{
			Body:   row.Body,
			Edited: edited,
			Draft:  review.pending(),
		}
	}
	return authorships, nil
}

// markedByREST is Marked for comments that may have a 👀, at a request for each.
func (a *adapter) markedByREST(
	ctx context.Context, repo forge.Repo, comments []forge.Comment,
) (map[string]bool, error) {
	me, err := a.Login(ctx)
	if err != nil {
		return nil, err
	}

	marked := map[string]bool{}
	for _, c := range comments {
		if c.Kind == forge.ReviewBody {
			// REST shows no reactions to a summary. Its count came from GraphQL, and is of this login's alone.
			marked[c.Key()] = c.Eyes > 0
			continue
		}
		logins, err := a.MarkedBy(ctx, repo, c.Ref)
		if err != nil && !forge.Is(err, forge.NotFound) {
			return nil, err
		}
		if slices.ContainsFunc(logins, func(login string) bool { return forge.SameLogin(login, me) }) {
			marked[c.Key()] = true
		}
	}
	return marked, nil
}
