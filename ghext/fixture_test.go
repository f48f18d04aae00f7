package ghext_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

const (
	owner    = forgetest.Owner
	writer   = forgetest.Writer
	reviewer = forgetest.Reviewer
	reader   = forgetest.Reader
)

// fixture is a repository on the stand-in, and a client of it as writer.
type fixture struct {
	*ghtest.World
	*forge.Client
	t     *testing.T
	ctx   context.Context
	clock *forgetest.Clock
	env   forge.Env
	repo  forge.Repo
}

func newFixture(t *testing.T, switches ...ghtest.Switches) *fixture {
	t.Helper()
	clock := forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))
	s := &fixture{World: ghtest.New(t, clock), t: t, ctx: t.Context(), clock: clock, env: forgetest.NewEnv(clock)}
	s.repo = s.Repo()
	for _, chosen := range switches {
		s.Server.Set(func(all *ghtest.Switches) { *all = chosen })
	}
	s.restart(writer)
	return s
}

// restart stands for a new process on the same machine.
func (s *fixture) restart(as forgetest.User) { s.Client = s.World.Client(as, s.env) }

// usage is a number of requests and the quota that they spent.
type usage struct{ Requests, Charged int }

// cost measures the requests that do makes.
func (s *fixture) cost(do func()) usage {
	requests, charged := s.Requests(), s.Server.Charged()
	do()
	return usage{Requests: s.Requests() - requests, Charged: s.Server.Charged() - charged}
}

// beforeRequest calls do ahead of the nth request from now.
func (s *fixture) beforeRequest(n int, do func()) {
	s.Server.Before(func(ghtest.Request) {
		n--
		if n == 0 {
			do()
		}
	})
}

func (s *fixture) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *fixture) assertError(err error, class forge.Class, words string) {
	s.t.Helper()
	if !forge.Is(err, class) || !strings.Contains(err.Error(), words) {
		s.t.Fatalf("got %#v, want class %d and %q", err, class, words)
	}
}

func (s *fixture) comments() []forge.Comment {
	s.t.Helper()
	batch, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.must(err)
	return batch.Rows
}

func (s *fixture) resolve() error {
	_, err := s.Account.Resolve(s.ctx, s.repo)
	return err
}

func (s *fixture) snapshot(query forge.PullQuery) forge.Pull {
	s.t.Helper()
	result := s.Pulls.Snapshots(s.ctx, []forge.PullQuery{query})[0]
	s.must(result.Err)
	return result.Pull
}

func (s *fixture) pull(number int) forge.Pull {
	s.t.Helper()
	return s.snapshot(forge.PullQuery{Repo: s.repo, Number: number})
}

func (s *fixture) followUpQuery(pull forge.Pull) forge.PullQuery {
	return forge.PullQuery{Repo: s.repo, Number: pull.Number, ID: pull.ID, Stamp: pull.Talk.Stamp}
}

func assertEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
