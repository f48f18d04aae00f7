package settings

import "gh-monitor/cycle/event"

// SubscribedTypes returns the types of event that the notify_* settings turn on for a subscription.
func (s Settings) SubscribedTypes() []event.Type {
	var types []event.Type
	addIf := func(on bool, added ...event.Type) {
		if on {
			types = append(types, added...)
		}
	}

	addIf(s.NotifyCIFailure, event.CIFailed)
	addIf(s.NotifyCISuccess, event.CIPassed)
	addIf(s.NotifyCIFailing, event.CIFailing)
	addIf(s.NotifyComments, event.NewComment)
	addIf(s.NotifyReviews, event.ChangesRequested, event.Approved)
	addIf(s.NotifyConflict, event.Conflict, event.ConflictResolved)
	addIf(s.NotifyBlocked, event.Blocked, event.CIStuck)
	addIf(s.NotifyPushed, event.Pushed)
	addIf(s.NotifyMerged, event.Merged)
	addIf(s.NotifyClosed, event.Closed)
	return types
}
