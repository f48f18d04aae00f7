package ghext_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// inSteps takes every step of a read, each in a new process and a minute after
// the one before. It calls between, if that is not nil, after each but the last.
func inSteps[T any](s *fixture, step func(resume string) (forge.Batch[T], error), between func()) (rows []T, steps int) {
	s.t.Helper()
	began := s.clock.Now()
	var resume string
	for {
		s.restart(writer)
		before := s.Requests()
		batch, err := step(resume)
		s.must(err)
		steps++
		rows = append(rows, batch.Rows...)
		resume = batch.Resume

		assertEqual(s.t, "requests of a step", s.Requests()-before, 1)
		assertEqual(s.t, "Now", batch.Now, began)
		if len(batch.Rows) > 100 || len(resume) > 300 {
			s.t.Errorf("a step has %d rows and the position %s", len(batch.Rows), resume)
		}
		if steps > 1 || resume != "" {
			assertEqual(s.t, "the tag of a longer read", batch.Tag, "")
		}
		if resume == "" {
			return rows, steps
		}

		s.clock.Advance(time.Minute)
		if between != nil {
			between()
		}
	}
}

func (s *fixture) commentsStep(resume string) (forge.Batch[forge.Comment], error) {
	return s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Stepwise: true, Resume: resume})
}

func (s *fixture) threadStep(item forge.Item) func(resume string) (forge.Batch[forge.Comment], error) {
	return func(resume string) (forge.Batch[forge.Comment], error) {
		return s.Bus.(forge.StepLister).ThreadStep(s.ctx, s.repo, item, resume)
	}
}

// missing returns the keys of the refs that are not among the comments.
func missing(refs []forge.Ref, comments []forge.Comment) (keys []string) {
	listed := map[string]bool{}
	for _, c := range comments {
		listed[c.Key()] = true
	}
	for _, ref := range refs {
		if !listed[ref.Key()] {
			keys = append(keys, ref.Key())
		}
	}
	return keys
}

func TestNoChangeBetweenStepsHidesARow(t *testing.T) {
	for _, list := range []string{"feed", "thread"} {
		for _, perSecond := range []int{1, 60, 150, 1000} {
			for _, exclusive := range []bool{false, true} {
				t.Run(fmt.Sprint(list, " ", perSecond, " a second, exclusive ", exclusive), func(t *testing.T) {
					s := newFixture(t, ghtest.Switches{SinceExclusive: exclusive})
					number := s.OpenIssue(owner, "Work")
					refs := s.addComments(number, 420, perSecond)
					step := s.commentsStep
					if list == "thread" {
						step = s.threadStep(forge.Item{Number: number})
					}
					rows, _ := inSteps(s, step, func() {
						s.Delete(refs[0])
						s.Edit(owner, refs[1], "edited")
						refs = refs[2:]
					})
					assertEqual(t, "missing", missing(refs, rows), nil)
				})
			}
		}
	}
}

func TestACrowdedSecondIsReadInSteps(t *testing.T) {
	s := newFixture(t)
	refs := s.addComments(s.OpenIssue(owner, "Work"), 3000, 5000)
	var progress []int
	s.env.Progress = func(_ string, rows int) { progress = append(progress, rows) }

	rows, steps := inSteps(s, s.commentsStep, func() {
		s.Delete(refs[0])
		refs = refs[1:]
	})
	assertEqual(t, "missing", missing(refs, rows), nil)
	assertEqual(t, "steps: one to find the second, 30 pages, and 29 on the way back", steps, 60)
	if len(progress) != steps-1 || !slices.IsSorted(progress) || progress[len(progress)-1] < len(refs)-100 {
		t.Errorf("progress = %v", progress)
	}
}

func TestAShortReadInStepsIsAsAWholeOne(t *testing.T) {
	s := newFixture(t)
	s.addComments(s.OpenIssue(owner, "Work"), 3, 1)
	whole, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.must(err)
	step, err := s.commentsStep("")
	s.must(err)
	assertEqual(t, "batch", step, whole)

	cost := s.cost(func() { step, err = s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Tag: whole.Tag, Stepwise: true}) })
	s.must(err)
	assertEqual(t, "an idle read", step, forge.Batch[forge.Comment]{Now: whole.Now, Tag: whole.Tag})
	assertEqual(t, "its cost", cost, usage{Requests: 1, Charged: 0})
}

func TestAFailedStepCanBeTakenAgain(t *testing.T) {
	s := newFixture(t)
	refs := s.addComments(s.OpenIssue(owner, "Work"), 150, 1)
	first, err := s.commentsStep("")
	s.must(err)
	lift := s.Server.Fail(ghtest.Fault{Status: 502})
	_, err = s.commentsStep(first.Resume)
	lift()
	s.assertError(err, forge.Unavailable, "502")
	second, err := s.commentsStep(first.Resume)
	s.must(err)
	assertEqual(t, "missing", missing(refs, append(first.Rows, second.Rows...)), nil)
}

func TestAPositionThatDoesNotFitStartsTheReadAgain(t *testing.T) {
	s := newFixture(t)
	start := s.clock.Now()
	refs := s.addComments(s.OpenIssue(owner, "Work"), 250, 1)
	later, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{Since: start.Add(time.Minute), Stepwise: true})
	s.must(err)
	for _, resume := range []string{later.Resume, "damaged", `{"at":{"page":-1}}`} {
		batch, err := s.commentsStep(resume)
		s.must(err)
		assertEqual(t, "missing", missing(refs[:100], batch.Rows), nil)
	}
}

func TestOpenItemsInStepsSurviveAClosing(t *testing.T) {
	for limit, oldest := range map[int]int{0: 2, 200: 50} {
		s := newFixture(t)
		for range 250 {
			s.OpenIssue(owner, "Work")
			s.clock.Advance(time.Second)
		}
		items, _ := inSteps(s, func(resume string) (forge.Batch[forge.Item], error) {
			return s.Bus.(forge.StepLister).OpenItemsStep(s.ctx, s.repo, limit, resume)
		}, func() {
			s.Close(1)
			s.Close(250)
		})
		for number := oldest; number < 250; number++ {
			if !slices.ContainsFunc(items, func(item forge.Item) bool { return item.Number == number }) {
				t.Errorf("#%d is missing with the limit %d", number, limit)
			}
		}
	}
}

func TestAThreadInStepsHoldsNoDraft(t *testing.T) {
	for draftAfter := 1; draftAfter <= 4; draftAfter++ {
		s := newFixture(t, ghtest.Switches{DraftsInFeed: true})
		number := s.OpenPull(owner, "Work", "work")
		refs := []forge.Ref{s.Comment(owner, number, "plain")}
		for range 105 {
			refs = append(refs, s.InlineComment(reviewer, number, "inline"))
		}
		var steps int
		rows, _ := inSteps(s, s.threadStep(forge.Item{Number: number, Pull: true}), func() {
			steps++
			if steps == draftAfter {
				s.DraftComment(writer, number, "drafted")
			}
		})
		assertEqual(t, "missing", missing(refs, rows), nil)
		if slices.ContainsFunc(rows, func(c forge.Comment) bool { return c.Body == "drafted" }) {
			t.Errorf("a draft begun after step %d passes for published", draftAfter)
		}
	}
}
