package ghext_test

import (
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestContract(t *testing.T) {
	forgetest.Contract(t, func(t *testing.T) forgetest.World {
		w := ghtest.New(t, forge.SystemClock{})
		w.Server.ValidateREST()
		return w
	})
}

// Where GitHub does not say how it behaves, the adapter must work either way.
func TestContractWithTheOtherBehaviours(t *testing.T) {
	forgetest.Contract(t, func(t *testing.T) forgetest.World {
		w := ghtest.New(t, forge.SystemClock{})
		w.Server.Set(func(s *ghtest.Switches) {
			*s = ghtest.Switches{
				SinceExclusive: true, DraftsInFeed: true, GhostIsNull: true, ReviewsAreQuiet: true, StrongETags: true, Unlimited: true,
				DismissedVanish: true, DraftMergeState: true, StaleBaseOid: true, HeldSuitesHidden: true, OldAttemptsVanish: true,
			}
		})
		return w
	})
}
