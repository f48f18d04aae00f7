package teatest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

const (
	draftPrefix = "WIP: "
	fileLines   = 200 // room for review threads
)

// commit adds a file to a branch, and returns the hash.
func (w *World) commit(branch, path, content string) string {
	w.t.Helper()
	change := object{"branch": branch, "content": base64.StdEncoding.EncodeToString([]byte(content))}
	return w.API(forgetest.Owner, http.MethodPost, "contents/"+path, change).Get("commit.sha").Str
}

// AddFile commits a new file to main and returns the hash.
func (w *World) AddFile(path, content string) string {
	w.t.Helper()
	return w.commit("main", path, content)
}

// OpenPull opens a pull request from a new branch that adds BRANCH.txt.
func (w *World) OpenPull(as forgetest.User, title, branch string) int {
	w.t.Helper()
	var content strings.Builder
	for line := range fileLines {
		fmt.Fprintf(&content, "line %d\n", line+1)
	}
	head := w.pushNewBranch(branch, branch+".txt", content.String())
	pull := w.API(as, http.MethodPost, "pulls", object{"title": title, "head": branch, "base": "main"})
	number := int(pull.Get("number").Int())
	w.branches.Store(number, branch)
	w.heads.Store(number, head)

	if !pull.Get("mergeable").Bool() {
		w.AwaitMergeable(number)
	}
	return number
}

// AwaitMergeable waits for the conflict check of a pull request that has no conflict.
func (w *World) AwaitMergeable(number int) {
	w.t.Helper()
	w.await("the conflict check", func() bool {
		pull := w.get("pulls/%d", number)
		return pull.Get("mergeable").Bool() || pull.Get("draft").Bool()
	})
}

// branch returns a pull request's branch. It asks Gitea only if it must, since Gitea runs git a dozen times to
// describe a pull request.
func (w *World) branch(number int) string {
	w.t.Helper()
	if name, ok := w.branches.Load(number); ok {
		return name.(string)
	}
	return w.get("pulls/%d", number).Get("head.label").Str
}

// head returns a pull request's head commit. Like branch, it asks Gitea only if it must.
func (w *World) head(number int) string {
	w.t.Helper()
	if sha, ok := w.heads.Load(number); ok {
		return sha.(string)
	}
	return w.get("pulls/%d", number).Get("head.sha").Str
}

// Push adds a commit to the pull request and returns its hash. Gitea's conflict check may still be running when it
// returns: see AwaitMergeable.
func (w *World) Push(number int) string {
	w.t.Helper()
	sha := w.commit(w.branch(number), fmt.Sprintf("push-%d.txt", w.nextSerial()), "more\n")
	w.heads.Store(number, sha)

	w.await("the push to reach the pull request", func() bool {
		pushes := w.get("issues/%d/timeline", number).Get(`#(type=="pull_push")#.body`).Raw
		if !strings.Contains(pushes, sha) {
			return false
		}
		return strings.Contains(w.get("git/refs/pull/%d/head", number).Raw, sha)
	})

	notYetStale := func(review gjson.Result) bool {
		commit := review.Get("commit_id").Str
		return commit != "" && commit != sha && !review.Get("stale").Bool()
	}
	w.await("the reviews to go stale", func() bool {
		return !slices.ContainsFunc(w.get("pulls/%d/reviews", number).Array(), notYetStale)
	})
	return sha
}

// SetCheck posts a commit status on the head.
func (w *World) SetCheck(number int, name string, state forge.CheckState) {
	w.t.Helper()
	words := map[forge.CheckState]string{
		forge.CheckPending: "pending",
		forge.CheckPassed:  "success",
		forge.CheckFailed:  "failure",
	}
	word, known := words[state]
	if !known {
		w.t.Fatalf("a commit status on Gitea cannot be %q", state)
	}
	w.SetStatus(number, name, word, "")
}

// SetStatus posts a commit status on the head with any word, such as "skipped" or "warning".
func (w *World) SetStatus(number int, name, word, description string) {
	w.t.Helper()
	link := fmt.Sprintf("%s/ci/%d", w.server.URL, w.nextSerial())
	status := object{"context": name, "state": word, "description": description, "target_url": link}
	w.API(forgetest.Owner, http.MethodPost, "statuses/"+w.head(number), status)
}

// CancelCheck posts the status that Actions gives a cancelled job. CancelJob cancels a real one.
func (w *World) CancelCheck(number int, name string) {
	w.t.Helper()
	w.SetStatus(number, name, "failure", "Has been cancelled")
}

// Conflict adds the pull request's file to main, with other content.
func (w *World) Conflict(number int) {
	w.t.Helper()
	file := w.branch(number) + ".txt"
	w.AddFile(file, "something else\n")
	// The API does not tell a conflict from a check in progress, but the page does.
	w.await("the conflict", func() bool {
		return strings.Contains(w.pullPage(number), "changes conflicting with the target branch")
	})
}

// SetDraft changes the title, which is how Gitea marks a draft.
func (w *World) SetDraft(number int, draft bool) {
	w.t.Helper()
	title := strings.TrimPrefix(w.get("issues/%d", number).Get("title").Str, draftPrefix)
	if draft {
		title = draftPrefix + title
	}
	w.editItem(number, object{"title": title})
}
