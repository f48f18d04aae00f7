package ghext_test

import (
	"errors"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// pin ties the fixture's client to its repository, and returns the id.
func (s *fixture) pin() string {
	s.t.Helper()
	info, err := s.Account.Resolve(s.ctx, s.repo)
	s.must(err)
	s.Account.(forge.RepoPinner).PinRepo(s.repo, info.ID)
	return info.ID
}

// replaceRepo creates another repository under the fixture's name, with a pull request #1.
func (s *fixture) replaceRepo() *ghtest.World {
	other := s.Server.NewRepo(s.repo.Name)
	other.Comment(owner, other.OpenPull(owner, "Other", "other"), "other")
	return other
}

func (s *fixture) identity() forge.Finding {
	for _, finding := range s.Account.Diagnose(s.ctx, s.repo) {
		if finding.Check == "identity" {
			return finding
		}
	}
	return forge.Finding{}
}

func TestAPinnedRepositoryIsFollowedWhenItsNameIsTaken(t *testing.T) {
	lookups := map[string]func(s *fixture, mine forge.Ref){
		"snapshot": func(s *fixture, _ forge.Ref) { assertEqual(s.t, "title", s.pull(1).Title, "Mine") },
		"branch": func(s *fixture, _ forge.Ref) {
			_, err := s.Pulls.PullForBranch(s.ctx, s.repo, "", "mine")
			s.must(err)
		},
		"find": func(s *fixture, mine forge.Ref) { assertEqual(s.t, "found", s.find(mine), keys(mine)) },
	}
	for name, lookUp := range lookups {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			mine := s.Comment(owner, s.OpenPull(owner, "Mine", "mine"), "mine")
			id := s.pin()
			before := s.cost(func() { lookUp(s, mine) })
			s.Rename("moved")
			other := s.replaceRepo()

			lookUp(s, mine)
			assertEqual(t, "the cost once the new name is known", s.cost(func() { lookUp(s, mine) }), before)
			assertEqual(t, "the feed", s.comments()[0].Body, "mine")
			_, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: 1, Body: "posted"})
			s.must(err)
			assertEqual(t, "the original", s.Bodies(1), []string{"mine", "posted"})
			assertEqual(t, "the other", other.Bodies(1), []string{"other"})

			info, err := s.Account.Resolve(s.ctx, s.repo)
			s.must(err)
			assertEqual(t, "id", info.ID, id)
			assertEqual(t, "name", info.Repo.Name, "moved")
			_, err = s.Threads.Item(s.ctx, s.repo, 99)
			s.assertError(err, forge.NotFound, "404")
			if found := s.identity(); found.Fix != "" || !strings.Contains(found.Detail, "taken the old name") {
				t.Errorf("identity = %+v", found)
			}
		})
	}
}

func TestAPinAddsNothingToAnIdleRead(t *testing.T) {
	s := newFixture(t)
	s.Comment(owner, s.OpenIssue(owner, "Work"), "message")
	var at forge.Cursor
	advance(s, &at, s.Bus.Comments)
	id := s.pin()
	assertEqual(t, "identity", s.identity(), forge.Finding{})

	s.Server.ResetLog()
	assertEqual(t, "an idle read", s.cost(func() { advance(s, &at, s.Bus.Comments) }), usage{Requests: 1, Charged: 0})
	logged := s.Server.Log()[0]
	assertEqual(t, "the id in the path", logged.RepoID, id)
	assertEqual(t, "the path as logged", logged.Path, "/repos/user1/r/issues/comments")

	s.Server.Fail(ghtest.Fault{Path: "/repos/user1/r/pulls/comments", Status: 404})
	cost := s.cost(func() {
		_, err := s.Bus.InlineComments(s.ctx, s.repo, forge.Cursor{})
		s.assertError(err, forge.NotFound, "404")
	})
	assertEqual(t, "requests: the feed, and whether pull requests are turned off", cost.Requests, 2)
}

func TestAPinnedRepositoryThatWasReplacedSaysSo(t *testing.T) {
	s := newFixture(t)
	mine := s.Comment(owner, s.OpenPull(owner, "Mine", "mine"), "mine")
	s.pin()
	s.DeleteRepo()
	s.assertError(s.resolve(), forge.NotFound, "404")
	other := s.replaceRepo()

	_, feedErr := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	_, postErr := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: 1, Body: "astray"})
	_, existsErr := s.Bus.Exists(s.ctx, s.repo, "", "README.md")
	_, branchErr := s.Pulls.PullForBranch(s.ctx, s.repo, "", "other")
	_, findErr := s.Bus.(forge.CommentFinder).FindComments(s.ctx, s.repo, []forge.Comment{{Ref: mine}})
	pullErr := s.Pulls.Snapshots(s.ctx, []forge.PullQuery{{Repo: s.repo, Number: 1}})[0].Err
	for _, err := range []error{s.resolve(), feedErr, postErr, existsErr, branchErr, findErr, pullErr} {
		s.assertError(err, forge.NotFound, "another repository has taken its name; to use the new one")
	}
	assertEqual(t, "the other", other.Bodies(1), []string{"other"})
	if s.identity().Fix == "" {
		t.Error("the diagnosis has no failed identity")
	}
}

func TestATransferredIssueSaysWhereItWent(t *testing.T) {
	for _, pinned := range []bool{false, true} {
		s := newFixture(t)
		if pinned {
			s.pin()
		}
		number := s.OpenIssue(owner, "Leaves")
		first, second := s.Server.NewRepo("first"), s.Server.NewRepo("second")
		second.OpenIssue(owner, "Was here before")
		want := func(place forge.Transferred, words string) {
			t.Helper()
			_, itemErr := s.Threads.Item(s.ctx, s.repo, number)
			_, threadErr := s.Threads.Thread(s.ctx, s.repo, forge.Item{Number: number})
			_, stepErr := s.threadStep(forge.Item{Number: number})("")
			_, postErr := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "astray"})
			for _, err := range []error{itemErr, threadErr, stepErr, postErr} {
				s.assertError(err, forge.NotFound, words)
				got, _ := errors.AsType[*forge.Transferred](err)
				assertEqual(t, "the new place", got, &place)
			}
		}

		between := s.Transfer(number, first)
		want(forge.Transferred{To: first.Repo(), Number: 1}, "transferred to user1/first#1")
		last := first.Transfer(between, second)
		want(forge.Transferred{To: second.Repo(), Number: 2}, "transferred to user1/second#2")
		second.SetRole(writer, ghtest.NoAccess)
		want(forge.Transferred{}, "transferred to another repository")
		assertEqual(t, "posts", second.Bodies(last), nil)
	}
}
