package ghext

import "time"

// mayChangeUnnoticed reports whether the pull request has inline comments and changed in the second of the read.
// An edit of one shows only in the pull request's updatedAt, which a further change in that second leaves as it is.
func (n *talkNode) mayChangeUnnoticed(now time.Time) bool {
	updated, err := time.Parse(time.RFC3339, n.UpdatedAt)
	return err == nil && len(n.ReviewThreads.Nodes) > 0 && !updated.Before(now.Truncate(time.Second))
}
