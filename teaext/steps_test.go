package teaext_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/teaext/teatest"
)

// stepper reads a list in steps, each with a new client, as separate processes would.
type stepper[T any] struct {
	world *teatest.World
	step  func(c *forge.Client, resume string) (forge.Batch[T], error)
	// maxRequests and maxRows bound one step.
	maxRequests, maxRows int
	// between, if set, runs after each step but the last, and is given the steps so far.
	between func(steps int)
}

func (s stepper[T]) read(t *testing.T) []T {
	t.Helper()
	env := newEnv()
	progress := 0
	env.Progress = func(_ string, rows int) { progress = rows }

	var rows []T
	resume := ""
	start := s.world.Requests()
	for steps := 1; steps < 200; steps++ {
		before := s.world.Requests()
		batch := must(s.step(s.world.Client(writer, env), resume))(t)
		requests := s.world.Requests() - before
		if requests > s.maxRequests || len(batch.Rows) > s.maxRows || batch.Now.IsZero() {
			t.Fatalf("step %d took %d requests for %d rows, at %s", steps, requests, len(batch.Rows), batch.Now)
		}

		rows = append(rows, batch.Rows...)
		resume = batch.Resume
		if resume == "" {
			t.Logf("%d rows in %d steps and %d requests", len(rows), steps, s.world.Requests()-start)
			return rows
		}
		assertEqual(t, "progress", progress, len(rows))
		if s.between != nil {
			s.between(steps)
		}
	}
	t.Fatal("the read did not end")
	return nil
}

func commentSteps(t *testing.T, w *teatest.World, since time.Time) stepper[forge.Comment] {
	step := func(c *forge.Client, resume string) (forge.Batch[forge.Comment], error) {
		return c.Bus.Comments(t.Context(), w.Repo(), forge.Cursor{Since: since, Stepwise: true, Resume: resume})
	}
	return stepper[forge.Comment]{world: w, step: step, maxRequests: 3, maxRows: 1000}
}

func threadSteps(t *testing.T, w *teatest.World, item forge.Item) stepper[forge.Comment] {
	step := func(c *forge.Client, resume string) (forge.Batch[forge.Comment], error) {
		return c.Bus.(forge.StepLister).ThreadStep(t.Context(), w.Repo(), item, resume)
	}
	return stepper[forge.Comment]{world: w, step: step, maxRequests: 5, maxRows: 1000}
}

// assertContainsAll checks that every wanted comment was read, and returns the last version of each by key.
func assertContainsAll(t *testing.T, got []forge.Comment, want []forge.Ref) map[string]forge.Comment {
	t.Helper()
	latest := map[string]forge.Comment{}
	for _, comment := range got {
		latest[comment.Key()] = comment
	}
	for _, ref := range want {
		if latest[ref.Key()].Ref != ref {
			t.Fatalf("%s was not read", ref.URL)
		}
	}
	return latest
}

func deleteComment(w *teatest.World, comment forge.Ref) {
	w.API(owner, http.MethodDelete, fmt.Sprintf("issues/comments/%d", comment.ID), nil)
}

func TestShortFeedsTakeOneStepAndNoMoreRequests(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	w.Comment(owner, number, "hello")
	w.InlineComment(reviewer, number, "why?")

	assertSameInSteps(t, w, func(from forge.Cursor) (forge.Batch[forge.Item], error) {
		return c.Bus.Items(t.Context(), w.Repo(), from)
	})
	assertSameInSteps(t, w, func(from forge.Cursor) (forge.Batch[forge.Comment], error) {
		return c.Bus.Comments(t.Context(), w.Repo(), from)
	})
	assertSameInSteps(t, w, func(from forge.Cursor) (forge.Batch[forge.Comment], error) {
		return c.Bus.InlineComments(t.Context(), w.Repo(), from)
	})
}

func assertSameInSteps[T any](t *testing.T, w *teatest.World, read func(forge.Cursor) (forge.Batch[T], error)) {
	t.Helper()
	before := w.Requests()
	whole := must(read(forge.Cursor{}))(t)
	cost := w.Requests() - before
	assertEqual(t, "rows", len(whole.Rows), 1)

	for _, resume := range []string{"", "damaged"} {
		before = w.Requests()
		step := must(read(forge.Cursor{Stepwise: true, Resume: resume}))(t)
		assertEqual(t, "step", step, forge.Batch[T]{Rows: whole.Rows, Now: step.Now})
		assertEqual(t, "requests", w.Requests()-before, cost)
	}
}

func testCommentStepsLoseNothingToChangesBetweenThem(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	items := w.BulkIssues(writer, 5)
	refs := w.BulkComments(owner, teatest.Bulk{Count: 3000, Items: items, Body: "{n}", Over: 24 * time.Hour})

	steps := commentSteps(t, w, time.Now().Add(-48*time.Hour))
	steps.between = func(steps int) {
		deleteComment(w, refs[steps])
		w.Comment(owner, items[0], "new")
		if steps == 2 {
			w.Edit(owner, refs[100], "edited after it was read")
			w.Edit(owner, refs[1500], "edited before it was read")
		}
	}
	latest := assertContainsAll(t, steps.read(t), refs[10:])
	assertEqual(t, "text", latest[refs[100].Key()].Body, "edited after it was read")
	assertEqual(t, "text", latest[refs[1500].Key()].Body, "edited before it was read")
}

func testThousandsOfCommentsInOneSecond(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	items := w.BulkIssues(writer, 1)
	refs := w.BulkComments(owner, teatest.Bulk{Count: 3000, Items: items, Body: "{n}"})
	refs = append(refs, w.Comment(owner, items[0], "the request"))

	steps := commentSteps(t, w, time.Time{})
	steps.maxRows = len(refs)
	assertContainsAll(t, steps.read(t), refs)
}

func testSecondThatIsTooLargeForOneAnswerIsPaged(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	items := w.BulkIssues(writer, 2)
	then := time.Now().Add(-time.Hour)
	w.BulkComments(owner, teatest.Bulk{Count: 5000, Items: items[:1], Body: "to be deleted", Last: then})
	refs := w.BulkComments(owner, teatest.Bulk{Count: 120, Items: items[1:], Body: "{n}", Last: then})
	refs = append(refs, w.Comment(owner, items[1], "later"))

	steps := commentSteps(t, w, then)
	steps.between = func(steps int) {
		if steps == 5 {
			w.API(owner, http.MethodDelete, fmt.Sprint("issues/", items[0]), nil)
			w.Edit(owner, refs[100], "edited")
		}
	}
	latest := assertContainsAll(t, steps.read(t), refs)
	assertEqual(t, "text", latest[refs[100].Key()].Body, "edited")
}

func testItemStepsLoseNothingToChangesBetweenThem(t *testing.T, server *teatest.Server) {
	lists := map[string]func(*testing.T, *forge.Client, forge.Repo, string) (forge.Batch[forge.Item], error){
		"changed": func(t *testing.T, c *forge.Client, repo forge.Repo, resume string) (forge.Batch[forge.Item], error) {
			return c.Bus.Items(t.Context(), repo, forge.Cursor{Stepwise: true, Resume: resume})
		},
		"open": func(t *testing.T, c *forge.Client, repo forge.Repo, resume string) (forge.Batch[forge.Item], error) {
			return c.Bus.(forge.StepLister).OpenItemsStep(t.Context(), repo, 10, resume)
		},
	}
	for name, list := range lists {
		t.Run(name, func(t *testing.T) {
			w := server.NewRepo(t)
			numbers := w.BulkIssues(writer, 160)
			steps := stepper[forge.Item]{world: w, maxRequests: 1, maxRows: 50}
			steps.step = func(c *forge.Client, resume string) (forge.Batch[forge.Item], error) {
				return list(t, c, w.Repo(), resume)
			}
			steps.between = func(steps int) {
				switch steps {
				case 1: // the newest come first, so these pull unread rows onto the page that was read
					for _, number := range []int{160, 159, 111} {
						w.API(owner, http.MethodDelete, fmt.Sprint("issues/", number), nil)
					}
					w.Close(158)
				case 4:
					w.BulkIssues(writer, 60)
				}
			}

			items := steps.read(t)
			for _, number := range numbers {
				if !slices.ContainsFunc(items, func(i forge.Item) bool { return i.Number == number }) {
					t.Errorf("#%d was not read", number)
				}
			}
		})
	}
}

func TestItemStepsUnderALowerPageCap(t *testing.T) {
	s := newStub(t)
	const count, pageCap = 95, 20
	var withTotal bool
	s.HandleFunc("GET "+stubRoot+"/issues", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("limit"))
		page, _ := strconv.Atoi(r.FormValue("page"))
		size = min(size, pageCap)
		var rows []map[string]int
		for i := (page - 1) * size; i < min(page*size, count); i++ {
			rows = append(rows, map[string]int{"id": count - i, "number": count - i})
		}
		if withTotal {
			w.Header().Set("X-Total-Count", strconv.Itoa(count))
		}
		_ = json.NewEncoder(w).Encode(rows)
	})

	for _, withTotal = range []bool{true, false} {
		from := forge.Cursor{Stepwise: true}
		rows := 0
		for range count {
			batch := must(s.client().Bus.Items(t.Context(), stubRepo, from))(t)
			rows += len(batch.Rows)
			from.Resume = batch.Resume
			if from.Resume == "" {
				break
			}
		}
		assertEqual(t, "rows", rows, count)
		assertEqual(t, "resume", from.Resume, "")
	}
}

func testInlineCommentSteps(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	deleted := w.OpenPull(writer, "deleted between steps", "other")
	w.InlineComment(reviewer, deleted, "gone")
	number := w.OpenPull(writer, "change", "work")
	var refs []forge.Ref
	for range 10 {
		refs = append(refs, w.InlineComment(reviewer, number, "remark"))
	}
	w.BulkIssues(writer, 60) // puts the pull requests on the second page

	steps := stepper[forge.Comment]{world: w, maxRequests: 9, maxRows: 8}
	steps.step = func(c *forge.Client, resume string) (forge.Batch[forge.Comment], error) {
		return c.Bus.InlineComments(t.Context(), w.Repo(), forge.Cursor{Stepwise: true, Resume: resume})
	}
	steps.between = func(steps int) {
		if steps == 2 {
			w.API(owner, http.MethodDelete, fmt.Sprint("issues/", deleted), nil)
		}
	}
	assertContainsAll(t, steps.read(t), refs)
}

func testThreadSteps(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	c := w.Client(writer, newEnv())
	item := forge.Item{Number: w.OpenPull(writer, "change", "work"), Pull: true}
	refs := w.BulkComments(owner, teatest.Bulk{Count: 2500, Items: []int{item.Number}, Body: "{n}", Over: time.Hour})
	refs = append(refs, w.InlineComment(reviewer, item.Number, "why?"))

	steps := threadSteps(t, w, item)
	steps.between = func(steps int) { deleteComment(w, refs[steps]) }
	assertContainsAll(t, steps.read(t), refs[10:])

	_, err := c.Bus.(forge.StepLister).ThreadStep(t.Context(), w.Repo(), forge.Item{Number: 9}, "")
	assertError(t, err, forge.NotFound, "issues/9")
}
