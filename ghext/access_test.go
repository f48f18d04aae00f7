package ghext_test

import (
	"fmt"
	"testing"

	"gh-monitor/cycle/forge"
)

func TestACrowdCostsABoundedNumberOfLookups(t *testing.T) {
	s := newFixture(t)
	comments := []forge.Comment{{Author: string(owner)}, {Author: "helper[bot]", Bot: true}}
	for i := range 30 {
		comments = append(comments, forge.Comment{Author: fmt.Sprint("stranger", i), Outsider: true})
	}
	comments = append(comments, forge.Comment{Author: string(reader)})

	before := s.Requests()
	s.must(s.Bus.(forge.OutsiderFlagger).FlagOutsiders(t.Context(), s.Repo(), comments))
	assertEqual(t, "requests", s.Requests()-before, 20)
	for i, c := range comments {
		assertEqual(t, c.Author+" is an outsider", c.Outsider, i >= 2)
	}
}

func TestOpenThreadsGoByAccessWhenAsked(t *testing.T) {
	s := newFixture(t)
	s.SetAssociation(reviewer, "CONTRIBUTOR")
	s.SetAssociation(reader, "MEMBER")
	number := s.OpenIssue(reviewer, "A question")
	s.Comment(reader, number, "An answer")

	query := forge.OpenThreadsQuery{Limit: 10, Label: "waiting", CheckAccess: true}
	open, err := s.Bus.(forge.OpenThreadLister).OpenThreads(t.Context(), s.Repo(), query)
	s.must(err)
	flags := map[string]bool{}
	for _, c := range open.Threads[0].Comments {
		flags[c.Author] = c.Outsider
	}
	assertEqual(t, "outsiders", flags, map[string]bool{string(reviewer): false, string(reader): true})
}
