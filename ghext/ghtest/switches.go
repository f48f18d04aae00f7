package ghtest

import "time"

// Switches choose between behaviours of GitHub that a client must cope with either way. The zero value is the
// most likely behaviour.
type Switches struct {
	// ReadLag hides each later write to an item, comment, review or reaction from
	// reads for this long, a World's writes included.
	ReadLag time.Duration
	// SinceExclusive leaves out rows updated exactly at since.
	SinceExclusive bool
	// MaxRows ends paging with 422 beyond that row. Zero means 10,000 for the issue
	// list and 40,000 for the comment feeds.
	MaxRows int
	// DraftsInFeed shows an author their pending review comments in REST lists.
	DraftsInFeed bool
	// HidingUpdates moves updated_at when a comment is hidden.
	HidingUpdates bool
	// EditsAreQuiet leaves an item's updated_at alone when one of its comments is edited.
	EditsAreQuiet bool
	// EditsKeepUpdatedAt leaves the comment's own updated_at alone. Its lastEditedAt still moves.
	EditsKeepUpdatedAt bool
	// GhostIsNull gives a deleted author as null rather than as ghost.
	GhostIsNull bool
	// ReviewsAreQuiet leaves a pull request's updated_at alone on a review.
	ReviewsAreQuiet bool
	// StrongETags drops the W/ prefix.
	StrongETags bool
	// PollInterval is sent as X-Poll-Interval.
	PollInterval time.Duration

	// Unlimited turns quotas and their headers off, as Enterprise Server does.
	Unlimited bool
	// SecondaryLimits enforces, for each account, 900 points a minute on a route
	// (2,000 on GraphQL) and 80 writes a minute or 500 an hour.
	SecondaryLimits bool
	// ReceiptsAreFree keeps reactions and labels out of those writes.
	ReceiptsAreFree bool
	// LimitsAre429 answers a REST limit with 429 rather than 403.
	LimitsAre429 bool
	// NoRetryAfter leaves Retry-After off a secondary limit.
	NoRetryAfter bool
	// AbuseWording calls a secondary limit by its older name, abuse detection.
	AbuseWording bool
	// ShortLimitType names GraphQL's limit RATE_LIMIT rather than RATE_LIMITED.
	ShortLimitType bool
	// GraphQLThrottleIs200 reports GraphQL's secondary limit in the errors of a 200.
	GraphQLThrottleIs200 bool
	// NoGraphQL answers 403 to all of GraphQL, as the proxy of a hosted sandbox does.
	NoGraphQL bool
	// ExtraCost is added to the points of every query.
	ExtraCost int
	// MaxBatch times out a query that reads more pull requests, with a 502 that
	// costs extra points. Zero means no limit.
	MaxBatch int
	// PartialBatch answers such a query in part, with resource errors.
	PartialBatch bool

	// DismissedVanish drops dismissed reviews from latestOpinionatedReviews.
	DismissedVanish bool
	// RerequestedVanish drops from it the reviews of those who were asked to review again.
	RerequestedVanish bool
	// UnknownFields lists GraphQL fields, with spaces between them, that the server is
	// too old to have. A query that names one is rejected whole.
	UnknownFields string
	// DraftMergeState gives drafts the deprecated mergeStateStatus DRAFT.
	DraftMergeState bool
	// StaleBaseOid holds baseRefOid still until the next push to the head.
	StaleBaseOid bool
	// HeldSuitesHidden keeps runs that await approval out of checkSuites.
	HeldSuitesHidden bool
	// OldAttemptsVanish drops the jobs of earlier attempts from the rollup.
	OldAttemptsVanish bool
	// RunsOldestFirst reverses the lists of runs.
	RunsOldestFirst bool
	// FilteredRunsLag keeps a run out of filtered lists until it is this old.
	FilteredRunsLag time.Duration
}

// Set changes the switches. change runs under the server's lock, so it must not call the server.
func (s *Server) Set(change func(*Switches)) { s.withLock(func() { change(&s.switches) }) }
