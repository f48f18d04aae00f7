package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var plantedFlag = flag.Bool("planted", false, "show that the simulation catches faults that are planted in the product")

// plantedFault is a change to one line of the product that the simulation must catch.
type plantedFault struct {
	name string
	// original must stand exactly once in the package's source files.
	pkg, original, replacement string
	// test must then fail, with these words.
	test, failure string
}

var plantedFaults = []plantedFault{
	{
		name:        "a result that comes back on one commit is not news",
		pkg:         "cycle/watch",
		original:    `s.tracker.Verdict != "" && s.tracker.Verdict != result`,
		replacement: `false`,
		test:        "PullRequest",
		failure:     missedNotice,
	},
	{
		name:        "an edit of hidden text reports the comment again",
		pkg:         "cycle/watch",
		original:    `forge.Digest(markdown.Visible(c.Body))`,
		replacement: `forge.Digest(c.Body)`,
		test:        "PullRequest",
		failure:     repeatedNotice,
	},
	{
		name:        "checks pass though a required one is missing",
		pkg:         "cycle/watch",
		original:    `allPassed && allKnown`,
		replacement: `allPassed && (allKnown || len(p.Missing) > 0)`,
		test:        "PullRequest",
		failure:     falseNotice,
	},
	{
		name:        "a cursor allows for too little lag",
		pkg:         "cycle/internal/messaging",
		original:    `times.Earlier(m.forgeNow.Add(-m.agent.Profile.Overlap), tx.Agent.NewestRow.Add(pastNewestRow))`,
		replacement: `m.forgeNow.Add(-m.agent.Profile.Overlap / 3)`,
		test:        "Guarantees",
		failure:     nothingLost,
	},
}

func TestPlantedFaultsStillApply(t *testing.T) {
	for _, fault := range plantedFaults {
		fault.writeOverlay(t)
	}
}

// TestPlantedFaultsAreCaught builds the simulation with each fault, through an overlay that leaves the files alone.
func TestPlantedFaultsAreCaught(t *testing.T) {
	if !*plantedFlag {
		t.Skip("it compiles the product several times; ask for it with -planted")
	}

	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", fault.writeOverlay(t), "-vet=off",
				".", "-failfast", "-run", fault.test, "-seed", "1", "-histories", "200").CombinedOutput()
			if err == nil {
				t.Fatal("the simulation did not notice")
			}

			report, _, _ := strings.Cut(string(output), "histories, from seed")
			if !strings.Contains(report, fault.failure) {
				t.Fatalf("the simulation did not fail with %q:\n%s", fault.failure, output)
			}
			t.Logf("caught:\n%s", report[:strings.LastIndex(report, "\n")])
		})
	}
}

// writeOverlay writes the faulty file and an overlay for `go test` that names it, and returns the overlay's path.
func (f plantedFault) writeOverlay(t *testing.T) string {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := filepath.Abs(filepath.Join("..", "..", f.pkg))
	must(err)
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	must(err)

	faultyPath := filepath.Join(t.TempDir(), "faulty.go")
	overlay := struct{ Replace map[string]string }{Replace: map[string]string{}}
	matches := 0
	for _, path := range filter(paths, func(path string) bool { return !strings.HasSuffix(path, "_test.go") }) {
		source, err := os.ReadFile(path)
		must(err)
		if count := strings.Count(string(source), f.original); count > 0 {
			matches += count
			overlay.Replace[path] = faultyPath
			must(os.WriteFile(faultyPath, []byte(strings.Replace(string(source), f.original, f.replacement, 1)), 0o600))
		}
	}
	if matches != 1 {
		t.Fatalf("%s has %d places with `%s`; update plantedFaults so that it has one", f.pkg, matches, f.original)
	}

	encoded, err := json.Marshal(overlay)
	must(err)
	overlayPath := filepath.Join(t.TempDir(), "overlay.json")
	must(os.WriteFile(overlayPath, encoded, 0o600))
	return overlayPath
}
