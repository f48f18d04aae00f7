package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// WatchRequest asks for a watch. With a Due time it is a timer; otherwise Subject
// must name its host.
type WatchRequest struct {
	Subject   ref.Ref
	Subscribe bool
	On        []string
	Keep      bool
	Expires   time.Duration // zero is the default
	ForParent bool
	// Since, if not zero, is the local time from which the agent should have been following the pull request.
	// Comments and approvals since then are reported, in addition to the current state.
	Since time.Time
	// Origin is the checkout in which the watch is made. Adopt selects watches by it.
	Origin string

	Due  time.Time
	Note string
	Wake bool
}

// Watched is the result of a WatchRequest.
type Watched struct {
	ID    string   `json:"id"`
	Notes []string `json:"notes,omitempty"` // what the agent should know about it
}

// Watch creates a watch, a subscription or a timer. It reads the subject at once, and fails if that cannot be
// read. Conditions that are already true are reported with the next delivery. A timer needs no request.
func (e *Engine) Watch(ctx context.Context, request WatchRequest) (result Watched, err error) {
	w, err := e.newWatch(request)
	if err != nil {
		return result, err
	}

	requester, err := e.open()
	if err != nil {
		return result, err
	}

	holder := requester
	if request.ForParent {
		w.For = e.Agent.ID
		parent, err := e.ParentEngine()
		if err != nil {
			return result, err
		}
		holder, err = parent.open()
		if err != nil {
			return result, err
		}
	}

	result.ID, result.Notes, err = watching.Start(ctx, holder, requester, w)
	return result, err
}

// newWatch checks a request and makes the watch that it asks for.
func (e *Engine) newWatch(request WatchRequest) (w watch.Watch, err error) {
	now, subject := e.Clock.Now().UTC(), request.Subject
	w = watch.Watch{Kind: watch.Plain, Repo: subject.Repo, Number: subject.Number, Run: subject.Run, Keep: request.Keep}
	switch {
	case !request.Due.IsZero():
		w, err = watch.NewTimer(request.Due, now, event.Clip(request.Note, agent.MaxNote), request.Wake)
	case request.Subscribe && subject.IsRun():
		err = errors.New("only a pull request can be subscribed to; follow a run with `gh monitor watch --keep`")
	case request.Subscribe:
		w.Kind, w.Keep = watch.Subscription, true
	case request.Expires > watch.MaxLife:
		err = fmt.Errorf("a watch lives %s at most; use a shorter --expires, or subscribe to the pull request",
			ref.Duration(watch.MaxLife))
	default:
		w.Expires = now.Add(cmp.Or(request.Expires, watch.DefaultLife))
		w.On, err = watch.Types(request.On, subject.IsRun())
		if !subject.IsRun() {
			w.Also = watch.AlsoTypes(request.On)
		}
	}

	if w.Repo.Name == "" || e.Agent.Repository.Named(w.Repo) {
		w.Repo = e.Repo()
	}
	if w.Number > 0 && !request.Since.IsZero() {
		w.Since, w.Late = request.Since, true
	}

	w.ID = watching.NewID()
	w.Created = now
	w.Origin = request.Origin
	return w, err
}

// ParentEngine returns the engine of the agent's parent, which holds the watches made with ForParent.
func (e *Engine) ParentEngine() (*Engine, error) {
	parent := e.Agent.Parent
	if parent == "" {
		return nil, fmt.Errorf("%s has no parent; give it one with `%s`",
			e.Agent.ID, e.command("init", "--parent", "ID"))
	}
	for _, other := range e.Engines() {
		if other.Agent.ID == parent && other.Agent.Repository.Dir == e.Agent.Repository.Dir {
			return other, nil
		}
	}
	return nil, fmt.Errorf("the parent %s is not set up for %s on this machine; run `gh monitor init --as %s`",
		parent, e.Repo().Path(), parent)
}

// Unwatch ends the watch with the given id or, if id is empty, every watch, subscription and link on the
// subject. It returns what it ended, and makes no request.
func (e *Engine) Unwatch(ctx context.Context, id string, subject ref.Ref) (ended []string, err error) {
	a, err := e.open()
	if err != nil {
		return nil, err
	}
	return watching.Unwatch(ctx, a, id, subject)
}

// Link records the agent's role on a pull request, which decides who gets its automatic feedback.
func (e *Engine) Link(ctx context.Context, subject ref.Ref, role watch.Role) error {
	a, err := e.open()
	if err != nil {
		return err
	}
	return watching.Link(ctx, a, subject, role)
}

// PullOfBranch finds the open pull request of the branch that a checkout is on.
func (e *Engine) PullOfBranch(ctx context.Context, checkout string) (int, error) {
	owner, branch := e.Branch(ctx, checkout)
	if branch == "" {
		return 0, errors.New("there is no current branch to find a pull request for; name the item, such as 12")
	}
	client, err := e.Client(e.Agent, e.Repo().Host)
	if err != nil {
		return 0, err
	}
	number, err := watching.PullForBranch(ctx, client, e.Agent.Repository, owner, branch)
	if _, numbered := ref.ParseHead(branch); !numbered && forge.Is(err, forge.NotFound) {
		return 0, fmt.Errorf("%s has no open pull request from the branch %q; name the item, such as 12",
			e.Repo().Path(), branch)
	}
	return number, err
}
