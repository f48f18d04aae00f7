package simulation

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"gh-monitor/cycle"
)

// The tallies that the routine run must reach, beside each operation in each gap.
const (
	processes          = "processes"
	ackOfOwedLeased    = "acks of an owed event that was leased"
	ackBeforeReminder  = "acks between the read for a reminder and the reminder"
	unwatchBeforeApply = "unwatches between a pull request's fetch and its apply, with a comment unheard"
	twoLeases          = "hand-overs while another delivery held a lease"
	redelivered        = "events handed over again after a lease ended without them"
	commentsHandedOver = "comments handed over"
	diedAfterFetch     = "faults: deaths between a fetch and its apply"
	diedHoldingLease   = "faults: deaths between a lease and its commit"
	diedInCommit       = "faults: deaths within a lease's commit"
	failedHands        = "faults: hands that failed"
	partialTakes       = "faults: hands that took only a part"
	catchUpsCutShort   = "faults: catch-ups cut short"
	sharedRounds       = "rounds that read for two agents of one login"
)

// lockTimeout is how long an operation may take while another is paused. One that
// needs a lock that the paused one holds would wait for ever, so this only has to
// be longer than a busy machine's delays. It is real time, as waits for locks are.
const lockTimeout = 20 * time.Second

// process is one run of a command.
type process struct {
	ctx context.Context
	// agents are those that it acts for: one, except in a round.
	agents []*agent
	// paused is the process in one of whose gaps this one runs, if any.
	paused *process

	// unlucky is set if it may die, be interrupted, or have a consumer that fails.
	unlucky bool
	// fuse counts down the writes and effects at which it could die. Zero is never.
	fuse int
	// tears makes a death at a write leave that write unfinished.
	tears bool
	// limit, if not nil, is its context, which ends after some requests.
	limit *requestLimit

	// interruptedBy lists the agents for which another process has run in one of its gaps.
	interruptedBy []*agent
	// fetchedPulls lists the pull requests that it has read and not yet applied.
	fetchedPulls []int
	// aboutToRemind is set between the read for reminders and the reminders.
	aboutToRemind bool
}

// luckyProcess returns a process to which nothing happens.
func (w *world) luckyProcess(agents ...*agent) *process {
	return &process{ctx: context.Background(), agents: agents}
}

// unluckyProcess returns a process to which anything may happen. One in three has a fuse.
func (w *world) unluckyProcess(agents ...*agent) *process {
	p := w.luckyProcess(agents...)
	p.unlucky = true
	if w.oneIn(3) {
		p.fuse = 1 + w.roll(9)
		p.tears = w.oneIn(2)
	}
	return p
}

// run runs a command as a process, and reports whether it lived to the end.
func (w *world) run(p *process, command func()) (survived bool) {
	p.paused = w.running
	if p.paused != nil {
		var cancel func()
		p.ctx, cancel = context.WithTimeout(context.Background(), lockTimeout)
		defer cancel()
	}

	w.tally[processes]++
	w.running = p
	survived = survives(command)
	w.running = p.paused

	w.checkNotStuck(p)
	for _, a := range p.agents {
		if slices.Contains(p.interruptedBy, a) {
			w.checkNothingUndone(a)
		}
	}
	return survived
}

// must fails the history if a process's command has failed.
func (w *world) must(p *process, err error) {
	w.checkNotStuck(p)
	p.agents[0].Must(err)
}

func (w *world) checkNotStuck(p *process) {
	if p.paused == nil {
		return
	}
	w.countCheck(neverStuck)
	if p.ctx.Err() != nil {
		w.broke(neverStuck, "a command of %s waited for one that holds no lock on the log", p.agents[0].id)
	}
}

// death is the panic that stands in for a kill: nothing after it reaches the
// disk or the forge, and the locks are let go.
type death struct{}

func survives(command func()) (survived bool) {
	defer func() {
		if reason := recover(); reason != nil && reason != (death{}) {
			panic(reason)
		}
	}()
	command()
	return true
}

// die kills the running process, and counts that under a tally.
func (w *world) die(tallyName string) {
	w.tally[tallyName]++
	w.tracef("%s", tallyName)
	panic(death{})
}

// mayDie kills the running process if its fuse has burnt down.
func (w *world) mayDie(where string) {
	if w.running == nil {
		return
	}
	w.running.fuse--
	if w.running.fuse == 0 {
		w.die("faults: deaths " + where)
	}
}

// sync stands in for making a write durable, and is a chance to die.
func (w *world) sync(f *os.File) error {
	const tornBytes = 9
	if p := w.running; p != nil && p.fuse == 1 && p.tears {
		if info, err := f.Stat(); err == nil && !info.IsDir() && info.Size() > tornBytes {
			_ = f.Truncate(info.Size() - tornBytes)
			w.mayDie("within a write")
		}
	}
	w.mayDie("after a write")
	return nil
}

// gap is a point at which a process holds no lock on the log, and will go on to
// act on what it saw before.
type gap string

const (
	afterFetch  gap = "between a fetch and its apply"
	beforeLease gap = "between a selection and its lease"
	duringLease gap = "between a lease and its commit"
)

// operation is something else that an agent does in a gap.
type operation struct {
	name string
	run  func(*world, *agent)
}

var (
	ackOperation     = operation{"acks", (*world).ack}
	unwatchOperation = operation{"unwatches", (*world).unwatch}
)

// operations lists what must be able to run in the gap. Those that read the forge
// are left out after a fetch: they rightly wait for the poll lock, which is held then.
func (g gap) operations() []operation {
	cycleIn := func(mode cycle.PollMode) func(*world, *agent) {
		return func(w *world, a *agent) { _ = w.cycleIn(w.unluckyProcess(a), mode) }
	}
	deliver := operation{"deliveries", (*world).deliver}
	timer := operation{"timers", (*world).setTimer}

	switch g {
	case beforeLease:
		return []operation{ackOperation, deliver}
	case afterFetch:
		return []operation{ackOperation, unwatchOperation, deliver, timer, {"cycles that read nothing", cycleIn(cycle.None)}}
	default:
		return []operation{
			ackOperation, ackOperation, unwatchOperation, deliver, deliver, timer,
			{"replies", (*world).reply}, {"cycles", cycleIn(cycle.All)},
		}
	}
}

func (g gap) tallyName(op operation) string { return fmt.Sprintf("interleavings: %s %s", op.name, g) }

// mayInterrupt is mayInterruptWith for any operation that the gap allows.
func (w *world) mayInterrupt(g gap, odds int) {
	w.mayInterruptWith(g, pick(w, g.operations()), odds)
}

// mayInterruptWith pauses the running process once in so many times, and runs an
// operation for one of its agents. A process that itself runs in a gap is left alone.
func (w *world) mayInterruptWith(g gap, op operation, odds int) {
	p := w.running
	if p.unlucky && p.paused == nil && w.oneIn(odds) {
		w.scenario.interrupt(g, op)
	}
}

func (w *world) sleeping() {}

func (w *world) interrupt(g gap, op operation) {
	p := w.running
	a := pick(w, p.agents)
	startedBefore := w.tally[processes]
	op.run(w, a)
	foundWork := w.tally[processes] > startedBefore
	if foundWork {
		p.interruptedBy = append(p.interruptedBy, a)
		w.tally[g.tallyName(op)]++
	}
}
