package forgetest

import (
	"context"
	"errors"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
)

// fixture is what one check works with: a World, and a new client that acts as Writer.
type fixture struct {
	t        *testing.T
	client   *forge.Client
	world    World
	busWorld BusWorld // the same World, or nil if its forge carries no messages
	env      forge.Env
	ctx      context.Context
	repo     forge.Repo
}

// clientFor returns a new client for the user, with nothing cached.
func (f *fixture) clientFor(user User) *forge.Client {
	return f.world.Client(user, NewEnv(forge.SystemClock{}))
}

// must ends the check if err is not nil.
func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("unexpected error: %v", err)
	}
}

// wantError requires an error of that class, with a cause and a next step. what describes the call that
// failed.
func (f *fixture) wantError(what string, err error, class forge.Class) {
	f.t.Helper()
	e, ok := errors.AsType[*forge.Error](err)
	if !ok || e.Class != class || e.Cause == "" || e.Next == "" {
		f.t.Errorf("%s: got %#v, want an error of class %d with a cause and a next step", what, err, class)
	}
}

// countRequests returns how many API requests do makes.
func (f *fixture) countRequests(do func()) int {
	before := f.world.Requests()
	do()
	return f.world.Requests() - before
}

// wantRecent requires a time in UTC that is about now.
func (f *fixture) wantRecent(what string, at time.Time) {
	f.t.Helper()
	if at.Location() != time.UTC || time.Since(at).Abs() > time.Hour {
		f.t.Errorf("%s = %v, want about now, in UTC", what, at)
	}
}

// missingNumber is a number that no item, run or comment of any World has.
const missingNumber = 987654

func (f *fixture) missingRepo() forge.Repo {
	return forge.Repo{Host: f.repo.Host, Owner: f.repo.Owner, Name: "no-such-repository"}
}
