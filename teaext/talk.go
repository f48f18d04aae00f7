package teaext

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// standing is each reviewer's latest verdict, unless that was dismissed.
func standing(reviews []review) []review {
	latest := map[int64]review{}
	for _, r := range reviews {
		if (r.State == approved || r.State == changesRequested) && r.ID > latest[r.User.ID].ID {
			latest[r.User.ID] = r
		}
	}
	all := slices.SortedFunc(maps.Values(latest), func(a, b review) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(all, func(r review) bool { return r.Dismissed })
}

func verdicts(reviews []review) []forge.Review {
	return convert(standing(reviews), func(r review) forge.Review {
		// Asking for another review moves the official mark to the request.
		official := slices.ContainsFunc(reviews, func(other review) bool { return other.User.ID == r.User.ID && other.Official })
		return forge.Review{ID: formatID(r.ID), Author: r.User.name(), Approved: r.State == approved, Outsider: !official, URL: r.URL}
	})
}

func talkOf(number int, conversation []forge.Comment, reviews []review) forge.Talk {
	comments := slices.Concat(conversation, inlineComments(number, reviews))
	for _, r := range reviews {
		// The text is stored as a comment, whose id is what reactions need.
		if _, id := parseCommentURL(r.URL); r.published() && id != 0 && strings.TrimSpace(r.Body) != "" {
			text := comment{record{id}, r.User, r.Body, r.URL, r.SubmittedAt, r.UpdatedAt}.as(forge.ReviewBody, number)
			text.Edited = false // submitting and dismissing move its time too
			comments = append(comments, text)
		}
	}
	talk := forge.Talk{Comments: oldestFirst(comments), Threads: threadsOf(reviews)}
	talk.Stamp = forge.Digest(fmt.Sprintf("%#v", talk), fmt.Sprintf("%#v", verdicts(reviews)))
	return talk
}

// place is what the comments of one thread share, as the API has no thread id.
type place struct {
	path             string
	newLine, oldLine int
	// commit last changed a new line. A comment on other code that has since taken
	// that line starts another thread.
	commit string
}

func threadsOf(reviews []review) []forge.ReviewThread {
	var comments []reviewComment
	for _, r := range reviews {
		comments = append(comments, r.comments...)
	}
	slices.SortFunc(comments, func(a, b reviewComment) int { return cmp.Compare(a.ID, b.ID) })

	var threads []forge.ReviewThread
	index := map[place]int{}
	for _, c := range comments {
		at := place{path: c.Path, newLine: c.NewLine, oldLine: c.OldLine}
		if c.NewLine != 0 {
			at.commit = c.Commit
		}
		if i, ok := index[at]; ok {
			threads[i].Replies = append(threads[i].Replies, forge.CommentKey(c.URL))
			continue
		}
		index[at] = len(threads)
		threads = append(threads, forge.ReviewThread{
			ID:       formatID(c.ID),
			Resolved: c.Resolver != nil,
			Path:     c.Path,
			Line:     cmp.Or(c.NewLine, c.OldLine),
			First:    forge.CommentKey(c.URL),
		})
	}
	return threads
}
