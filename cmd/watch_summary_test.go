package cmd

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

func TestAWatchSaysWhatItReportsAndWhenItEnds(t *testing.T) {
	now := time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		subject string
		on      []string
		keep    bool
		want    string
	}{
		{
			subject: "o/r#12",
			want: "Watching o/r#12 for failed checks, all checks passing, change requests, new review threads, conflicts, " +
				"readiness to merge, merging or closing. It ends at the first such event, or in 3d at the latest. " +
				"Until then, it also reports merge blockers.",
		}, {
			subject: "o/r#12", on: []string{"pr.pushed"},
			want: "Watching o/r#12 for pushes. It ends at the first such event, " +
				"when the pull request is merged or closed, or in 3d at the latest.",
		}, {
			subject: "o/r#12", on: []string{"pr.merge.*"}, keep: true,
			want: "Watching o/r#12 for conflicts and resolved conflicts. " +
				"It ends when the pull request is merged or closed, or in 3d at the latest.",
		}, {
			subject: "o/r:run/7",
			want:    "Watching run 7 in o/r, to report when it finishes. It ends with the run, or in 3d at the latest.",
		}, {
			subject: "o/r:run/7", on: []string{"ci.run.failed"}, keep: true,
			want: "Watching run 7 in o/r, to report each time that it or a re-run fails. It ends in 3d.",
		}, {
			subject: "o/r:run/7/attempts/2", keep: true,
			want: "Watching attempt 2 of run 7 in o/r, to report when it finishes. It ends with the run, or in 3d at the latest.",
		}, {
			subject: "o/r:ci.yml@main", on: []string{"ci.run.failed"},
			want: "Watching ci.yml on main in o/r, to report the first new run that fails. It ends then, or in 3d at the latest.",
		}, {
			subject: "o/r:ci.yml", keep: true,
			want: "Watching ci.yml in o/r, to report every new run that finishes. It ends in 3d.",
		},
	} {
		subject, err := ref.Parse(c.subject)
		if err != nil {
			t.Fatal(err)
		}
		on, err := watch.Types(c.on, subject.IsRun())
		if err != nil {
			t.Fatal(err)
		}

		request := cycle.WatchRequest{Subject: subject, On: c.on}
		stored := cycle.WatchStatus{Kind: watch.Plain, On: on, Keep: c.keep, Expires: now.Add(3*ref.Day - time.Second)}
		if got := summarizeWatch(request, stored, settings.Defaults(), now); got != c.want {
			t.Errorf("%s --on %v:\n got %s\nwant %s", c.subject, c.on, got, c.want)
		}
	}
}

func TestEverySubscriptionSettingChangesItsConfirmation(t *testing.T) {
	pull := ref.Ref{Number: 12}
	defaults := settings.Defaults()
	for _, setting := range settings.Table {
		isSwitch := setting.Default == "true" || setting.Default == "false"
		if !isSwitch || !strings.HasPrefix(setting.Name, "notify_") && !strings.HasPrefix(setting.Name, "auto_unsubscribe_") {
			continue
		}

		changed := defaults
		opposite := map[string]string{"true": "false", "false": "true"}[setting.Default]
		if err := setting.Set(&changed, opposite); err != nil {
			t.Fatal(err)
		}
		if summarizeSubscription(pull, changed) == summarizeSubscription(pull, defaults) {
			t.Errorf("the confirmation ignores %s", setting.Name)
		}
	}
}

func TestEveryPullRequestEventHasWords(t *testing.T) {
	for _, eventType := range event.Match("pr.*") {
		if pullEventWords[eventType] == "" {
			t.Errorf("%s has no words", eventType)
		}
	}
}
