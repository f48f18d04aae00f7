package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// Wish asks for a watch. With a Due time it is a timer; otherwise Subject must
// name its host.
type Wish struct {
	Subject   ref.Ref
	Subscribe bool
	On        []string
	Keep      bool
	Expires   time.Duration // zero is the default
	ForParent bool

	Due  time.Time
	Note string
	Wake bool
}

// Watched is the answer to a Wish.
type Watched struct {
	ID    string   `json:"id"`
	Notes []string `json:"notes,omitempty"` // what the agent should know about it
}

func (e *Engine) plan(wish Wish) (w watch.Watch, err error) {
	now := e.Clock.Now().UTC()
	w = watch.Watch{Kind: watch.Plain, Repo: wish.Subject.Repo, Number: wish.Subject.Number, Run: wish.Subject.Run, Keep: wish.Keep}
	switch {
	case !wish.Due.IsZero():
		w, err = watch.NewTimer(wish.Due, now, event.Clip(wish.Note, maxNote), wish.Wake)
	case wish.Subscribe && wish.Subject.IsRun():
		err = errors.New("only a pull request can be subscribed to; follow a run with `gh monitor watch --keep`")
	case wish.Subscribe:
		w.Kind, w.Keep = watch.Subscription, true
	case wish.Expires > watch.MaxLife:
		err = fmt.Errorf("a watch lives %s at most; use a shorter --expires, or subscribe to the pull request", ref.Duration(watch.MaxLife))
	default:
		w.Expires = now.Add(cmp.Or(wish.Expires, watch.DefaultLife))
		w.On, err = watch.Types(wish.On, wish.Subject.IsRun())
	}
	if w.Repo.Name == "" || e.Agent.Repository.Named(w.Repo) {
		w.Repo = e.Repo()
	}
	w.ID, w.Created = "w"+newKey()[:7], now
	return w, err
}

// Watch makes a watch, a subscription or a timer. Its subject is read at once:
// one that cannot be is refused, and what already holds waits for the next delivery.
func (e *Engine) Watch(ctx context.Context, wish Wish) (made Watched, err error) {
	w, err := e.plan(wish)
	if err != nil {
		return made, err
	}
	owner := e
	if wish.ForParent {
		if owner, err = e.parent(); err != nil {
			return made, err
		}
		w.For = e.Agent.ID
	}
	// Limits span agents, so watches are made one at a time on a machine.
	unlock, err := disk.Lock(ctx, filepath.Join(e.StateDir, ".watches.lock"))
	if err != nil {
		return made, err
	}
	defer unlock()
	err = owner.update(ctx, func(s *session) error {
		if err := s.active(); err != nil {
			return err
		}
		s.followRename()
		if twin, ok := s.twin(w); ok {
			twin.Expires = later(twin.Expires, w.Expires)
			s.watches.put(twin.ID, twin)
			made = Watched{twin.ID, []string{"that " + string(w.Kind) + " exists already"}}
			return nil
		}
		if err := s.checkLimits(w, e); err != nil {
			return err
		}
		made.ID = w.ID
		made.Notes, err = s.start(ctx, w)
		return err
	})
	return made, err
}

func (e *Engine) parent() (*Engine, error) {
	if e.Agent.Parent == "" {
		return nil, fmt.Errorf("%s has no parent; give it one with `%s`", e.Agent.ID, e.command("init", "--parent", "ID"))
	}
	for _, peer := range e.peers() {
		if peer.Agent.ID == e.Agent.Parent && peer.Agent.Repository.Dir == e.Agent.Repository.Dir {
			return peer, nil
		}
	}
	return nil, fmt.Errorf("the parent %s is not set up for %s on this machine; run `gh monitor init --as %s`", e.Agent.Parent, e.Repo().Path(), e.Agent.Parent)
}

func (s *state) twin(w watch.Watch) (watch.Watch, bool) {
	for _, old := range s.watches.all() {
		same := old.Kind == w.Kind && pullKey(old.Subject()) == pullKey(w.Subject()) && old.Run == w.Run
		if same && w.Kind != watch.Timer && slices.Equal(old.On, w.On) && old.Keep == w.Keep && old.For == w.For {
			return old, true
		}
	}
	return w, false
}

// start gives a new watch its first read.
func (s *session) start(ctx context.Context, w watch.Watch) (notes []string, err error) {
	if w.Kind == watch.Timer {
		s.watches.put(w.ID, w)
		return nil, nil
	}
	client, err := s.client(w.Repo)
	if err != nil {
		return nil, err
	}
	sl := slot{Last: s.now()}
	var already []event.Type
	if w.Subject().IsRun() {
		sl.Pace, already, notes, err = s.startRun(ctx, client, w)
	} else {
		sl.Pace, already, notes, err = s.startPull(ctx, client, w)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot watch %s: %w", w.Subject(), err)
	}
	if len(already) > 0 {
		notes = append(notes, fmt.Sprintf("told before, and not repeated: %s; see `%s`", event.Join(already, ", "), s.command("log")))
	}
	sched := s.loadSchedule()
	sl.Ended = s.now()
	sched.Slots[s.sourceKey(w)] = sl
	s.saveSchedule(sched)
	return notes, nil
}

func (s *session) startPull(ctx context.Context, client *forge.Client, w watch.Watch) (pace watch.Pace, already []event.Type, notes []string, err error) {
	rules, err := s.rules(ctx, client)
	if err != nil {
		return 0, nil, nil, err
	}
	watches := slices.Concat(s.pullWatches()[pullKey(w.Subject())], []watch.Watch{w})
	result := client.Pulls.Snapshots(ctx, []forge.PullQuery{s.pullQuery(watches)})[0]
	switch pull := result.Pull; {
	case result.Err != nil:
		return 0, nil, nil, result.Err
	case pull.ChecksUnavailable != "" && w.NeedsChecks():
		others := slices.DeleteFunc(event.Match("pr.*"), func(t event.Type) bool { return watch.Watch{Kind: watch.Plain, On: []event.Type{t}}.NeedsChecks() })
		return 0, nil, nil, fmt.Errorf("checks unavailable: %s; without them the choices are %s", pull.ChecksUnavailable, event.Join(others, ", "))
	case pull.State != forge.PullOpen:
		notes = append(notes, fmt.Sprintf("#%d is %s already", pull.Number, pull.State))
	}
	pace, already = s.judgePull(ctx, client, watches, result.Pull, rules)
	return pace, already, notes, nil
}

func (s *session) startRun(ctx context.Context, client *forge.Client, w watch.Watch) (pace watch.Pace, already []event.Type, notes []string, err error) {
	info, err := client.Account.Resolve(ctx, w.Repo)
	if err != nil {
		return 0, nil, nil, err
	}
	w.Runs.RepoID = info.ID
	read, err := fetchRuns(ctx, client, w)
	if err != nil {
		return 0, nil, nil, err
	}
	if w.Run.Run == 0 {
		for _, r := range w.InProgress(read.Rows) {
			run := ref.Ref{Repo: w.Repo, Run: forge.RunTarget{Run: r.Ref}}
			notes = append(notes, fmt.Sprintf("run %d is in progress and will not count; to follow it, watch %s", r.Number, run))
		}
	}
	pace, already = s.judgeRuns(ctx, client, w, read)
	return pace, already, notes, nil
}

// Unwatch ends the watch with the given id or, if id is empty, every watch,
// subscription and link on the subject. It lists what it ended.
func (e *Engine) Unwatch(ctx context.Context, id string, subject ref.Ref) (ended []string, err error) {
	if e.Agent.Repository.Named(subject.Repo) {
		subject.Repo = e.Repo()
	}
	err = e.update(ctx, func(s *session) error {
		s.followRename()
		named := func(other ref.Ref) bool { return id == "" && pullKey(other) == pullKey(subject) }
		for _, w := range s.watches.all() {
			if strings.EqualFold(w.ID, id) || w.Kind != watch.Timer && named(w.Subject()) {
				ended = append(ended, w.ID)
				s.watches.drop(w.ID)
				if w.Kind == watch.Feedback {
					s.release(w.Subject())
				}
			}
		}
		if l, ok := s.links.get(pullKey(subject)); ok && named(l.Subject()) {
			if s.release(subject); len(ended) == 0 || l.Role != watch.Reviewing {
				ended = append(ended, "the link to "+l.Subject().String())
			}
		}
		if len(ended) == 0 {
			return fmt.Errorf("%s has no watch %s; `%s` lists its watches", s.Agent.ID, cmp.Or(id, "on "+subject.String()), s.command("status"))
		}
		return nil
	})
	return ended, err
}

// PullOfBranch finds the open pull request of the branch that a checkout is on.
func (e *Engine) PullOfBranch(ctx context.Context, checkout string) (int, error) {
	owner, branch := e.Branch(ctx, checkout)
	if branch == "" {
		return 0, errors.New("there is no current branch to find a pull request for; name the item, such as 12")
	}
	client, err := e.client(e.Repo())
	if err != nil {
		return 0, err
	}
	number, err := client.Pulls.PullForBranch(ctx, e.Repo(), owner, branch)
	if forge.Is(err, forge.NotFound) {
		return 0, fmt.Errorf("%s has no open pull request from the branch %q; name the item, such as 12", e.Repo().Path(), branch)
	}
	return number, err
}
