package watch

import (
	"fmt"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

var (
	pullTypes = event.Match("pr.*")
	runTypes  = event.Match("ci.*")

	// defaultTypes are what a watch on a pull request waits for if --on is not given.
	defaultTypes = []event.Type{
		event.CIFailed, event.CIPassed, event.Conflict, event.Ready,
		event.ChangesRequested, event.Threads, event.Merged, event.Closed,
	}
	// subscriptionTypes are the types that a setting switches on or off for subscriptions.
	subscriptionTypes = []event.Type{
		event.CIFailed, event.CIPassed, event.CIFailing, event.CIStuck,
		event.NewComment, event.ChangesRequested, event.Approved,
		event.Conflict, event.ConflictResolved, event.Blocked, event.Pushed, event.Merged, event.Closed,
	}
	// optInTypes end a watch only if --on names them, so that a script that waits
	// on pr.* or on the default need not know them.
	optInTypes = []event.Type{event.Blocked, event.Pushed}
	// feedbackTypes are what automatic feedback reports.
	feedbackTypes = []event.Type{event.CIFailed, event.ChangesRequested, event.Threads, event.Conflict}
	// ciTypes are the results of a pull request's checks.
	ciTypes = []event.Type{event.CIFailed, event.CIPassed, event.CICompleted, event.CIFailing}
)

// Types parses the patterns given to --on, for a run or for a pull request, and returns the types that
// end the watch. AlsoTypes returns those that are reported without ending it.
func Types(patterns []string, run bool) ([]event.Type, error) {
	valid, defaults, subject := pullTypes, defaultTypes, "a pull request"
	if run {
		valid, defaults, subject = runTypes, runTypes, "a run"
	}
	if len(patterns) == 0 {
		return sortedSet(defaults), nil
	}

	var types []event.Type
	for _, pattern := range patterns {
		matched := filter(event.Match(pattern), func(t event.Type) bool { return slices.Contains(valid, t) })
		if len(matched) == 0 {
			return nil, unknownTypeError(pattern, subject, valid)
		}

		ending := filter(matched, func(t event.Type) bool { return !slices.Contains(optInTypes, t) })
		if len(ending) == 0 {
			ending = matched // the pattern names an opt-in type
		}
		types = append(types, ending...)
	}
	return sortedSet(types), nil
}

func unknownTypeError(pattern, subject string, valid []event.Type) error {
	var names []string
	for _, t := range valid {
		names = append(names, string(t))
	}
	return fmt.Errorf("%q is not an event of %s%s; choose from %s",
		pattern, subject, ref.Suggest(pattern, names), event.Join(valid, ", "))
}

// AlsoTypes returns the types that the patterns match, but that need not end the watch.
func AlsoTypes(patterns []string) []event.Type {
	return filter(optInTypes, func(t event.Type) bool {
		matchesType := func(pattern string) bool { return slices.Contains(event.Match(pattern), t) }
		return slices.ContainsFunc(patterns, matchesType)
	})
}

// Wants returns the types that the watch reports under these rules.
func (w Watch) Wants(rules Rules) []event.Type {
	switch w.Kind {
	case Subscription:
		return rules.Subscribed
	case Feedback:
		return feedbackTypes
	}

	waitsForDefaults := slices.Equal(w.On, sortedSet(defaultTypes))
	if waitsForDefaults {
		return slices.Concat(w.On, w.Also, []event.Type{event.Blocked})
	}
	return slices.Concat(w.On, w.Also)
}
