package ghext_test

import (
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) find(refs ...forge.Ref) map[string]bool {
	s.t.Helper()
	comments := make([]forge.Comment, len(refs))
	for i, ref := range refs {
		comments[i].Ref = ref
	}
	found, err := s.Bus.(forge.CommentFinder).FindComments(s.ctx, s.repo, comments)
	s.must(err)
	return found
}

func keys(refs ...forge.Ref) map[string]bool {
	set := map[string]bool{}
	for _, ref := range refs {
		set[ref.Key()] = true
	}
	return set
}

func TestFindingCommentsOn2000IssuesTakes40Requests(t *testing.T) {
	s := newFixture(t)
	var refs []forge.Ref
	for range 2000 {
		refs = append(refs, s.Comment(owner, s.OpenIssue(owner, "Work"), "request"))
	}
	cost := s.cost(func() { assertEqual(t, "found", s.find(refs...), keys(refs...)) })
	assertEqual(t, "requests and points", cost, usage{Requests: 40, Charged: 40})
}

func TestWhatIsGoneIsNeverFound(t *testing.T) {
	s := newFixture(t)
	pull := s.OpenPull(owner, "Work", "work")
	// The first conversation comment and the first inline one share an id, and so do the second.
	kept, deletedInline := s.Comment(owner, pull, "kept"), s.InlineComment(reviewer, pull, "deleted")
	deleted, keptInline := s.Comment(owner, pull, "deleted"), s.InlineComment(reviewer, pull, "kept")
	onDeleted := s.Comment(owner, s.OpenIssue(owner, "Deleted"), "request")
	onTransferred := s.Comment(owner, s.OpenIssue(owner, "Transferred"), "request")
	s.Delete(deleted)
	s.Delete(deletedInline)
	s.DeleteItem(onDeleted.Number)
	s.Transfer(onTransferred.Number, s.Server.NewRepo("other"))
	impossible := forge.Ref{Number: -1, Kind: forge.Conversation, ID: 1, URL: "#issuecomment-1"}

	found := s.find(kept, keptInline, deleted, deletedInline, onDeleted, onTransferred, impossible)
	assertEqual(t, "found", found, keys(kept, keptInline))

	s.patch("query Find", "data.repository.i1.repository.databaseId", 7)
	assertEqual(t, "found on an item of another repository", s.find(kept), keys())
}

func TestFindingCommentsHalvesABatchThatTimesOut(t *testing.T) {
	s := newFixture(t)
	var refs []forge.Ref
	for range 50 {
		refs = append(refs, s.Comment(owner, s.OpenIssue(owner, "Work"), "request"))
	}
	s.Server.Fail(ghtest.Fault{Times: 1, Status: 502})
	cost := s.cost(func() { assertEqual(t, "found", s.find(refs...), keys(refs...)) })
	assertEqual(t, "requests", cost.Requests, 3)
}
