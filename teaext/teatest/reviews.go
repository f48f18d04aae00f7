package teatest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// Review submits a review without inline comments.
func (w *World) Review(as forgetest.User, number int, verdict forgetest.Verdict, body string) {
	w.t.Helper()
	events := map[forgetest.Verdict]string{
		forgetest.Approve:        "APPROVED",
		forgetest.RequestChanges: "REQUEST_CHANGES",
		forgetest.JustComment:    "COMMENT",
	}
	w.API(as, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", number), object{"event": events[verdict], "body": body})
}

// RequestReview asks the user for a review, or for another one.
func (w *World) RequestReview(number int, from forgetest.User) {
	w.t.Helper()
	path := fmt.Sprintf("pulls/%d/requested_reviewers", number)
	w.API(forgetest.Owner, http.MethodPost, path, object{"reviewers": []forgetest.User{from}})
}

// DismissReview has Owner dismiss the user's latest approval or change request.
func (w *World) DismissReview(number int, of forgetest.User) {
	w.t.Helper()
	for _, review := range slices.Backward(w.get("pulls/%d/reviews", number).Array()) {
		state := review.Get("state").Str
		if review.Get("user.login").Str == string(of) && (state == "APPROVED" || state == "REQUEST_CHANGES") {
			path := fmt.Sprintf("pulls/%d/reviews/%s/dismissals", number, review.Get("id"))
			w.API(forgetest.Owner, http.MethodPost, path, object{"message": "Please look again."})
			return
		}
	}
	w.t.Fatalf("%s has no review to dismiss on #%d", of, number)
}

func (w *World) nextLine(number int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastLine[number]++
	return w.lastLine[number]
}

// InlineComment opens a thread on the next line of the pull request's file.
func (w *World) InlineComment(as forgetest.User, number int, body string) forge.Ref {
	w.t.Helper()
	comment := object{"path": w.branch(number) + ".txt", "new_position": w.nextLine(number), "body": body}
	review := w.API(as, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", number), object{
		"event":    "COMMENT",
		"comments": []object{comment},
	})
	return w.newestReviewComment(number, review.Get("id").Int())
}

// newestReviewComment returns the Ref of a review's last comment. Its Place is the one that the adapter gives a
// comment on an added line.
func (w *World) newestReviewComment(number int, review int64) forge.Ref {
	w.t.Helper()
	comment := slices.MaxFunc(w.get("pulls/%d/reviews/%d/comments", number, review).Array(), byID)
	ref := commentRef(number, forge.Inline, comment)
	path := comment.Get("path").Str
	ref.Place = forge.Digest(path, comment.Get("position").String(), "0", comment.Get("commit_id").Str)
	return ref
}

// DraftComment starts a review with one inline comment, and submit publishes it. It uses the web form,
// because the API requires a review to have a text.
func (w *World) DraftComment(as forgetest.User, number int, body string) (submit func()) {
	w.t.Helper()
	w.commentOnLine(as, number, w.branch(number)+".txt", strconv.Itoa(w.nextLine(number)), body, url.Values{})
	return func() {
		w.t.Helper()
		head := w.head(number)
		w.Browse(as, fmt.Sprintf("pulls/%d/files/reviews/submit", number), url.Values{
			"type":      {"comment"},
			"commit_id": {head},
		})
	}
}

// InlineReply answers as a browser does: the reply joins the first comment's review.
func (w *World) InlineReply(as forgetest.User, to forge.Ref, body string) forge.Ref {
	w.t.Helper()
	comments := w.inlineComments(to.Number)
	i := slices.IndexFunc(comments, func(c gjson.Result) bool { return c.Get("id").Int() == to.ID })
	if i < 0 {
		w.t.Fatalf("no review comment %d on #%d", to.ID, to.Number)
	}
	review := comments[i].Get("pull_request_review_id")
	form := url.Values{"reply": {review.String()}, "single_review": {"true"}}
	w.commentOnLine(as, to.Number, comments[i].Get("path").Str, comments[i].Get("position").String(), body, form)
	return w.newestReviewComment(to.Number, review.Int())
}

// commentOnLine submits the web form for an inline comment, with any extra fields that form already has.
func (w *World) commentOnLine(as forgetest.User, number int, path, line, body string, form url.Values) {
	w.t.Helper()
	form.Set("origin", "diff")
	form.Set("side", "proposed")
	form.Set("path", path)
	form.Set("line", line)
	form.Set("content", body)
	form.Set("latest_commit_id", w.head(number))
	w.Browse(as, fmt.Sprintf("pulls/%d/files/reviews/comments", number), form)
}

// ResolveThread resolves as a browser does, since the API cannot.
func (w *World) ResolveThread(first forge.Ref) {
	w.t.Helper()
	form := url.Values{"origin": {"diff"}, "action": {"Resolve"}, "comment_id": {strconv.FormatInt(first.ID, 10)}}
	w.Browse(forgetest.Owner, "issues/resolve_conversation", form)
}

// inlineComments lists a pull request's published inline comments.
func (w *World) inlineComments(number int) []gjson.Result {
	w.t.Helper()
	var comments []gjson.Result
	for _, review := range w.get("pulls/%d/reviews", number).Array() {
		if review.Get("state").Str != "PENDING" {
			comments = append(comments, w.get("pulls/%d/reviews/%s/comments", number, review.Get("id")).Array()...)
		}
	}
	return comments
}
