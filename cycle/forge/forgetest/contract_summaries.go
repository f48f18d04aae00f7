package forgetest

import (
	"slices"

	"gh-monitor/cycle/forge"
)

// summaries reads the summaries of some pull requests, and requires an answer for each.
func (f *fixture) summaries(numbers ...int) map[int][]forge.Comment {
	f.t.Helper()
	lister, ok := f.client.Bus.(forge.ReviewLister)
	if !ok {
		f.t.Skip("this adapter does not list the summaries of reviews")
	}
	found, err := lister.ReviewSummaries(f.ctx, f.repo, numbers)
	f.must(err)
	if len(found) != len(numbers) {
		f.t.Fatalf("summaries of %v = %+v, want an answer for each", numbers, found)
	}
	return found
}

func checkSummaries(f *fixture) {
	if n := f.countRequests(func() { f.summaries() }); n != 0 {
		f.t.Errorf("reading no summaries took %d requests", n)
	}

	pull := f.busWorld.OpenPull(Owner, "Summaries", "summaries")
	bare := f.busWorld.OpenPull(Owner, "Bare", "bare")
	f.busWorld.Comment(Reviewer, pull, "in the conversation")
	f.busWorld.InlineComment(Reviewer, pull, "in a review without a summary")
	f.busWorld.Review(Reviewer, pull, RequestChanges, "rename it")
	f.busWorld.Review(Reviewer, pull, Approve, "better")
	f.busWorld.DraftComment(Writer, pull, "in this login's draft")

	found := f.summaries(pull, bare, missingNumber)
	f.wantBodies(bodiesOf(found[bare]))
	f.wantBodies(bodiesOf(found[missingNumber]))
	if got := bodiesOf(found[pull]); !slices.Equal(got, []string{"rename it", "better"}) {
		f.t.Fatalf("summaries = %q, want those of the two verdicts", got)
	}
	for _, c := range found[pull] {
		f.wantRecent("a summary's CreatedAt", c.CreatedAt)
		named := c.Kind == forge.ReviewBody && c.Number == pull && c.Key() != "" && c.Author == string(Reviewer)
		if !named || c.Edited || !c.UpdatedAt.Equal(c.CreatedAt) {
			f.t.Errorf("summary = %+v", c)
		}
	}

	first := found[pull][0]
	second := found[pull][1]
	f.checkMarkingSummary(first, second)
	f.checkEditingSummary(second)
}

// checkMarkingSummary marks the summary own twice, and has someone else put a 👀 on other. Only own must count
// as marked.
func (f *fixture) checkMarkingSummary(own, other forge.Comment) {
	f.busWorld.React(Owner, other.Ref)
	for range 2 {
		f.must(f.client.Bus.Mark(f.ctx, f.repo, own.Ref))
	}
	if got := f.busWorld.Eyes(own.Ref); !slices.Equal(got, []User{Writer}) {
		f.t.Errorf("👀 on a summary by %q, want %s", got, Writer)
	}
	marked, err := f.client.Bus.Marked(f.ctx, f.repo, f.summaries(own.Number)[own.Number])
	f.must(err)
	if !marked[own.Key()] || marked[other.Key()] {
		f.t.Errorf("Marked = %v, want only %s", marked, own.Key())
	}
}

// checkEditingSummary has someone else edit a summary, and then deletes it.
func (f *fixture) checkEditingSummary(summary forge.Comment) {
	pull := summary.Number
	f.busWorld.Edit(Owner, summary.Ref, "rewritten")
	edited := f.findComment(f.summaries(pull)[pull], summary.Ref)
	if edited.Body != "rewritten" || !edited.Edited || !edited.CreatedAt.Equal(summary.CreatedAt) {
		f.t.Errorf("an edited summary = %+v", edited)
	}
	got := f.verify(edited)[edited.Key()]
	if got.Body != "rewritten" || !got.Edited || got.Draft || omitsEditor(got, Owner) {
		f.t.Errorf("authorship of an edited summary = %+v", got)
	}

	f.busWorld.Delete(summary.Ref)
	f.wantBodies(bodiesOf(f.summaries(pull)[pull]), "rename it")
	f.wantError("marking a deleted summary", f.client.Bus.Mark(f.ctx, f.repo, summary.Ref), forge.NotFound)
}
