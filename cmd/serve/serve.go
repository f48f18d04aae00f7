// Package serve runs the one process that polls for every agent on a machine, wakes the agents that have
// events, and notifies the user of the events that are for them. It also manages and receives the webhooks
// that make a poll due early.
//
// A single loop holds all the state. Anything slow runs as a job in its own goroutine, and hands its result
// back to the loop. Whatever must outlast the process is stored in the agents' directories.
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
	"gh-monitor/cycle/forge"
)

const (
	// defaultCheckInterval is the default for Options.Glance.
	defaultCheckInterval = 250 * time.Millisecond
	// rescanInterval is how often settings are read again, and new agents found.
	rescanInterval = 2 * time.Second
)

// Options configure Run. The zero value is ready to use.
type Options struct {
	// Listener, if not nil, accepts webhook deliveries. Run closes it.
	Listener net.Listener
	// Glance is how often to check the agents' logs for changes made by other processes.
	Glance time.Duration
	// Log receives a line for each thing that serve does. Errors go to the machine's Warn.
	Log func(format string, args ...any)
	// Output receives what the user's commands print. Nil discards it.
	Output *os.File
	// Broken returns the errors that keep agents out of Machine.Engines.
	Broken func() []error
	// State and Route, if not nil, replace harness.StateOf and harness.Route.
	State func(*cycle.Engine) harness.State
	Route func(*cycle.Engine) (harness.Waker, bool)
	// ShouldEnd, if not nil, is called whenever no job is running, so that it never cuts a wake short.
	// If it returns an error, Run ends with that error.
	ShouldEnd func(now time.Time) error
}

// server is the state of the loop. Only the loop's goroutine changes it.
type server struct {
	Options
	machine *cycle.Machine

	// engines are the agents that the last rescan found. agents has the loop's state for
	// each of them, and for any agent that is gone but still has a job running.
	engines       []*cycle.Engine
	agents        []*agent
	lastRescan    time.Time
	settingsError lastError

	// pollingGroups has the groups for which a poll is running.
	pollingGroups map[pollGroup]bool
	deliveries    *deliveryQueue
	throttles     map[forge.Repo]*throttle

	// now is the time of the current step, and nextStep is when the loop must run again.
	now, nextStep time.Time

	runningJobs int
	// finishedJobs carries, for each job that ends, the function that applies its result.
	finishedJobs chan func()
}

// Run serves until the context ends, and then waits for its jobs to stop. It sleeps on the machine's clock
// only while no job is running, so a test clock that jumps ahead on Sleep never overtakes a job.
func Run(ctx context.Context, m *cycle.Machine, opts Options) error {
	if opts.Listener != nil {
		defer opts.Listener.Close()
	}
	release, err := m.ClaimServing(ctx)
	if err != nil {
		return err
	}
	defer release()

	s := &server{
		Options:       opts.withDefaults(),
		machine:       m,
		pollingGroups: map[pollGroup]bool{},
		deliveries:    newDeliveryQueue(),
		throttles:     map[forge.Repo]*throttle{},
		finishedJobs:  make(chan func()),
	}
	if s.Listener != nil {
		stopReceiver := startReceiver(s.Listener, m, s.deliveries.add)
		defer stopReceiver()
		s.Log("Listening for webhooks on http://%s", s.Listener.Addr())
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

// step brings the loop's state up to date, and starts every job that is due.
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

// readClock updates s.now. If the clock was set back, the times that the loop is waiting for have moved
// further off, so it has them worked out again.
func (s *server) readClock() {
	now := s.machine.Clock.Now()
	setBack := s.now.Sub(now)
	s.now = now
	if setBack <= 0 {
		return
	}

	s.nextStep = now
	for _, a := range s.agents {
		a.invalidateSchedule()
		a.pollNotBefore = time.Time{}
		a.timersNotBefore = time.Time{}
		if !a.wakeStarted.IsZero() {
			a.wakeStarted = a.wakeStarted.Add(-setBack)
		}
	}
}

// dueOrSchedule reports whether a time has come. If it has not, the loop's next step is scheduled for that
// time at the latest.
func (s *server) dueOrSchedule(at time.Time) bool {
	if !at.After(s.now) {
		return true
	}
	if at.Before(s.nextStep) {
		s.nextStep = at
	}
	return false
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// startJob runs a job in its own goroutine. The job must not touch the loop's state: it returns a function
// that applies its result, and the loop calls that.
func (s *server) startJob(job func() (applyResult func())) {
	s.runningJobs++
	go func() { s.finishedJobs <- job() }()
}

func (s *server) finishJob(applyResult func()) {
	s.runningJobs--
	s.readClock()
	applyResult()
}

// waitForNextStep returns when the next step is due, a job ends or a webhook delivery arrives.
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
	case applyResult := <-s.finishedJobs:
		s.finishJob(applyResult)
	case <-timer.C:
	case <-ctx.Done():
	}
}
