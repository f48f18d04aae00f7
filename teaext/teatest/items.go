package teatest

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// OpenIssue opens an issue.
func (w *World) OpenIssue(as forgetest.User, title string) int {
	w.t.Helper()
	return int(w.API(as, http.MethodPost, "issues", object{"title": title}).Get("number").Int())
}

// OpenDescribed opens an issue with a description, and returns the description's Ref.
func (w *World) OpenDescribed(as forgetest.User, title, body string) forge.Ref {
	w.t.Helper()
	return descriptionRef(w.API(as, http.MethodPost, "issues", object{"title": title, "body": body}))
}

// Description returns the Ref of an item's description.
func (w *World) Description(number int) forge.Ref {
	w.t.Helper()
	return descriptionRef(w.get("issues/%d", number))
}

func descriptionRef(item gjson.Result) forge.Ref {
	return forge.Item{Number: int(item.Get("number").Int()), URL: item.Get("html_url").Str}.Description().Ref
}

func (w *World) editItem(number int, change object) {
	w.t.Helper()
	w.API(forgetest.Owner, http.MethodPatch, fmt.Sprintf("issues/%d", number), change)
}

// Close closes an item.
func (w *World) Close(number int) {
	w.t.Helper()
	w.editItem(number, object{"state": "closed"})
}

// Reopen reopens an item.
func (w *World) Reopen(number int) {
	w.t.Helper()
	w.editItem(number, object{"state": "open"})
}

// Lock makes Gitea refuse Reader's comments and reactions.
func (w *World) Lock(number int) {
	w.t.Helper()
	// This uses the web form, because only Gitea's API has a route for it.
	w.Browse(forgetest.Owner, fmt.Sprintf("issues/%d/lock", number), url.Values{"reason": {"Resolved"}})
}
