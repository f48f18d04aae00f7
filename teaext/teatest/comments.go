package teatest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// commentPath returns the API path of a comment or a description, below the repository.
func commentPath(comment forge.Ref) string {
	if comment.Kind == forge.Description {
		return fmt.Sprintf("issues/%d", comment.Number)
	}
	return fmt.Sprintf("issues/comments/%d", comment.ID)
}

func commentRef(number int, kind forge.Kind, comment gjson.Result) forge.Ref {
	return forge.Ref{Number: number, Kind: kind, ID: comment.Get("id").Int(), URL: comment.Get("html_url").Str}
}

// Comment adds to the conversation.
func (w *World) Comment(as forgetest.User, number int, body string) forge.Ref {
	w.t.Helper()
	comment := w.API(as, http.MethodPost, fmt.Sprintf("issues/%d/comments", number), object{"body": body})
	return commentRef(number, forge.Conversation, comment)
}

// Edit replaces a comment's text. It first waits for the next second, because Gitea shows an edit only as a
// later updated_at.
func (w *World) Edit(as forgetest.User, comment forge.Ref, body string) {
	w.t.Helper()
	w.NextSecond()
	w.API(as, http.MethodPatch, commentPath(comment), object{"body": body})
}

// Delete deletes a comment of any kind.
func (w *World) Delete(comment forge.Ref) {
	w.t.Helper()
	// This uses the web form, because the API does not delete review comments.
	w.Browse(forgetest.Owner, fmt.Sprintf("comments/%d/delete", comment.ID), url.Values{})
}

// Bodies lists the text of an item's published comments, oldest first.
func (w *World) Bodies(number int) []string {
	w.t.Helper()
	comments := w.get("issues/%d/comments", number).Array()
	if w.get("issues/%d", number).Get("pull_request").IsObject() {
		comments = append(comments, w.inlineComments(number)...)
		for _, event := range w.get("issues/%d/timeline", number).Array() {
			if event.Get("type").Str == "review" && event.Get("body").Str != "" {
				comments = append(comments, event)
			}
		}
	}

	slices.SortFunc(comments, byID)
	var bodies []string
	for _, c := range comments {
		bodies = append(bodies, c.Get("body").Str)
	}
	return bodies
}

func byID(a, b gjson.Result) int { return cmp.Compare(a.Get("id").Int(), b.Get("id").Int()) }

// React adds a 👀.
func (w *World) React(as forgetest.User, comment forge.Ref) {
	w.t.Helper()
	w.API(as, http.MethodPost, commentPath(comment)+"/reactions", object{"content": "eyes"})
}

// Eyes lists who has put a 👀 on the comment.
func (w *World) Eyes(comment forge.Ref) []forgetest.User {
	w.t.Helper()
	var who []forgetest.User
	for _, login := range w.get("%s/reactions", commentPath(comment)).Get(`#(content=="eyes")#.user.login`).Array() {
		who = append(who, forgetest.User(login.Str))
	}
	return who
}
