package watch

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// unnumbered is run 7 on a forge that numbers no attempts. It stopped that many minutes after the epoch, if any.
func unnumbered(result string, stopped int) forge.Run {
	r := forge.Run{ID: "70", Number: 7, Attempt: 1, Unnumbered: true, Result: result}
	r.Done = result != "running"
	r.Failed = r.Done && result != "success"
	if stopped > 0 {
		r.StoppedAt = epoch.Add(time.Duration(stopped) * time.Minute)
	}
	return r
}

func TestAttemptsOfAnUnnumberedRun(t *testing.T) {
	failed, running := unnumbered("failure", 1), unnumbered("running", 0)
	failedAgain, passed := unnumbered("failure", 2), unnumbered("success", 2)
	for _, tc := range []struct {
		name string
		// released is set if the last release stored the watch, after it reported attempt 1.
		released bool
		reads    []forge.Run
		want     []int
	}{
		{name: "no re-run", reads: []forge.Run{running, failed, failed}, want: []int{1}},
		{name: "seen running", reads: []forge.Run{failed, running, running, failedAgain}, want: []int{1, 2}},
		{name: "between two reads", reads: []forge.Run{failed, failedAgain, failedAgain}, want: []int{1, 2}},
		{name: "within a second", reads: []forge.Run{failed, unnumbered("success", 1)}, want: []int{1, 2}},
		{name: "rest cancelled after a failure", reads: []forge.Run{failed, unnumbered("cancelled", 1)}, want: []int{1}},
		{name: "time cleared first", reads: []forge.Run{failed, unnumbered("failure", 0), passed}, want: []int{1, 2}},
		{name: "released, no re-run", released: true, reads: []forge.Run{failed, failed}},
		{name: "released, later re-run", released: true, reads: []forge.Run{failed, failedAgain}, want: []int{2}},
		{name: "released, re-run under way", released: true, reads: []forge.Run{running, failedAgain}, want: []int{2}},
	} {
		for stored, target := range map[string]forge.RunTarget{
			`{"tag":"d9c7daa7951b","attempt":2}`:      {Run: 7},
			`{"tag":"d9c7daa7951b","judged":{"7":1}}`: {Workflow: "ci.yml"},
		} {
			w := Watch{Kind: Plain, Run: target, On: []event.Type{event.RunCompleted}, Keep: true, Started: true}
			if tc.released {
				if err := json.Unmarshal([]byte(stored), &w.Runs); err != nil {
					t.Fatal(err)
				}
			}
			var reported []int
			for _, r := range tc.reads {
				outcome := StepRun(w, forge.Batch[forge.Run]{Rows: []forge.Run{r}, Now: epoch}, Rules{}, epoch)
				for _, notice := range outcome.Notices {
					reported = append(reported, notice.Event.Details.Attempt)
				}
				w = outcome.Live[0]
			}
			if !slices.Equal(reported, tc.want) {
				t.Errorf("%s, watching %+v: reported attempts %v, want %v", tc.name, target, reported, tc.want)
			}
		}
	}
}

// A watch made after a re-run may take it for attempt 1, and its notice must not pass for the first one.
func TestEachEndingOfAnUnnumberedRunHasItsOwnID(t *testing.T) {
	id := func(r forge.Run, attempt int) string {
		r.Attempt = attempt
		w := Watch{Kind: Plain, Run: forge.RunTarget{Run: 7}, On: []event.Type{event.RunFailed}}
		return StepRun(w, forge.Batch[forge.Run]{Rows: []forge.Run{r}}, Rules{}, epoch).Notices[0].Event.ID
	}
	first, second := unnumbered("failure", 1), unnumbered("failure", 2)
	if id(first, 1) == id(second, 1) {
		t.Error("two attempts have one id")
	}
	if id(second, 1) != id(second, 2) {
		t.Error("one attempt has two ids")
	}
}
