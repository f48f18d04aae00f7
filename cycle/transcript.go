package cycle

import (
	"context"
	"fmt"
	"strings"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/overview"
	"gh-monitor/cycle/watch"
)

// The types of a transcript and its parts.
type (
	// Transcript is an issue or pull request with its conversation.
	Transcript = overview.Transcript
	// TranscriptComment is a comment, with its routing if it is a message.
	TranscriptComment = overview.TranscriptComment
	// TranscriptRequest is the state of a request for one recipient.
	TranscriptRequest = overview.TranscriptRequest
	// TranscriptPull is a pull request's checks, reviews, open threads and blockers.
	TranscriptPull = overview.TranscriptPull
	// TranscriptReview is a reviewer's current verdict.
	TranscriptReview = overview.TranscriptReview
	// TranscriptThread is an open review thread.
	TranscriptThread = overview.TranscriptThread
)

// The levels of trust in the sender that a transcript's comment names.
const (
	SenderTrusted    = overview.Trusted
	SenderUnverified = overview.Unverified
	SenderUntrusted  = overview.Untrusted
	SenderMalformed  = overview.Malformed
)

// The states of a review in a transcript.
const (
	ReviewApproved         = overview.ReviewApproved
	ReviewChangesRequested = overview.ReviewChangesRequested
	ReviewStale            = overview.ReviewStale
	ReviewAwaited          = overview.ReviewAwaited
)

// DefaultTranscriptLimit is how many comments a transcript has unless its reader asks for another number.
const DefaultTranscriptLimit = 30

// Transcript reads an item of the engine's repository, and returns it with its newest limit comments. The
// state of each request is worked out from all comments. It changes nothing, on the forge or in any log, and
// the engine's agent need not exist.
func (e *Engine) Transcript(ctx context.Context, number, limit int) (Transcript, error) {
	if limit < 1 {
		return Transcript{}, fmt.Errorf("a limit of %d would show no comment; give --limit a number from 1 up", limit)
	}
	client, err := e.Client(e.Agent, e.Repo().Host)
	if err != nil {
		return Transcript{}, err
	}
	self := bus.Self{Roster: e.Profile.Roster, People: e.Profile.People, Repo: e.Repo()}
	transcript, err := overview.ReadTranscript(ctx, client, self, e.localKnowledge(), number)
	if err != nil {
		return Transcript{}, withItemName(err, fmt.Sprintf("%s#%d", e.Repo().Path(), number))
	}
	return transcript.KeepNewest(limit).CutLists(watch.MaxListed), nil
}

// localKnowledge gathers what this machine's agents know of the engine's repository. A log that cannot be
// read is a warning.
func (e *Engine) localKnowledge() (local overview.Local) {
	for _, other := range e.Engines() {
		if other.Agent.Repository.Dir != e.Agent.Repository.Dir {
			continue
		}
		a, err := other.open()
		if err != nil {
			e.Warn(err)
			continue
		}
		local.Add(a)
	}
	return local
}

// withItemName adds the item's name to an error that lacks it, as some name only the HTTP request.
func withItemName(err error, item string) error {
	if strings.Contains(err.Error(), item) {
		return err
	}
	return fmt.Errorf("cannot read %s: %w", item, err)
}
