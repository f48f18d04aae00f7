package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/settings"
)

const (
	// retiredFile marks a derived agent whose worktree was found gone, so that its log need not be read again.
	retiredFile = "retired"
	// retiredRetention is how long such an agent's files are kept. Every hook reads the list of agents.
	retiredRetention = 30 * 24 * time.Hour
	// retireTimeout is how long retiring an agent waits for a poll that is under way.
	retireTimeout = time.Second
	// finalPollTimeout is how long the last poll before an agent is retired may take.
	finalPollTimeout = 2500 * time.Millisecond
)

func isMissing(dir string) bool {
	_, err := os.Stat(dir)
	return errors.Is(err, fs.ErrNotExist)
}

// RetireAbandoned archives each derived agent whose worktree is gone, which hands its work to the user. It
// first polls that work one last time. Whatever it cannot do now is left for the next call.
func (w *Workspace) RetireAbandoned(ctx context.Context) (err error) {
	for _, agent := range w.lastRegistry().Agents {
		if agent.Derived() {
			err = errors.Join(err, w.retireIfGone(ctx, agent))
		}
	}

	for _, binding := range harness.Bindings(w.Machine) {
		if !binding.Derived || !isMissing(binding.Checkout) {
			continue
		}
		err = errors.Join(err, harness.Unbind(ctx, w.Machine, binding))
		if _, recorded := w.agentAt(binding.AgentDir); !recorded {
			err = errors.Join(err, harness.RemoveUnused(filepath.Join(w.Machine.StateDir, binding.AgentDir)))
		}
	}
	return err
}

// retireIfGone retires a derived agent whose worktree is gone, and deletes it after retiredRetention.
func (w *Workspace) retireIfGone(ctx context.Context, agent settings.Agent) error {
	retiredAt := disk.LoadJSON[time.Time](w.retiredPath(agent))
	isRetired := !retiredAt.IsZero()
	gone := isMissing(agent.Worktree)
	now := w.Machine.Clock.Now()

	switch {
	case !gone && isRetired:
		return w.unmarkRetired(agent)
	case !gone, isRetired && now.Sub(retiredAt) < retiredRetention:
		return nil
	}

	e, err := w.Engine(agent)
	if err != nil {
		return err
	}
	if isRetired {
		return w.deleteRetired(ctx, e)
	}

	finalPoll(ctx, e)
	ctx, cancel := context.WithTimeout(ctx, retireTimeout)
	defer cancel()
	err = e.Retire(ctx, "its worktree is gone")
	if errors.Is(err, context.DeadlineExceeded) {
		return nil // a poll is under way, and the next call tries again
	}
	if err != nil {
		return err
	}
	return disk.SaveJSON(w.retiredPath(agent), now, disk.Volatile)
}

// finalPoll brings an agent's pull requests up to date. A worktree is usually removed because its
// pull request was merged, and the user must not be asked to take that over.
func finalPoll(ctx context.Context, e *cycle.Engine) {
	if load, _ := e.Workload(); load.Archived || load.Watches+load.Links+load.Open == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, finalPollTimeout)
	defer cancel()
	_, _ = e.Cycle(ctx, cycle.All, cycle.Delivery{Recheck: true}) // without the forge, the user gets what the log has
}

func (w *Workspace) retiredPath(agent settings.Agent) string {
	return filepath.Join(w.Machine.StateDir, agent.Dir(), retiredFile)
}

func (w *Workspace) unmarkRetired(agent settings.Agent) error {
	if err := os.Remove(w.retiredPath(agent)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// reactivate brings back an archived derived agent, so that it is retired anew when its worktree goes again.
func (w *Workspace) reactivate(ctx context.Context, e *cycle.Engine) error {
	return errors.Join(w.unmarkRetired(e.Agent), e.Reactivate(ctx))
}

// deleteRetired deletes a retired agent's files, unless it still has entries in the user's inbox.
func (w *Workspace) deleteRetired(ctx context.Context, e *cycle.Engine) error {
	waiting, err := e.UserInbox()
	if err != nil {
		return err
	}
	if len(waiting) > 0 || !e.Archived() {
		return nil
	}

	return w.Store.Update(ctx, func(settings.Editor) error {
		return errors.Join(os.RemoveAll(w.Store.Path(e.Agent.Scope())), os.RemoveAll(e.Dir()))
	})
}
