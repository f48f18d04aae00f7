package forgetest

import (
	"flag"
	"testing"
)

// SeedRapid gives the test's rapid.Check a fixed seed, so that a plain run fails only for a change in
// the code. A seed from -rapid.seed or RAPID_SEED is kept. The seed is global, so the test must not be parallel.
func SeedRapid(t *testing.T) {
	t.Helper()
	seed := flag.Lookup("rapid.seed").Value
	if seed.String() != "0" {
		return
	}

	t.Cleanup(func() { _ = seed.Set("0") })
	if err := seed.Set("1"); err != nil {
		t.Fatal(err)
	}
}
