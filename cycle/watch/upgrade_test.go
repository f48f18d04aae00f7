package watch

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// A tracker of the first release has no texts of comments, no approvals and no open threads.
const releasedTracker = `{
	"id": "PR_1", "url": "https://forge.example/o/r/pull/1", "state": "open", "head": "abc1234",
	"stamp": "d9c7daa7951b", "changed": "2026-12-01T10:30:00Z", "holding": ["review 7"],
	"told": {
		"said 2026-12-01T10:00:00Z c1": "agent",
		"said 2026-12-01T10:00:00Z c2": "agent",
		"review 7/0": "agent"
	}
}`

func TestAReleasedTrackerRepeatsNothingAndMissesNoLaterEdit(t *testing.T) {
	var tracker Tracker
	if err := json.Unmarshal([]byte(releasedTracker), &tracker); err != nil {
		t.Fatal(err)
	}
	lastRead, now := tracker.Changed, tracker.Changed.Add(10*time.Minute)
	comment := func(id, body string, editedAt time.Time) forge.Comment {
		return forge.Comment{
			Ref:    forge.Ref{Number: 1, Kind: forge.Conversation, URL: tracker.URL + "#issuecomment-" + id},
			Author: "reviewer", Body: body, Edited: true, CreatedAt: lastRead.Add(-30 * time.Minute), UpdatedAt: editedAt,
		}
	}
	pull := forge.Pull{
		ID: tracker.ID, Number: 1, URL: tracker.URL, State: forge.PullOpen, Head: tracker.Head, Now: now,
		Reviews: []forge.Review{{ID: "7", Author: "reviewer", Approved: true}},
		Talk: &forge.Discussion{Stamp: "new", Comments: []forge.Comment{
			comment("1", "Edited before the last read.", lastRead.Add(-time.Minute)),
			comment("2", "Edited since.", lastRead.Add(time.Minute)),
		}},
	}
	subscription := Watch{ID: "w", Kind: Subscription, Number: 1, Keep: true, Started: true}
	rules := Rules{
		Agent: "builder", Settle: 10 * time.Second,
		Subscribed: []event.Type{event.NewComment, event.Approved, event.Blocked},
	}

	var reported []string
	for range 2 {
		var outcome Outcome
		tracker, outcome, _ = StepPull(tracker, []Watch{subscription}, pull, rules, now)
		for _, notice := range outcome.Notices {
			reported = append(reported, notice.Event.Summary+": "+notice.Event.Body)
		}
		now = now.Add(time.Minute)
	}
	if want := []string{"a comment on #1 was edited: Edited since."}; !slices.Equal(reported, want) {
		t.Errorf("reported %q, want %q", reported, want)
	}
}
