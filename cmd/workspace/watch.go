package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// WatchArgs is a watch, a subscription or a timer as it is typed. The fields are the flags of the same name.
type WatchArgs struct {
	Ref, Source     string
	On              []string
	Keep, Subscribe bool
	Expires, Notify string
	In, At, Note    string
	Wake            bool
}

// Subject returns the agent that would follow a reference, and the complete reference. That may be in another
// repository than the agent's. An empty reference means the current branch's pull request.
func (w *Workspace) Subject(
	ctx context.Context, sel Selector, need Need, text, source string,
) (*cycle.Engine, ref.Ref, error) {
	var subject ref.Ref
	var err error
	if text != "" {
		subject, err = ref.Parse(text)
		if err != nil {
			return nil, subject, err
		}
	}
	if first, _, _ := strings.Cut(subject.Run.Workflow, "/"); source == "" && first == "pipelines" {
		source = Bitbucket
	}

	sel.Fallback = subject.Repo
	if subject.Repo.Host == "" && subject.Repo.Name != "" {
		sel.Fallback.Host, _ = w.SourceHost(source, settings.Repository{}) // a wrong source is reported below
	}
	e, local, err := w.watchEngines(ctx, sel, need)
	if err != nil {
		return nil, subject, err
	}
	if need >= Act {
		if err := w.prepareToWatch(ctx, e); err != nil {
			return nil, subject, err
		}
	}

	defaultRepo := local.Repo()
	if subject.Repo.Host == "" {
		defaultRepo.Host, err = w.SourceHost(source, local.Agent.Repository)
		if err != nil {
			return nil, subject, err
		}
	}
	if text == "" {
		subject.Number, err = local.PullOfBranch(ctx, Checkout(sel.Dir))
	}
	subject = subject.In(defaultRepo)
	subject.Repo = ref.Canonical(subject.Repo)
	return e, subject, err
}

// prepareToWatch records a derived agent, and learns its repository's id so that a rename can be followed.
func (w *Workspace) prepareToWatch(ctx context.Context, e *cycle.Engine) error {
	if err := w.Enroll(ctx, e); err != nil {
		return err
	}
	if e.Agent.Repository.ID == "" {
		_, _ = w.confirmRepository(ctx, e.Agent) // the watch's own read reports any error
	}
	return nil
}

// watchEngines returns the agent that follows a subject, and the one in whose repository a bare number or a
// branch is looked up. They differ when a session works outside its own repository: the watch must still go
// to the session's agent, or nobody would hear of it.
func (w *Workspace) watchEngines(
	ctx context.Context, sel Selector, need Need,
) (watcher, local *cycle.Engine, err error) {
	sel.takesItemNumber = true
	w.refreshRegistry()
	binding, inSession := w.CallingSession(sel)
	if inSession {
		local, err = w.foreignRepoEngine(ctx, sel, binding)
		if err != nil {
			return nil, nil, err
		}
	}

	if local == nil {
		watcher, err = w.Select(ctx, sel, need)
		return watcher, watcher, err
	}
	watcher, err = w.Select(ctx, sel.forBinding(binding), need)
	return watcher, local, err
}

// foreignRepoEngine returns an engine that reaches the repository that a session's command means, or nil if
// that is the session's own. It is also nil if --repo names a repository that has a named agent, which then
// takes the watch.
func (w *Workspace) foreignRepoEngine(
	ctx context.Context, sel Selector, binding harness.Binding,
) (*cycle.Engine, error) {
	place, err := w.Locate(ctx, sel)
	if err != nil || filepath.Dir(binding.AgentDir) == place.Dir {
		return nil, err
	}

	hasNamedAgent := len(namedAgents(w.lastRegistry().Of(place.Repository))) > 0
	asksForNamedAgent := sel.NamesAgent() && !binding.Derived
	if sel.namesRepo() && (hasNamedAgent || asksForNamedAgent) {
		return nil, nil
	}

	agent, err := w.accessAgent(sel, place)
	if err != nil {
		return nil, err
	}
	return w.bareEngine(agent), nil
}

// Wish checks the arguments of a watch, a subscription or a timer, and returns the agent that it is for and
// the request to pass to that agent's Watch.
func (w *Workspace) Wish(ctx context.Context, sel Selector, args WatchArgs) (*cycle.Engine, cycle.WatchRequest, error) {
	request := cycle.WatchRequest{
		On:        args.On,
		Keep:      args.Keep,
		Subscribe: args.Subscribe,
		Note:      args.Note,
		Wake:      args.Wake,
		Origin:    sel.origin(),
	}
	switch strings.ToLower(args.Notify) {
	case "parent":
		request.ForParent = true
	case "", "self":
	default:
		return nil, request, errors.New("--notify takes one value, parent; leave it out to get the events yourself")
	}

	args = args.timerFromRef()
	if args.isTimer() {
		return w.timerRequest(ctx, sel, args, request)
	}

	if args.Ref == "" && !args.Subscribe {
		return nil, request, errors.New("nothing to watch; name a pull request or a run, or set a timer with --in 20m")
	}
	if args.Wake || args.Note != "" {
		return nil, request, errors.New("--note and --wake belong to a timer; add --in or --at, or leave them out")
	}
	expires, err := args.expiry()
	if err != nil {
		return nil, request, err
	}
	request.Expires = expires

	e, subject, err := w.Subject(ctx, sel, Act, args.Ref, args.Source)
	request.Subject = subject
	return e, request, err
}

// expiry returns the value of --expires, or zero if it is not given.
func (args WatchArgs) expiry() (time.Duration, error) {
	if args.Expires == "" {
		return 0, nil
	}
	expires, err := ref.ParseDuration(args.Expires)
	if err == nil && expires == 0 {
		return 0, errors.New("a watch cannot expire at once; give --expires a duration such as 3d")
	}
	return expires, err
}
