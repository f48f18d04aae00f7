package bbext

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

const (
	stateApproved         = "approved"
	stateChangesRequested = "changes_requested"
	// maxActivityPages bounds the search for the date of a verdict.
	maxActivityPages = 4
)

// participant is someone who was asked to review a pull request, or who has reviewed or commented on it.
type participant struct {
	User           account   `json:"user"`
	Role           string    `json:"role"`
	Approved       bool      `json:"approved"`
	State          string    `json:"state"`
	ParticipatedOn time.Time `json:"participated_on"`
}

// verdict returns stateApproved or stateChangesRequested, or "" for someone who has only commented or
// been asked.
func (p participant) verdict() string {
	switch {
	case p.State == stateChangesRequested:
		return stateChangesRequested
	case p.Approved || p.State == stateApproved:
		return stateApproved
	}
	return ""
}

// fingerprint returns a digest that changes whenever the verdict may have been given again.
func (p participant) fingerprint() string {
	return forge.Digest(p.User.UUID, p.verdict(), p.ParticipatedOn.UTC().Format(time.RFC3339Nano))
}

type reviewEvent struct {
	Date time.Time `json:"date"`
	User account   `json:"user"`
}

// activity is an entry in a pull request's activity log. Only reviews are decoded.
type activity struct {
	Approval reviewEvent `json:"approval"`
	Changes  reviewEvent `json:"changes_requested"`
}

// verdictTime returns when p last gave its verdict, or zero if the log does not show it.
func verdictTime(log []activity, p participant) (at time.Time) {
	for _, entry := range log {
		event := entry.Approval
		if p.verdict() == stateChangesRequested {
			event = entry.Changes
		}
		if event.User.UUID == p.User.UUID && event.Date.After(at) {
			at = event.Date
		}
	}
	return at.UTC()
}

// readReviews returns the current approvals and change requests. Bitbucket has no review ids, and a
// second change request must not be mistaken for the first, so each id is made from who gave the
// verdict and when. participated_on changes with every comment, so the date comes from the activity
// log, which is read only when a participant has changed.
func (a *adapter) readReviews(ctx context.Context, repo forge.Repo, p pull) ([]forge.Review, error) {
	reviewers := slices.DeleteFunc(slices.Clone(p.Participants), func(r participant) bool { return r.verdict() == "" })
	slices.SortFunc(reviewers, func(x, y participant) int { return cmp.Compare(x.User.UUID, y.User.UUID) })

	key := a.cacheKey("verdicts", repo.Key(), strconv.Itoa(p.ID))
	cached := forge.LoadMemo[map[string]verdictDate](a.env.Memo, key)
	changed := slices.DeleteFunc(slices.Clone(reviewers), func(r participant) bool {
		return cached[r.User.UUID].Fingerprint == r.fingerprint()
	})
	log, err := a.readActivity(ctx, repo, p.ID, changed)
	if err != nil {
		return nil, err
	}

	var reviews []forge.Review
	dates := map[string]verdictDate{}
	for _, r := range reviewers {
		date := cached[r.User.UUID].update(r, verdictTime(log, r))
		dates[r.User.UUID] = date
		reviews = append(reviews, forge.Review{
			ID:       forge.Digest(strconv.Itoa(p.ID), r.User.UUID, date.Verdict, date.At.Format(time.RFC3339Nano)),
			Author:   r.User.login(),
			Approved: date.Verdict == stateApproved,
			URL:      pullURL(repo, p.ID),
		})
	}
	if !maps.Equal(dates, cached) {
		forge.StoreMemo(a.env.Memo, key, dates)
	}
	return reviews, nil
}

// verdictDate is the cached record of one reviewer's verdict and when it was given.
type verdictDate struct {
	Fingerprint string    `json:"sighting"`
	Verdict     string    `json:"verdict"`
	At          time.Time `json:"at"`
}

// update returns the record for p, given the date found in the activity log. The date of an unchanged
// verdict moves only from one known date to another, so that a log which is late, or too long to
// search, cannot change the review's id.
func (d verdictDate) update(p participant, found time.Time) verdictDate {
	if d.Fingerprint == p.fingerprint() {
		return d
	}
	if d.Verdict == p.verdict() && (found.IsZero() || d.At.IsZero()) {
		found = d.At
	}
	return verdictDate{Fingerprint: p.fingerprint(), Verdict: p.verdict(), At: found}
}

// readActivity reads the activity log, newest first, until it shows every wanted verdict. A log that
// this login cannot read counts as empty.
func (a *adapter) readActivity(
	ctx context.Context, repo forge.Repo, number int, wanted []participant,
) ([]activity, error) {
	if len(wanted) == 0 {
		return nil, nil
	}

	r := requestForPull(repo, number, "/activity", "read the activity of")
	r.query = url.Values{"pagelen": {shortPageSize}}
	pages := 0
	log, _, err := listUntil(ctx, a, r, func(entries []activity) bool {
		pages++
		wanted = slices.DeleteFunc(wanted, func(p participant) bool { return !verdictTime(entries, p).IsZero() })
		return len(wanted) == 0 || pages == maxActivityPages
	})
	if err != nil && !forge.Is(err, forge.Unavailable, forge.RateLimited) {
		return nil, nil
	}
	return log, err
}

// awaitedReviewers lists the reviewers who have neither approved nor asked for changes.
func awaitedReviewers(participants []participant) []string {
	var awaited []string
	for _, p := range participants {
		if p.Role == "REVIEWER" && p.verdict() == "" {
			awaited = append(awaited, p.User.login())
		}
	}
	slices.Sort(awaited)
	return awaited
}

// allApproved reports whether there is at least one approval and no change request.
func allApproved(reviews []forge.Review) bool {
	return len(reviews) > 0 && !slices.ContainsFunc(reviews, func(r forge.Review) bool { return !r.Approved })
}
