package ghtest

import "fmt"

// timelineKind is how a kind of timeline entry is named as a type and in a filter.
type timelineKind struct{ typeName, itemType string }

// The kinds of entry that are modelled: those that bear on the merge queue.
var (
	committed   = timelineKind{typeName: "PullRequestCommit", itemType: "PULL_REQUEST_COMMIT"}
	forcePushed = timelineKind{typeName: "HeadRefForcePushedEvent", itemType: "HEAD_REF_FORCE_PUSHED_EVENT"}
	reopened    = timelineKind{typeName: "ReopenedEvent", itemType: "REOPENED_EVENT"}
	enqueued    = timelineKind{typeName: "AddedToMergeQueueEvent", itemType: "ADDED_TO_MERGE_QUEUE_EVENT"}
	dequeued    = timelineKind{typeName: "RemovedFromMergeQueueEvent", itemType: "REMOVED_FROM_MERGE_QUEUE_EVENT"}
)

// timelineEntry is something that happened to a pull request.
type timelineEntry struct {
	nodeID string
	kind   timelineKind
	reason string // of a removal from the merge queue
}

func (it *item) addTimelineEntry(kind timelineKind, reason string) {
	id := fmt.Sprintf("TE_%s_%d", it.nodeID, len(it.pull.timeline))
	entry := &timelineEntry{nodeID: id, kind: kind, reason: reason}
	it.pull.timeline = append(it.pull.timeline, entry)
}

func (e *timelineEntry) node(*query) any {
	return newNode(e.kind.typeName, object{"id": e.nodeID, "reason": orNull(e.reason)})
}

// Enqueue puts a pull request into the merge queue, which the repository has from then on.
func (w *World) Enqueue(number int) {
	w.onPull(number, func(c *call, it *item) {
		c.repo.hasMergeQueue = true
		it.pull.queued = true
		it.addTimelineEntry(enqueued, "")
		c.emitItem(it, "enqueued")
	})
}

// Dequeue throws a pull request out of the merge queue, for a reason such as
// failed_checks, merge_conflict or manual. Its own checks and updated_at stay as they
// are. Merge records a removal too, with the reason merged.
func (w *World) Dequeue(number int, reason string) {
	w.onPull(number, func(c *call, it *item) {
		it.pull.queued = false
		it.addTimelineEntry(dequeued, reason)
		c.emitItem(it, "dequeued")
	})
}
