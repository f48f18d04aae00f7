package forgetest

import (
	"slices"

	"gh-monitor/cycle/forge"
)

func (s *stage) wantVerdict(number int, approved bool) forge.Review {
	s.Helper()
	reviews := s.snapshot(number).Reviews
	if len(reviews) != 1 || reviews[0].ID == "" || reviews[0].Author != string(Reviewer) || reviews[0].Approved != approved || reviews[0].Outsider {
		s.Fatalf("reviews = %+v, want one by %s with approved %t", reviews, Reviewer, approved)
	}
	return reviews[0]
}

func checkReviews(s *stage) {
	number := s.world.OpenPull(Owner, "Reviews", "reviews")
	s.world.Review(Reviewer, number, RequestChanges, "rename it")
	changes := s.wantVerdict(number, false)
	s.world.Review(Reviewer, number, JustComment, "any news?")
	if still := s.wantVerdict(number, false); still.ID != changes.ID {
		s.Errorf("a comment changed the verdict's id from %s to %s", changes.ID, still.ID)
	}
	s.world.Review(Reviewer, number, Approve, "")
	approval := s.wantVerdict(number, true)
	if approval.ID == changes.ID {
		s.Error("an approval has the id of the change request before it")
	}

	comments := s.talk(number).Comments
	s.wantBodies(bodiesOf(comments), "rename it", "any news?")
	for _, c := range comments {
		// A forge whose verdicts have no text shows it as a plain comment.
		if c.Key() == "" || (c.Kind == forge.ReviewBody && c.Body == "rename it" && c.URL != changes.URL) {
			s.Errorf("the text of a review = %+v, want a key, and the URL of %+v", c, changes)
		}
	}
	for _, review := range s.push(number).Reviews {
		if review.ID != approval.ID {
			s.Errorf("a push turned the approval %s into %+v", approval.ID, review)
		}
	}
}

// changed requires a change to show through the stamp of the snapshot before it.
func (s *stage) changed(before forge.Pull, what string) forge.Pull {
	s.Helper()
	after := s.ask(s.again(before))
	if after.Talk == nil || after.Talk.Stamp == before.Talk.Stamp {
		s.Fatalf("%s went unnoticed", what)
	}
	return after
}

func checkTalk(s *stage) {
	number := s.world.OpenPull(Owner, "Talk", "talk")
	pull := s.await(number, "clean", mergesCleanly)
	plain := s.world.Comment(Owner, number, "plain")
	pull = s.changed(pull, "a comment")
	first := s.world.InlineComment(Reviewer, number, "first")
	pull = s.changed(pull, "a new thread")
	answer := s.world.InlineReply(Owner, first, "answer")
	pull = s.changed(pull, "an inline reply")

	comments := pull.Talk.Comments
	s.wantBodies(bodiesOf(comments), "plain", "first", "answer")
	s.wantComment(comments, plain, Owner, "plain")
	s.wantComment(comments, first, Reviewer, "first")
	s.wantComment(comments, answer, Owner, "answer")
	if !slices.IsSortedFunc(comments, func(x, y forge.Comment) int { return x.CreatedAt.Compare(y.CreatedAt) }) {
		s.Errorf("the talk is not oldest first: %+v", comments)
	}
	if len(pull.Reviews) != 0 {
		s.Errorf("comments count as verdicts: %+v", pull.Reviews)
	}
	if same := s.ask(s.again(pull)); same.Talk != nil {
		s.Errorf("an unchanged talk came again, as %q after %q", same.Talk.Stamp, pull.Talk.Stamp)
	}
	opened := s.wantThread(pull.Talk, first, 1, false)
	if threads := pull.Talk.Threads; len(threads) != 1 || !slices.Equal(threads[0].Replies, []string{answer.Key()}) {
		s.Errorf("threads = %+v, want one with the reply %s", threads, answer.Key())
	}

	s.world.ResolveThread(first)
	second := s.world.InlineComment(Reviewer, number, "second")
	pull = s.changed(pull, "one thread resolved and one opened")
	if s.wantThread(pull.Talk, first, 1, true) != opened || s.wantThread(pull.Talk, second, 2, false) == opened {
		s.Errorf("threads = %+v, want %s to keep its id and the other to have its own", pull.Talk.Threads, opened)
	}
	s.world.Delete(plain)
	pull = s.changed(pull, "a deletion")
	s.wantBodies(bodiesOf(pull.Talk.Comments), "first", "answer", "second")
}

// wantThread returns the id of the thread that a comment opened.
func (s *stage) wantThread(talk *forge.Talk, first forge.Ref, line int, resolved bool) string {
	s.Helper()
	for _, got := range talk.Threads {
		if got.ID != "" && got.First == first.Key() && got.Resolved == resolved && got.Path == "talk.txt" && got.Line == line {
			return got.ID
		}
	}
	s.Fatalf("threads = %+v, want that of %s on line %d with resolved %t", talk.Threads, first.Key(), line, resolved)
	return ""
}
