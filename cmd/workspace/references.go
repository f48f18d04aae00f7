package workspace

import (
	"context"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// Home returns the agent for a command that acts on an event or an item. text is an event's id, or a
// reference whose repository the command then acts in.
func (w *Workspace) Home(ctx context.Context, sel Selector, need Need, text string) (*cycle.Engine, error) {
	target, parseErr := ref.Parse(text)
	isEventID := parseErr != nil && text != ""
	isComment := target.Comment != ""

	// The commands that hooks suggest name no agent, and must work in any directory.
	if isEventID || isComment {
		e, sessionSelector := w.sessionWithEvent(ctx, sel, text)
		if e != nil && (isEventID || e.Agent.Repository.Named(target.Repo) || need < Speak) {
			return w.Select(ctx, sessionSelector, need)
		}
	}
	if isEventID {
		return w.Select(ctx, sel, need)
	}

	// A comment that a watch brought from another repository is for the watching agent to answer.
	if isComment && need < Speak {
		e, err := w.Select(ctx, sel, Look)
		if err == nil && !e.Agent.Repository.Named(target.Repo) && hasEvent(e, text) {
			return e, nil
		}
	}

	sel.Named = target.Repo
	sel.takesItemNumber = true
	return w.Select(ctx, sel, need)
}

// sessionWithEvent returns the calling session's agent, and a selector for it, if the command
// runs outside the session's checkout and names one of that agent's events.
func (w *Workspace) sessionWithEvent(ctx context.Context, sel Selector, name string) (*cycle.Engine, Selector) {
	checkout := Checkout(sel.Dir)
	binding, ok := harness.CallingSession(w.Machine, sel.Session, checkout)
	if !ok || !sel.allows(binding) || sel.Repo != "" || binding.Checkout == checkout {
		return nil, sel
	}

	own := sel.forBinding(binding)
	e, err := w.Select(ctx, own, Look)
	if err != nil || !hasEvent(e, name) {
		return nil, sel
	}
	own.Login = sel.Login
	return e, own
}

func hasEvent(e *cycle.Engine, name string) bool {
	found, _ := e.Log(func(ev event.Event) bool { return Names(name, ev) })
	return len(found) > 0
}

// Names reports whether text is the event's id, or the URL of its comment.
func Names(text string, ev event.Event) bool {
	named, err := ref.Parse(text)
	if err != nil || named.Comment == "" {
		return strings.EqualFold(strings.TrimSpace(text), ev.ID)
	}
	own, _ := ref.Parse(ev.URL)
	return own.Comment == named.Comment && ref.SameHost(own.Repo.Host, named.Repo.Host)
}

// Item returns the agent that sends a message, and the number of the pull request or issue that it goes to.
// An empty reference means the current branch's pull request.
func (w *Workspace) Item(ctx context.Context, sel Selector, text string) (*cycle.Engine, int, error) {
	item, err := parseOptionalItem(text)
	if err != nil {
		return nil, 0, err
	}

	e, err := w.Home(ctx, sel, Speak, text)
	if err == nil && text == "" {
		item.Number, err = e.PullOfBranch(ctx, Checkout(sel.Dir))
	}
	return e, item.Number, err
}

// parseOptionalItem parses a reference to a pull request or an issue. An empty text gives the zero Ref.
func parseOptionalItem(text string) (ref.Ref, error) {
	if text == "" {
		return ref.Ref{}, nil
	}
	return ref.ParseItem(text)
}
