package bbext_test

import (
	"testing"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestContract(t *testing.T) {
	// These three take away what the contract asks for, and have tests of their own.
	other := allQuirks()
	other.SameNicknames, other.HiddenIsForbidden, other.ConflictsRefusal = false, false, 0
	for name, quirks := range map[string]bbtest.Quirks{"usual": {}, "contrary": other} {
		t.Run(name, func(t *testing.T) {
			forgetest.Contract(t, func(t *testing.T) forgetest.World {
				w := bbtest.New(t, forge.SystemClock{})
				w.SetQuirks(quirks)
				return w
			})
		})
	}
}
