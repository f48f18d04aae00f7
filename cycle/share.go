package cycle

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/settings"
)

// lockPatience is how long a round waits for an agent that another process is using.
const lockPatience = 2 * time.Second

// Turn is how one agent's part in a round went.
type Turn struct {
	// Ran is false if nothing was due for the agent.
	Ran bool
	// Unread is trouble with a forge, and Err trouble with the agent's log.
	Unread, Err error
}

// round is the reads that some agents make together. Its answers end with it.
type round struct {
	plan plan

	mu sync.Mutex
	// reads counts the reads begun, which gives each its place in time.
	reads     int
	repos     shelf[none, forge.RepoInfo]
	open      shelf[none, []forge.Item]
	items     shelf[forge.Cursor, forge.Batch[forge.Item]]
	comments  shelf[forge.Cursor, forge.Batch[forge.Comment]]
	authors   shelf[none, *forge.Authorship]
	marked    shelf[none, bool]
	marks     shelf[none, none]
	pulls     shelf[string, forge.Pull]
	branches  shelf[none, int]
	explained shelf[none, forge.Check]
	runs      shelf[none, forge.Batch[forge.Run]]
	jobs      shelf[none, []forge.Check]
}

// Round runs a cycle, which delivers nothing, for each agent that has a source
// due. A source that is due for one is read for all that have it, with one
// request. everyone stands in for Machine.Engines meanwhile.
func Round(ctx context.Context, agents, everyone []*Engine) []Turn {
	turns := make([]Turn, len(agents))
	members := make([]member, len(agents))
	for i, e := range agents {
		members[i], turns[i].Err = e.enrol()
	}
	r := &round{plan: planRound(members)}
	for i, m := range members {
		if keys := r.plan.keys(m); len(keys) > 0 && ctx.Err() == nil {
			turns[i] = r.turn(ctx, m, keys, everyone)
		}
	}
	return turns
}

func (r *round) turn(ctx context.Context, m member, keys []string, everyone []*Engine) Turn {
	if err := m.bringForward(ctx, keys); err != nil {
		return Turn{Err: err}
	}
	seat := &seat{round: r, member: m}
	machine, e := *m.Machine, *m.Engine
	machine.Engines = func() []*Engine { return slices.Clone(everyone) }
	machine.Client = func(agent settings.Agent, host string) (*forge.Client, error) {
		client, err := m.Client(agent, host)
		if err != nil {
			return nil, err
		}
		return seat.wrap(client), nil
	}
	e.Machine = &machine
	report, err := e.Cycle(ctx, Due, Delivery{})
	return Turn{Ran: true, Unread: report.Unread, Err: err}
}

// bringForward makes sources due. It also finds out whether the log is free, so
// that a process which keeps it locked holds up no other agent.
func (e *Engine) bringForward(ctx context.Context, keys []string) error {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	return e.update(ctx, func(s *session) error {
		sched, moved := s.loadSchedule(), false
		for _, src := range s.sources(sched) {
			if slices.Contains(keys, src.key) && src.due.After(s.now()) {
				src.slot.Last = time.Time{}
				sched.Slots[src.key], moved = src.slot, true
			}
		}
		if moved {
			s.saveSchedule(sched)
		}
		return nil
	})
}

// logStamp changes whenever the log does.
func (e *Engine) logStamp() string {
	info, err := os.Stat(journal.Path(e.Dir()))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
