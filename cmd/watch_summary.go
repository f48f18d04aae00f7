package cmd

import (
	"fmt"
	"slices"
	"time"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

// confirmWatch says what a new watch will report and when it ends. It describes the watch as it was stored,
// which may be an earlier one with the same terms. It reports whether the first read has already ended the watch.
func (a *app) confirmWatch(engine *cycle.Engine, request cycle.WatchRequest, id string) (hasEnded bool) {
	holder := engine
	if request.ForParent {
		parent, err := engine.ParentEngine()
		if err != nil {
			a.warn(err)
			return false
		}
		holder = parent
	}
	status, err := holder.Status()
	if err != nil {
		a.warn(err)
		return false
	}

	i := slices.IndexFunc(status.Watches, func(w cycle.WatchStatus) bool { return w.ID == id })
	hasEnded = i < 0

	var summary string
	if hasEnded {
		summary = "There is nothing to wait for on " + describeSubject(request.Subject) + ", so the watch has already ended."
	} else {
		summary = summarizeWatch(request, status.Watches[i], holder.Profile.Settings, holder.Clock.Now())
	}
	if request.ForParent {
		summary += " Its events go to " + holder.Agent.ID + "."
	}
	a.note("%s", summary)
	return hasEnded
}

// summarizeWatch returns a sentence or two on what a watch reports and when it ends.
func summarizeWatch(request cycle.WatchRequest, stored cycle.WatchStatus, config settings.Settings, now time.Time) string {
	switch {
	case stored.Kind == watch.Timer:
		return summarizeTimer(stored, now)
	case stored.Kind == watch.Subscription:
		return summarizeSubscription(request.Subject, config)
	case request.Subject.IsRun():
		return summarizeRunWatch(request.Subject, stored, timeLeft(stored.Expires, now))
	}
	return summarizePullWatch(request, stored, timeLeft(stored.Expires, now))
}

// timeLeft returns the time until a moment, as "in 20m". It undoes the seconds that the command itself has taken.
func timeLeft(until, now time.Time) string {
	left := until.Sub(now)
	if left >= 2*time.Minute-10*time.Second {
		return "in " + ref.Duration(left.Round(time.Minute))
	}
	return "in " + ref.Duration(max(left.Round(time.Second), time.Second))
}

func summarizeTimer(timer cycle.WatchStatus, now time.Time) string {
	due := timer.Due.In(now.Location()).Format("2006-01-02 15:04:05 MST")
	text := fmt.Sprintf("Set a timer that fires once, %s (%s)", timeLeft(timer.Due, now), due)
	if timer.Note != "" {
		text += ", with your note"
	}
	if timer.Wake {
		text += ", and has serve wake the agent"
	}
	return text + "."
}

func summarizeSubscription(pull ref.Ref, config settings.Settings) string {
	reports := "nothing, because every notify_* setting is off"
	if types := config.SubscribedTypes(); len(types) > 0 {
		reports = render.JoinWords(typesInWords(types), "and")
	}

	var end string
	switch {
	case config.EndOnMerge && config.EndOnClose:
		end = "It ends when the pull request is merged or closed."
	case config.EndOnMerge:
		end = "It ends when the pull request is merged."
	case config.EndOnClose:
		end = "It ends if the pull request is closed without merging."
	default:
		end = "It goes on until you end it."
	}
	return fmt.Sprintf("Subscribed to %s, to report %s. %s", describeSubject(pull), reports, end)
}

func summarizePullWatch(request cycle.WatchRequest, stored cycle.WatchStatus, expiry string) string {
	subject := describeSubject(request.Subject)
	reported := watch.Watch{Kind: watch.Plain, On: stored.On, Also: watch.AlsoTypes(request.On)}.Wants(watch.Rules{})
	if stored.Keep {
		return fmt.Sprintf("Watching %s for %s. It ends when the pull request is merged or closed, or %s at the latest.",
			subject, render.JoinWords(typesInWords(reported), "and"), expiry)
	}

	text := fmt.Sprintf("Watching %s for %s. It ends at the first such event",
		subject, render.JoinWords(typesInWords(stored.On), "or"))
	if !slices.Contains(stored.On, event.Merged) || !slices.Contains(stored.On, event.Closed) {
		text += ", when the pull request is merged or closed"
	}
	text += ", or " + expiry + " at the latest."

	meanwhile := slices.DeleteFunc(reported, func(t event.Type) bool { return slices.Contains(stored.On, t) })
	if len(meanwhile) > 0 {
		text += " Until then, it also reports " + render.JoinWords(typesInWords(meanwhile), "and") + "."
	}
	return text
}

func summarizeRunWatch(subject ref.Ref, stored cycle.WatchStatus, expiry string) string {
	// ci.run.completed covers a failure too.
	result := "fails"
	if slices.Contains(stored.On, event.RunCompleted) {
		result = "finishes"
	}

	var reports, end string
	switch isWorkflow := subject.Run.Run == 0; {
	case isWorkflow && stored.Keep:
		reports, end = "every new run that "+result, expiry
	case isWorkflow:
		reports, end = "the first new run that "+result, "then, or "+expiry+" at the latest"
	case stored.Keep && subject.Run.Attempt == 0:
		reports, end = "each time that it or a re-run "+result, expiry
	default:
		reports, end = "when it "+result, "with the run, or "+expiry+" at the latest"
	}
	return fmt.Sprintf("Watching %s, to report %s. It ends %s.", describeSubject(subject), reports, end)
}

// describeSubject names a pull request, a run or a workflow.
func describeSubject(subject ref.Ref) string {
	repo := subject.Repo.Path()
	switch run := subject.Run; {
	case run.Attempt > 0:
		return fmt.Sprintf("attempt %d of run %d in %s", run.Attempt, run.Run, repo)
	case run.Run > 0:
		return fmt.Sprintf("run %d in %s", run.Run, repo)
	case run.Branch != "":
		return fmt.Sprintf("%s on %s in %s", run.Workflow, run.Branch, repo)
	case run.Workflow != "":
		return run.Workflow + " in " + repo
	}
	return fmt.Sprintf("%s#%d", repo, subject.Number)
}

// pullEventWords describes each type of event on a pull request.
var pullEventWords = map[event.Type]string{
	event.CIFailed:         "failed checks",
	event.CIPassed:         "all checks passing",
	event.CICompleted:      "finished checks",
	event.CIFailing:        "a failure while other checks still run",
	event.CIStuck:          "stuck checks",
	event.NewComment:       "new comments",
	event.ChangesRequested: "change requests",
	event.Approved:         "approvals",
	event.Threads:          "new review threads",
	event.Conflict:         "conflicts",
	event.ConflictResolved: "resolved conflicts",
	event.Ready:            "readiness to merge",
	event.Blocked:          "merge blockers",
	event.Pushed:           "pushes",
	event.Merged:           "merging",
	event.Closed:           "closing",
}

// typesInWords describes types of event on a pull request, each once and in the order of event.Types.
func typesInWords(types []event.Type) (words []string) {
	for _, t := range event.Types {
		if slices.Contains(types, t) {
			words = append(words, pullEventWords[t])
		}
	}
	return words
}
