package watch

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

var epoch = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)

func encoded(t *rapid.T, tracker Tracker) string {
	data, err := json.Marshal(tracker)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func drawPull(t *rapid.T, head int, now time.Time) forge.Pull {
	p := forge.Pull{
		Number: 1, State: forge.PullOpen, Head: fmt.Sprintf("%07x", head), Now: now, Allowed: true, Talk: &forge.Discussion{},
		Merge: rapid.SampledFrom([]forge.Merge{forge.MergeClean, forge.MergeUnknown, forge.MergeConflict, forge.MergeDoubtful}).Draw(t, "merge"),
	}
	states := rapid.SampledFrom([]forge.CheckState{forge.CheckPassed, forge.CheckFailed, forge.CheckPending, forge.CheckHeld})
	for i, state := range rapid.SliceOfN(states, 0, 2).Draw(t, "checks") {
		p.Checks = append(p.Checks, forge.Check{Name: fmt.Sprint("check", i), State: state})
	}
	if rapid.Bool().Draw(t, "reviewed") {
		approved := rapid.Bool().Draw(t, "approved")
		p.Reviews = []forge.Review{{ID: fmt.Sprint(approved), Approved: approved}}
	}
	return p
}

func isTrueOf(e event.Event, p forge.Pull) bool {
	has := func(state forge.CheckState) bool {
		return slices.ContainsFunc(p.Checks, func(c forge.Check) bool { return c.State == state })
	}
	blocked := has(forge.CheckFailed) || has(forge.CheckPending) || has(forge.CheckHeld)
	switch e.Type {
	case event.CIFailed:
		return has(forge.CheckFailed) && has(forge.CheckPending) == (len(e.Details.Pending) > 0)
	case event.CIPassed:
		return has(forge.CheckPassed) && !blocked
	case event.Ready:
		return !blocked && p.Merge == forge.MergeClean && (len(p.Reviews) == 0 || p.Reviews[0].Approved)
	case event.Conflict:
		return p.Merge == forge.MergeConflict || p.Merge == forge.MergeDoubtful
	}
	return true
}

func TestEveryNoticeIsTrueAndRecordedOnce(t *testing.T) {
	forgetest.SeedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		rules := Rules{Settle: 10 * time.Second, StuckAfter: time.Minute, Subscribed: subscriptionTypes}
		watches := []Watch{{ID: "a", Kind: Plain, On: pullTypes, Keep: true}, {ID: "b", Kind: Subscription, Keep: true}, {ID: "c", Kind: Feedback, Keep: true}}
		var tracker Tracker
		now, head, seen := epoch, 0, map[string]bool{}
		for range 12 {
			head += rapid.IntRange(0, 1).Draw(t, "push")
			pull := drawPull(t, head, now)
			// The third look at one snapshot comes after everything has settled.
			for look := range 3 {
				before := encoded(t, tracker)
				next, out, _ := StepPull(tracker, watches, pull, rules, now)
				if encoded(t, tracker) != before {
					t.Fatal("the step changed the tracker that it was given")
				}
				for _, n := range out.Notices {
					if e := n.Event; look == 2 || seen[e.ID] || !isTrueOf(e, pull) {
						t.Fatalf("look %d gave a repeated or false %s for %+v", look, e.Type, pull)
					}
					seen[n.Event.ID] = true
				}
				tracker, watches, now = next, out.Live, now.Add(time.Minute)
			}
		}
	})
}

func TestADoubtMustLastOnOneBase(t *testing.T) {
	var tracker Tracker
	watches := []Watch{{Kind: Plain, On: []event.Type{event.Conflict}}}
	for i, base := range []string{"a", "a", "b", "b", "b"} {
		pull := forge.Pull{State: forge.PullOpen, Base: base, Merge: forge.MergeDoubtful}
		var out Outcome
		tracker, out, _ = StepPull(tracker, watches, pull, Rules{Settle: 10 * time.Second}, epoch.Add(time.Duration(i)*6*time.Second))
		if watches = out.Live; (len(out.Notices) == 1) != (i == 4) {
			t.Errorf("read %d gave %+v", i, out.Notices)
		}
	}
}

func TestARunThatIsListedLateStillCounts(t *testing.T) {
	w := Watch{Kind: Plain, Run: forge.RunTarget{Workflow: "ci.yml"}, On: []event.Type{event.RunFailed}, Started: true}
	read := func(runs ...forge.Run) Outcome {
		return StepRun(w, forge.Batch[forge.Run]{Rows: runs, Now: epoch.Add(time.Minute)}, Rules{}, epoch)
	}
	second := forge.Run{Number: 2, Attempt: 1, Done: true, CreatedAt: epoch}
	w = read(second).Live[0]
	out := read(second, forge.Run{Number: 1, Attempt: 1, Done: true, Failed: true, Result: "\x1b[2J", CreatedAt: epoch})
	if len(out.Notices) != 1 || out.Notices[0].Event.Details.Run != 1 || out.Notices[0].Event.Details.Result != "unknown" {
		t.Errorf("got %+v, want run 1 with none of the forge's text as its result", out.Notices)
	}
}
