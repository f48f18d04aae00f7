package ghext

import (
	"strings"

	"gh-monitor/cycle/forge"
)

// queueFields asks for the last removal from the merge queue, or for a later event that makes it
// irrelevant. A pull request can enter and leave between two reads, and its own checks stay green, so
// only the timeline tells.
const queueFields = `isInMergeQueue isMergeQueueEnabled
timelineItems(last: 1, itemTypes: [
  REMOVED_FROM_MERGE_QUEUE_EVENT, ADDED_TO_MERGE_QUEUE_EVENT,
  PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT, REOPENED_EVENT
]) { nodes { ... on RemovedFromMergeQueueEvent { id reason } } }`

// queueNode is a pull request's state in the merge queue.
type queueNode struct {
	IsInMergeQueue, IsMergeQueueEnabled bool
	// TimelineItems holds an entry with no ID for anything but a removal.
	TimelineItems connection[struct{ ID, Reason string }]
}

// dequeued returns an open pull request's removal from the merge queue, or nil if there was none or
// something has happened since.
func (n queueNode) dequeued() *forge.Dequeue {
	if n.IsInMergeQueue || len(n.TimelineItems.Nodes) == 0 {
		return nil
	}

	last := n.TimelineItems.Nodes[0]
	if last.ID == "" {
		return nil
	}

	switch strings.ToLower(last.Reason) {
	case "merged", "merge", "already_merged":
		// A merge is a removal too, and may show before the state changes.
		return nil
	}
	return &forge.Dequeue{ID: last.ID, Reason: last.Reason}
}
