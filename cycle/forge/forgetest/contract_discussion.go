package forgetest

import (
	"slices"

	"gh-monitor/cycle/forge"
)

// wantVerdict requires the pull request to have one verdict, by Reviewer, and returns it.
func (f *fixture) wantVerdict(number int, approved bool) forge.Review {
	f.t.Helper()
	reviews := f.snapshot(number).Reviews
	isWanted := func(r forge.Review) bool {
		return r.ID != "" && r.Author == string(Reviewer) && r.Approved == approved && !r.Outsider
	}
	if len(reviews) != 1 || !isWanted(reviews[0]) {
		f.t.Fatalf("reviews = %+v, want one by %s with approved %t", reviews, Reviewer, approved)
	}
	return reviews[0]
}

// checkReviews requires a reviewer's latest verdict to stand, with an id that only a new verdict changes.
func checkReviews(f *fixture) {
	number := f.world.OpenPull(Owner, "Reviews", "reviews")
	f.world.Review(Reviewer, number, RequestChanges, "rename it")
	changes := f.wantVerdict(number, false)
	f.world.Review(Reviewer, number, JustComment, "any news?")
	if still := f.wantVerdict(number, false); still.ID != changes.ID {
		f.t.Errorf("a comment changed the verdict's id from %s to %s", changes.ID, still.ID)
	}

	f.world.Review(Reviewer, number, Approve, "")
	approval := f.wantVerdict(number, true)
	if approval.ID == changes.ID {
		f.t.Error("an approval has the id of the change request before it")
	}

	comments := f.discussion(number).Comments
	f.wantBodies(bodiesOf(comments), "rename it", "any news?")
	for _, c := range comments {
		// A forge whose verdicts have no text shows it as a plain comment.
		if c.Key() == "" || (c.Kind == forge.ReviewBody && c.Body == "rename it" && c.URL != changes.URL) {
			f.t.Errorf("the text of a review = %+v, want a key, and the URL of %+v", c, changes)
		}
	}
	for _, review := range f.push(number).Reviews {
		if review.ID != approval.ID {
			f.t.Errorf("a push turned the approval %s into %+v", approval.ID, review)
		}
	}
}

// wantChange requires the discussion to have a new stamp since the snapshot before, and returns the new
// snapshot.
func (f *fixture) wantChange(before forge.Pull, what string) forge.Pull {
	f.t.Helper()
	after := f.queryPull(f.nextQuery(before))
	if after.Talk == nil || after.Talk.Stamp == before.Talk.Stamp {
		f.t.Fatalf("%s went unnoticed", what)
	}
	return after
}

// checkDiscussion requires every change to a pull request's comments and threads to change the discussion's
// stamp, and an unchanged discussion not to be sent again.
func checkDiscussion(f *fixture) {
	number := f.world.OpenPull(Owner, "Talk", "talk")
	pull := f.awaitPull(number, "clean", mergesCleanly)
	plain := f.world.Comment(Owner, number, "plain")
	pull = f.wantChange(pull, "a comment")
	first := f.world.InlineComment(Reviewer, number, "first")
	pull = f.wantChange(pull, "a new thread")
	answer := f.world.InlineReply(Owner, first, "answer")
	pull = f.wantChange(pull, "an inline reply")

	comments := pull.Talk.Comments
	f.wantBodies(bodiesOf(comments), "plain", "first", "answer")
	f.wantComment(comments, plain, Owner, "plain")
	f.wantComment(comments, first, Reviewer, "first")
	f.wantComment(comments, answer, Owner, "answer")
	if !slices.IsSortedFunc(comments, func(x, y forge.Comment) int { return x.CreatedAt.Compare(y.CreatedAt) }) {
		f.t.Errorf("the discussion is not oldest first: %+v", comments)
	}
	if len(pull.Reviews) != 0 {
		f.t.Errorf("comments count as verdicts: %+v", pull.Reviews)
	}
	if same := f.queryPull(f.nextQuery(pull)); same.Talk != nil {
		f.t.Errorf("an unchanged discussion came again, as %q after %q", same.Talk.Stamp, pull.Talk.Stamp)
	}
	opened := f.wantThread(pull.Talk, first, 1, false)
	if threads := pull.Talk.Threads; len(threads) != 1 || !slices.Equal(threads[0].Replies, []string{answer.Key()}) {
		f.t.Errorf("threads = %+v, want one with the reply %s", threads, answer.Key())
	}

	f.world.ResolveThread(first)
	second := f.world.InlineComment(Reviewer, number, "second")
	pull = f.wantChange(pull, "one thread resolved and one opened")
	firstID := f.wantThread(pull.Talk, first, 1, true)
	secondID := f.wantThread(pull.Talk, second, 2, false)
	if firstID != opened || secondID == opened {
		f.t.Errorf("threads = %+v, want %s to keep its id and the other to have its own", pull.Talk.Threads, opened)
	}

	f.world.Delete(plain)
	pull = f.wantChange(pull, "a deletion")
	f.wantBodies(bodiesOf(pull.Talk.Comments), "first", "answer", "second")
}

// wantThread requires a review thread that the comment first opened, with that line and state, and returns its id.
func (f *fixture) wantThread(discussion *forge.Discussion, first forge.Ref, line int, resolved bool) string {
	f.t.Helper()
	for _, got := range discussion.Threads {
		onLine := got.Path == "talk.txt" && got.Line == line
		if got.ID != "" && got.First == first.Key() && got.Resolved == resolved && onLine {
			return got.ID
		}
	}
	f.t.Fatalf("threads = %+v, want that of %s on line %d with resolved %t",
		discussion.Threads, first.Key(), line, resolved)
	return ""
}
