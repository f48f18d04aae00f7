package teaext_test

import (
	"net/http"
	"testing"

	"gh-monitor/cycle/forge"
)

// A review is unofficial if its author cannot write, but also if the base's rules do not list them.
func TestTheAuthorOfAnUnofficialReviewIsClearedOnlyIfKnownToWrite(t *testing.T) {
	w, _ := newRepo(t)
	flagged := func(login string) bool {
		reviews := []forge.Comment{{Author: login, Outsider: true}}
		flagger := w.Client(writer, newEnv()).Bus.(forge.OutsiderFlagger)
		noError(t, flagger.FlagOutsiders(t.Context(), w.Repo(), reviews))
		return reviews[0].Outsider
	}
	assertEqual(t, "a writer is flagged", flagged(string(reviewer)), false)

	team := w.API(owner, http.MethodPost, "/orgs/"+w.Repo().Owner+"/teams", map[string]any{
		"name": "readers", "includes_all_repositories": true,
		"units_map": map[string]string{"repo.code": "read", "repo.pulls": "read"},
	})
	w.API(owner, http.MethodPut, "/teams/"+team.Get("id").String()+"/members/"+string(reader), nil)
	assertEqual(t, "a member of a read-only team is flagged", flagged(string(reader)), true)
}
