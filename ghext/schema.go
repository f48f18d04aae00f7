package ghext

import (
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// feature is a group of GraphQL fields that an older Enterprise Server lacks or a token
// may be denied, and that a snapshot can do without.
type feature string

const (
	runAttempts      feature = "run attempts"
	mergeQueues      feature = "merge queues"
	branchUpdates    feature = "branch updates"
	minimizedReviews feature = "minimized reviews"
)

// featureNames holds the names by which a server rejects the fields of a feature.
var featureNames = map[string]feature{
	"runAttempt":            runAttempts,
	"MergeQueue":            mergeQueues,
	"timelineItems":         mergeQueues,
	"MERGE_QUEUE":           mergeQueues,
	"viewerCanUpdateBranch": branchUpdates,
	"isMinimized":           minimizedReviews,
}

// schemaLifetime is how long the list of missing features is cached. The server may be upgraded meanwhile.
const schemaLifetime = 24 * time.Hour

// schema lists the optional features that a server is known not to give this token. The zero value has
// every feature.
type schema struct {
	Lacks   []feature
	Expires time.Time
}

// optional returns fields, or "" if the server lacks their feature.
func (s schema) optional(f feature, fields string) string {
	if slices.Contains(s.Lacks, f) {
		return ""
	}
	return " " + fields + " "
}

// addMissingFeature looks for a feature that made one of the reads fail, and adds it to Lacks. It
// reports whether it found a new one.
func (s *schema) addMissingFeature(reads []pullResult[pullNode]) bool {
	for _, read := range reads {
		rejected := read.rejectedFields()
		for name, f := range featureNames {
			if strings.Contains(rejected, name) && !slices.Contains(s.Lacks, f) {
				s.Lacks = append(s.Lacks, f)
				return true
			}
		}
	}
	return false
}

// rejectedFields returns a text that names the fields because of which GitHub withheld the pull
// request. An unknown field fails the whole query. A forbidden one that cannot be null makes its pull
// request null.
func (r pullResult[T]) rejectedFields() string {
	if forge.Is(r.err, forge.Refused, forge.Forbidden) {
		return r.err.Error()
	}
	var fields []string
	for _, f := range r.errors {
		if r.node == nil && f.forbidden() {
			fields = append(fields, f.pathElements()...)
		}
	}
	return strings.Join(fields, " ")
}
