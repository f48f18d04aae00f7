// Package serve owns the one process that reads for every agent on a machine,
// wakes those that have events and tells the user of theirs. It also owns the
// webhooks that make a read due early.
//
// One loop holds all the state and starts jobs; nothing slow runs in the loop.
// Whatever must outlast the process is in the agents' directories.
package serve

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
)

const (
	defaultCheckInterval = 250 * time.Millisecond
	// rescanInterval is how often settings are read again, and new agents found.
	rescanInterval = 2 * time.Second
)

// Options say how to serve. The zero value is ready.
type Options struct {
	// Listener, if not nil, takes webhook deliveries. Run closes it.
	Listener net.Listener
	// Glance is how often to look for what other processes have changed.
	Glance time.Duration
	// Log is told what serve does. Trouble goes to the machine's Warn.
	Log func(format string, args ...any)
	// Output takes what the user's commands print. Nil discards it.
	Output *os.File
	// Broken lists why agents are missing from Machine.Engines.
	Broken func() []error
	// State and Route stand in for harness.StateOf and harness.Route.
	State func(*cycle.Engine) harness.State
	Route func(*cycle.Engine) (harness.Waker, bool)
	// ShouldEnd, if not nil, is asked whenever no job runs. An error from it ends Run,
	// which returns that error, so no wake is ever cut short for it.
	ShouldEnd func(now time.Time) error
}

type server struct {
	Options
	machine       *cycle.Machine
	agents        []*agent
	engines       []*cycle.Engine
	lastRescan    time.Time
	settingsError lastError
	// pollingGroups are those under way.
	pollingGroups map[pollGroup]bool
	deliveries    *deliveryQueue

	// now is the time of this step, and next when the following one is needed.
	now, nextStep time.Time
	// A job ends by sending what the loop is to do with its result.
	runningJobs  int
	finishedJobs chan func()
}

// Run serves until the context ends, and then waits for its jobs to stop. It
// sleeps on the machine's clock only while no job runs, so a clock that leaps
// when slept on never leaves a job behind.
func Run(ctx context.Context, m *cycle.Machine, opts Options) error {
	if opts.Listener != nil {
		defer opts.Listener.Close()
	}
	release, err := m.ClaimServing(ctx)
	if err != nil {
		return err
	}
	defer release()
	s := &server{Options: opts.withDefaults(), machine: m, pollingGroups: map[pollGroup]bool{}, deliveries: newDeliveryQueue(), finishedJobs: make(chan func())}
	if s.Listener != nil {
		defer startReceiver(s.Listener, m, s.deliveries.add)()
		s.Log("Taking webhook deliveries on http://%s", s.Listener.Addr())
	}
	for ctx.Err() == nil {
		if s.runningJobs == 0 && s.ShouldEnd != nil {
			if err := s.ShouldEnd(m.Clock.Now()); err != nil {
				return err
			}
		}
		s.step(ctx)
		s.waitForNextStep(ctx)
	}
	for s.runningJobs > 0 {
		s.finishJob(<-s.finishedJobs)
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.Glance = cmp.Or(o.Glance, defaultCheckInterval)
	if o.Log == nil {
		o.Log = func(string, ...any) {}
	}
	if o.State == nil {
		o.State = harness.StateOf
	}
	if o.Route == nil {
		o.Route = harness.Route
	}
	return o
}

func (s *server) step(ctx context.Context) {
	s.readClock()
	s.nextStep = s.now.Add(s.Glance)
	if s.now.Sub(s.lastRescan).Abs() >= rescanInterval {
		s.rescan()
	}
	s.applyDeliveries()
	for _, a := range s.agents {
		s.refreshSchedule(a)
	}
	s.readClock()
	for _, a := range s.agents {
		s.fireTimers(ctx, a)
		s.pollIfDue(ctx, a)
		s.notifyUser(ctx, a)
	}
	s.wakeNext(ctx)
}

// readClock sets now. If the clock was set back, the times that the loop is
// waiting for have moved further off, so it works them out again.
func (s *server) readClock() {
	now := s.machine.Clock.Now()
	if setBack := s.now.Sub(now); setBack > 0 {
		s.nextStep = now
		for _, a := range s.agents {
			a.revision, a.pollNotBefore, a.timersNotBefore = "", time.Time{}, time.Time{}
			if !a.wakeStarted.IsZero() {
				a.wakeStarted = a.wakeStarted.Add(-setBack)
			}
		}
	}
	s.now = now
}

// checkDue reports whether a time has come. If not, the loop will step again then.
func (s *server) checkDue(at time.Time) bool {
	if at.After(s.now) && at.Before(s.nextStep) {
		s.nextStep = at
	}
	return !at.After(s.now)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (s *server) startJob(job func() (then func())) {
	s.runningJobs++
	go func() { s.finishedJobs <- job() }()
}

func (s *server) finishJob(then func()) {
	s.runningJobs--
	s.readClock()
	then()
}

// waitForNextStep lasts until the next step is needed, a job ends or a delivery arrives.
func (s *server) waitForNextStep(ctx context.Context) {
	ctx, cancel := s.deliveries.cancelOnDelivery(ctx)
	defer cancel()
	s.readClock()
	wait := s.nextStep.Sub(s.now)
	if s.runningJobs == 0 {
		_ = s.machine.Clock.Sleep(ctx, max(wait, 0)) // fails only when it is cut short
		return
	}
	timer := time.NewTimer(min(wait, defaultCheckInterval))
	defer timer.Stop()
	select {
	case then := <-s.finishedJobs:
		s.finishJob(then)
	case <-timer.C:
	case <-ctx.Done():
	}
}
