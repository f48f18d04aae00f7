package watch

import (
	"slices"
	"testing"

	"gh-monitor/cycle/settings"
)

func TestEveryTypeThatASubscriptionCanSwitchOffHasASetting(t *testing.T) {
	allOn := settings.Settings{
		NotifyCIFailure: true, NotifyCISuccess: true, NotifyCIFailing: true, NotifyComments: true, NotifyReviews: true,
		NotifyConflict: true, NotifyBlocked: true, NotifyPushed: true, NotifyMerged: true, NotifyClosed: true,
	}
	got, want := sortedSet(allOn.SubscribedTypes()), sortedSet(subscriptionTypes)
	if !slices.Equal(got, want) {
		t.Errorf("the settings switch on %v, but subscriptionTypes has %v", got, want)
	}
}
