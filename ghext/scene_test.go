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

// scene is a repository on the stand-in, and a client of it as writer.
type scene struct {
	*ghtest.World
	*forge.Client
	t     *testing.T
	ctx   context.Context
	clock *forgetest.Clock
	env   forge.Env
	repo  forge.Repo
}

func newScene(t *testing.T, switches ...ghtest.Switches) *scene {
	t.Helper()
	clock := forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))
	s := &scene{World: ghtest.New(t, clock), t: t, ctx: t.Context(), clock: clock, env: forgetest.NewEnv(clock)}
	s.repo = s.Repo()
	for _, chosen := range switches {
		s.Server.Set(func(all *ghtest.Switches) { *all = chosen })
	}
	s.restart(writer)
	return s
}

// restart stands for a new process on the same machine.
func (s *scene) restart(as forgetest.User) { s.Client = s.World.Client(as, s.env) }

// cost is the number of requests that do makes, and the quota that they spend.
func (s *scene) cost(do func()) [2]int {
	requests, charged := s.Requests(), s.Server.Charged()
	do()
	return [2]int{s.Requests() - requests, s.Server.Charged() - charged}
}

// beforeRequest calls do ahead of the nth request from now.
func (s *scene) beforeRequest(n int, do func()) {
	s.Server.Before(func(ghtest.Request) {
		if n--; n == 0 {
			do()
		}
	})
}

func (s *scene) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) fails(err error, class forge.Class, words string) {
	s.t.Helper()
	if !forge.Is(err, class) || !strings.Contains(err.Error(), words) {
		s.t.Fatalf("got %#v, want class %d and %q", err, class, words)
	}
}

func (s *scene) comments() []forge.Comment {
	s.t.Helper()
	batch, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.ok(err)
	return batch.Rows
}

func (s *scene) resolve() error {
	_, err := s.Account.Resolve(s.ctx, s.repo)
	return err
}

func (s *scene) ask(query forge.PullQuery) forge.Pull {
	s.t.Helper()
	result := s.Pulls.Snapshots(s.ctx, []forge.PullQuery{query})[0]
	s.ok(result.Err)
	return result.Pull
}

func (s *scene) pull(number int) forge.Pull {
	s.t.Helper()
	return s.ask(forge.PullQuery{Repo: s.repo, Number: number})
}

func (s *scene) again(pull forge.Pull) forge.PullQuery {
	return forge.PullQuery{Repo: s.repo, Number: pull.Number, ID: pull.ID, Stamp: pull.Talk.Stamp}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
