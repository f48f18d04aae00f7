package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

// WatchArgs is a watch as a person or a model asks for it.
type WatchArgs struct {
	Ref, Source     string
	On              []string
	Keep, Subscribe bool
	Expires, Notify string
	In, At, Note    string
	Wake            bool
}

// Subject finds the agent, and completes a reference that may be in another
// repository than the agent's. An empty one is the current branch's pull request.
func (w *Workspace) Subject(ctx context.Context, sel Selector, need Need, text, source string) (*cycle.Engine, ref.Ref, error) {
	var subject ref.Ref
	var err error
	if text != "" {
		if subject, err = ref.Parse(text); err != nil {
			return nil, subject, err
		}
	}
	if first, _, _ := strings.Cut(subject.Run.Workflow, "/"); source == "" && first == "pipelines" {
		source = Bitbucket
	}
	if sel.Fallback = subject.Repo; subject.Repo.Host == "" && subject.Repo.Name != "" {
		if sel.Fallback.Host, err = w.SourceHost(source, settings.Repository{}); err != nil {
			sel.Fallback.Host = ""
		}
	}
	e, local, err := w.watchEngines(ctx, sel, need)
	if err == nil && need >= Act {
		err = w.Enroll(ctx, e)
	}
	if err != nil {
		return nil, subject, err
	}
	if need >= Act && e.Agent.Repository.ID == "" {
		_, _ = w.confirmRepository(ctx, e.Agent) // so that a rename can be followed; the watch's own read reports any trouble
	}
	home := local.Repo()
	if subject.Repo.Host == "" {
		if home.Host, err = w.SourceHost(source, local.Agent.Repository); err != nil {
			return nil, subject, err
		}
	}
	if text == "" {
		subject.Number, err = local.PullOfBranch(ctx, Checkout(sel.Dir))
	}
	subject = subject.In(home)
	subject.Repo = ref.Canonical(subject.Repo)
	return e, subject, err
}

// watchEngines returns the agent that follows a subject, and the one in whose repository a bare number or a
// branch is looked up. They differ when a session works in another repository, where nobody would hear of it.
func (w *Workspace) watchEngines(ctx context.Context, sel Selector, need Need) (e, local *cycle.Engine, err error) {
	sel.takesItemNumber = true
	w.Registry()
	binding, inSession := w.CallingSession(sel)
	if inSession {
		if local, err = w.foreignRepoEngine(ctx, sel, binding); err != nil {
			return nil, nil, err
		}
	}
	if local == nil {
		e, err = w.Select(ctx, sel, need)
		return e, e, err
	}

	e, err = w.Select(ctx, sel.forBinding(binding), need)
	return e, local, err
}

// foreignRepoEngine returns a way into the repository that a session's command means, if that is not the
// session's own. A repository that is given outright, and has an agent that somebody named, is left to that agent.
func (w *Workspace) foreignRepoEngine(ctx context.Context, sel Selector, binding harness.Binding) (*cycle.Engine, error) {
	place, err := w.Locate(ctx, sel)
	if err != nil || filepath.Dir(binding.AgentDir) == place.Dir {
		return nil, err
	}
	given := sel.Repo != "" || os.Getenv("GH_REPO") != ""
	hasNamed := len(namedAgents(w.lastRegistry().Of(place.Repository))) > 0
	if given && (hasNamed || sel.NamesAgent() && !binding.Derived) {
		return nil, nil
	}

	agent, err := w.accessAgent(sel, place)
	if err != nil {
		return nil, err
	}
	return w.bareEngine(agent), nil
}

// Wish finds the agent and reads what it is asked to watch.
func (w *Workspace) Wish(ctx context.Context, sel Selector, args WatchArgs) (*cycle.Engine, cycle.WatchRequest, error) {
	request := cycle.WatchRequest{On: args.On, Keep: args.Keep, Subscribe: args.Subscribe, Note: args.Note, Wake: args.Wake}
	request.Origin = sel.origin()
	switch strings.ToLower(args.Notify) {
	case "parent":
		request.ForParent = true
	case "", "self":
	default:
		return nil, request, errors.New("--notify takes one value, parent; leave it out to be told yourself")
	}
	if args = args.timerFromRef(); args.In != "" || args.At != "" {
		return w.timerRequest(ctx, sel, args, request)
	}
	var err error
	switch {
	case args.Ref == "" && !args.Subscribe:
		err = errors.New("nothing to watch; name a pull request or a run, or set a timer with --in 20m")
	case args.Wake || args.Note != "":
		err = errors.New("--note and --wake belong to a timer; add --in or --at, or leave them out")
	case args.Expires != "":
		if request.Expires, err = ref.ParseDuration(args.Expires); err == nil && request.Expires == 0 {
			err = errors.New("a watch cannot expire at once; give --expires a duration such as 3d")
		}
	}
	if err != nil {
		return nil, request, err
	}
	e, subject, err := w.Subject(ctx, sel, Act, args.Ref, args.Source)
	request.Subject = subject
	return e, request, err
}

// timerFromRef reads a reference such as "in 20m", or a time, as the flag it stands for.
func (args WatchArgs) timerFromRef() WatchArgs {
	text := strings.TrimSpace(args.Ref)
	word, rest, _ := strings.Cut(text, " ")
	_, notDuration := ref.ParseDuration(text)
	_, notRef := ref.Parse(text)
	switch word = strings.ToLower(word); {
	case args.In != "" || args.At != "" || notRef == nil || text == "":
	case word == "in":
		args.Ref, args.In = "", rest
	case word == "at":
		args.Ref, args.At = "", rest
	case notDuration == nil && text != "0":
		args.Ref, args.In = "", text
	case strings.EqualFold(args.Source, watch.TimerSource), len(text) > 10 && text[4] == '-' && text[7] == '-':
		args.Ref, args.At = "", text
	}
	return args
}

func (w *Workspace) timerRequest(ctx context.Context, sel Selector, args WatchArgs, request cycle.WatchRequest) (*cycle.Engine, cycle.WatchRequest, error) {
	now := w.Machine.Clock.Now()
	var err error
	switch {
	case args.In != "" && args.At != "":
		err = errors.New("a timer has one due time; use either --in or --at")
	case args.Ref != "" || len(args.On) > 0 || args.Keep || args.Expires != "":
		err = errors.New("a timer takes no reference, --on, --keep or --expires; make the watch and the timer separately")
	case args.In != "":
		wait, failed := ref.ParseDuration(args.In)
		request.Due, err = now.Add(wait), failed
	default:
		request.Due, err = ref.ParseTime(args.At, now)
	}
	if err != nil {
		return nil, request, err
	}
	e, err := w.Select(ctx, sel, Keep)
	if err == nil && args.Wake {
		err = w.checkWakeable(e, request.ForParent)
	}
	return e, request, err
}

// Home finds the agent for a command that acts in the repository of its
// reference, which may be an event id instead.
func (w *Workspace) Home(ctx context.Context, sel Selector, need Need, text string) (*cycle.Engine, error) {
	r, err := ref.Parse(text)
	isID := err != nil && text != ""
	if isID || r.Comment != "" {
		// The commands that hooks hand over name no agent, and must work in any directory.
		e, own := w.sessionWithEvent(ctx, sel, text)
		if e != nil && (isID || e.Agent.Repository.Named(r.Repo) || need < Speak) {
			return w.Select(ctx, own, need)
		}
	}
	if isID {
		return w.Select(ctx, sel, need)
	}

	// A comment that a watch brought from another repository is the watcher's to answer.
	if r.Comment != "" && need < Speak {
		if e, err := w.Select(ctx, sel, Look); err == nil && !e.Agent.Repository.Named(r.Repo) && hasEvent(e, text) {
			return e, nil
		}
	}
	sel.Named, sel.takesItemNumber = r.Repo, true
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

// Item finds the agent and the item that a message goes to. An empty reference
// is the current branch's pull request.
func (w *Workspace) Item(ctx context.Context, sel Selector, text string) (*cycle.Engine, int, error) {
	var item ref.Ref
	var err error
	if text != "" {
		if item, err = ref.ParseItem(text); err != nil {
			return nil, 0, err
		}
	}
	e, err := w.Home(ctx, sel, Speak, text)
	if err == nil && text == "" {
		item.Number, err = e.PullOfBranch(ctx, Checkout(sel.Dir))
	}
	return e, item.Number, err
}

// Unwatch ends what an id or a reference names, and lists it.
func (w *Workspace) Unwatch(ctx context.Context, sel Selector, text, source string) ([]string, error) {
	if id := strings.TrimSpace(text); id != "" && !strings.ContainsAny(id, "#/:.") && strings.HasPrefix(strings.ToLower(id), "w") {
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
	e, subject, err := w.Subject(ctx, sel, Look, text, source)
	if err != nil {
		return nil, err
	}
	// There may be nothing to end yet, if following it has failed so far.
	if err := rememberUnwatched(ctx, e, subject); err != nil {
		return nil, err
	}
	ended, err := e.Unwatch(ctx, "", subject)
	if err != nil && !sel.NamesAgent() {
		err = w.withDerivedFollower(err, e, subject)
	}
	return ended, err
}

// withDerivedFollower adds to an error which derived agent is subscribed to a pull request, if one
// other than e is. Outside its worktree a command never means that agent by itself.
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
