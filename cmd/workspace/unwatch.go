package workspace

import (
	"context"
	"fmt"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// Unwatch ends the watches that a watch's id or a reference names, and lists them.
func (w *Workspace) Unwatch(ctx context.Context, sel Selector, text, source string) ([]string, error) {
	if id := strings.TrimSpace(text); isWatchID(id) {
		return w.unwatchByID(ctx, sel, id)
	}

	e, subject, err := w.Subject(ctx, sel, Look, text, source)
	if err != nil {
		return nil, err
	}
	// This comes first because there may be no watch to end yet, if following it has failed so far.
	if err := rememberUnwatched(ctx, e, subject); err != nil {
		return nil, err
	}

	ended, err := e.Unwatch(ctx, "", subject)
	if err != nil && !sel.NamesAgent() {
		err = w.withDerivedFollower(err, e, subject)
	}
	return ended, err
}

// isWatchID reports whether a text has the form of a watch's id, rather than that of a reference.
func isWatchID(text string) bool {
	return strings.HasPrefix(strings.ToLower(text), "w") && !strings.ContainsAny(text, "#/:.")
}

func (w *Workspace) unwatchByID(ctx context.Context, sel Selector, id string) ([]string, error) {
	e, err := w.Select(ctx, sel, Look)
	if err != nil {
		return nil, err
	}

	subject := subjectOf(e, id)
	ended, err := e.Unwatch(ctx, id, ref.Ref{})
	if err != nil {
		return nil, err
	}
	return ended, rememberUnwatched(ctx, e, subject)
}

// withDerivedFollower adds advice to an error if a derived agent other than e is subscribed to the pull
// request. Outside its worktree, a command means that agent only if it names it.
func (w *Workspace) withDerivedFollower(err error, e *cycle.Engine, pull ref.Ref) error {
	engines, _ := w.Engines()
	for _, other := range engines {
		if other.Agent.Derived() && other.Dir() != e.Dir() && other.Follows(pull) {
			return fmt.Errorf("%w. %s, the agent of %s, is subscribed to it; `%s` ends that", err,
				other.Agent.ID, other.Agent.Worktree, other.Command(other.Agent, "unsubscribe", pull.String()))
		}
	}
	return err
}

// subjectOf returns the pull request of an agent's subscription, or the zero Ref for any other id.
func subjectOf(e *cycle.Engine, id string) (pull ref.Ref) {
	status, _ := e.Status() // ending the watch reports a log that cannot be read
	for _, w := range status.Watches {
		if w.Kind == watch.Subscription && strings.EqualFold(w.ID, id) {
			pull, _ = ref.Parse(w.Subject)
		}
	}
	return pull
}
