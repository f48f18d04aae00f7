package overview

import (
	"cmp"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// TranscriptPull is what a transcript shows of a pull request beside its conversation.
type TranscriptPull struct {
	Draft bool   `json:"draft,omitempty"`
	Head  string `json:"head"`
	Base  string `json:"base,omitempty"`
	// Blockers is empty if nothing is known to be in the way, or if the pull request is no longer open.
	Blockers []Blocker `json:"blockers"`
	// Caveats name what might block the merge, but could not be checked.
	Caveats     []string    `json:"caveats,omitempty"`
	CheckCounts CheckCounts `json:"check_counts"`
	// Checks starts with those that failed, and ends with those that passed.
	Checks            []TranscriptCheck  `json:"checks,omitempty"`
	OmittedChecks     int                `json:"omitted_checks,omitempty"`
	ChecksUnavailable string             `json:"checks_unavailable,omitempty"`
	Reviews           []TranscriptReview `json:"reviews,omitempty"`
	OmittedReviews    int                `json:"omitted_reviews,omitempty"`
	// Threads are the review threads that are not resolved.
	Threads        []TranscriptThread `json:"threads,omitempty"`
	OmittedThreads int                `json:"omitted_threads,omitempty"`
}

// TranscriptCheck is a check of the head commit.
type TranscriptCheck struct {
	Name     string           `json:"name"`
	State    forge.CheckState `json:"state"`
	Required bool             `json:"required,omitempty"`
	URL      string           `json:"url,omitempty"`
}

// checkMissing is the state of a required check that has not appeared.
const checkMissing forge.CheckState = "missing"

var checkOrder = []forge.CheckState{forge.CheckFailed, forge.CheckHeld, checkMissing, forge.CheckPending, forge.CheckPassed}

// ReviewState is the state of one reviewer's review.
type ReviewState string

// The states of a review.
const (
	ReviewApproved         ReviewState = "approved"
	ReviewChangesRequested ReviewState = "changes_requested"
	// ReviewStale is an approval that no longer counts, because of a later push.
	ReviewStale   ReviewState = "stale_approval"
	ReviewAwaited ReviewState = "awaited"
)

// TranscriptReview is a reviewer's current verdict.
type TranscriptReview struct {
	Author   string      `json:"author"`
	State    ReviewState `json:"state"`
	Outsider bool        `json:"outsider,omitempty"`
	URL      string      `json:"url,omitempty"`
}

// TranscriptThread is an open review thread, with the comment that opened it.
type TranscriptThread struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	Code string `json:"code,omitempty"`
	// URL is what reply takes to answer in the thread.
	URL      string `json:"url"`
	Author   string `json:"author"`
	Outsider bool   `json:"outsider,omitempty"`
	// Body is empty where the comment's own text is left out.
	Body      string `json:"body,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	Replies   int    `json:"replies,omitempty"`
}

func (p TranscriptPull) cutLists(limit int) TranscriptPull {
	p.Checks = keepFirst(p.Checks, limit, &p.OmittedChecks)
	p.Reviews = keepFirst(p.Reviews, limit, &p.OmittedReviews)
	p.Threads = keepLast(p.Threads, limit, &p.OmittedThreads)
	return p
}

// convertPull converts a snapshot of a pull request. comments holds its converted comments by key.
func convertPull(pull forge.Pull, comments map[string]TranscriptComment) *TranscriptPull {
	return &TranscriptPull{
		Draft:             pull.Draft,
		Head:              pull.Head,
		Base:              pull.BaseBranch,
		Blockers:          append([]Blocker{}, Blockers(pull)...),
		Caveats:           pull.Warnings,
		CheckCounts:       CountChecks(pull),
		Checks:            convertChecks(pull),
		ChecksUnavailable: pull.ChecksUnavailable,
		Reviews:           convertReviews(pull),
		Threads:           convertOpenThreads(pull.Talk.Threads, comments),
	}
}

func convertChecks(pull forge.Pull) (checks []TranscriptCheck) {
	for _, check := range pull.Checks {
		checks = append(checks, TranscriptCheck{
			Name:     check.Name,
			State:    check.State,
			Required: check.Required,
			URL:      check.URL,
		})
	}
	for _, name := range pull.Missing {
		checks = append(checks, TranscriptCheck{Name: name, State: checkMissing, Required: true})
	}
	slices.SortStableFunc(checks, func(a, b TranscriptCheck) int {
		return cmp.Compare(slices.Index(checkOrder, a.State), slices.Index(checkOrder, b.State))
	})
	return checks
}

func convertReviews(pull forge.Pull) (reviews []TranscriptReview) {
	for _, review := range pull.Reviews {
		state := ReviewApproved
		if !review.Approved {
			state = ReviewChangesRequested
		} else if review.Void {
			state = ReviewStale
		}
		reviews = append(reviews, TranscriptReview{
			Author:   review.Author,
			State:    state,
			Outsider: review.Outsider,
			URL:      review.URL,
		})
	}

	for _, login := range pull.AwaitedReviewers {
		reviews = append(reviews, TranscriptReview{Author: login, State: ReviewAwaited})
	}
	return reviews
}

// convertOpenThreads returns the unresolved threads. If a thread's first comment is gone, the next one is
// shown instead.
func convertOpenThreads(threads []forge.ReviewThread, comments map[string]TranscriptComment) (open []TranscriptThread) {
	for _, thread := range threads {
		keys := slices.DeleteFunc(keysOfThread(thread), func(key string) bool { return comments[key].URL == "" })
		if thread.Resolved || len(keys) == 0 {
			continue
		}
		first := comments[keys[0]]
		open = append(open, TranscriptThread{
			Path:     thread.Path,
			Line:     thread.Line,
			Code:     thread.Code,
			URL:      replyURL(keys, comments),
			Author:   first.Author,
			Outsider: first.Has(event.FlagOutsider),
			Body:     first.Body,
			Replies:  len(keys) - 1,
		})
	}
	return open
}

// replyURL returns the URL to give to reply for a thread: that of its first comment that is an open request
// or is not a message. Other messages are avoided because only a message's recipient can reply to it, and
// only once.
func replyURL(keys []string, comments map[string]TranscriptComment) string {
	for _, key := range keys {
		c := comments[key]
		isOpen := func(request TranscriptRequest) bool { return request.Open }
		if c.Type == "" || slices.ContainsFunc(c.Requests, isOpen) {
			return c.URL
		}
	}
	return comments[keys[len(keys)-1]].URL
}

func keysOfThread(thread forge.ReviewThread) []string {
	return append([]string{thread.First}, thread.Replies...)
}
