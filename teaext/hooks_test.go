package teaext_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestHookDeliversSignedEvents(t *testing.T) {
	w, asWriter := newRepo(t)
	const secret = "a secret, with a comma"
	events := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mac := hmac.New(sha256.New, []byte(secret))
		_, _ = io.Copy(mac, r.Body)
		assertEqual(t, "signature", r.Header.Get("X-Hub-Signature-256"), fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		events <- r.Header.Get("X-Gitea-Event")
	}))
	defer receiver.Close()

	_, err := asWriter.Hooks.AddHook(t.Context(), w.Repo(), receiver.URL, secret)
	assertError(t, err, forge.Forbidden, "admin rights")
	_, err = asWriter.Hooks.Hooks(t.Context(), w.Repo())
	assertError(t, err, forge.Forbidden, "admin rights")

	hooks := w.Client(owner, newEnv()).Hooks
	hook := must(hooks.AddHook(t.Context(), w.Repo(), receiver.URL, secret))(t)
	assertEqual(t, "hooks", must(hooks.Hooks(t.Context(), w.Repo()))(t), []forge.Hook{{ID: hook.ID, URL: receiver.URL, Active: true}})

	w.AddWorkflow("ci.yml", "workflow_dispatch")
	w.Dispatch("ci.yml")
	number := w.OpenPull(writer, "change", "work")
	w.Comment(reviewer, number, "hello")
	w.InlineComment(reviewer, number, "why?")
	w.Review(reviewer, number, forgetest.Approve, "")
	w.SetCheck(number, "test", forge.CheckFailed)
	awaited := map[string]bool{"push": true, "workflow_run": true, "pull_request": true, "issue_comment": true, "pull_request_comment": true, "pull_request_approved": true, "status": true}
	deadline := time.After(2 * time.Minute)
	for len(awaited) > 0 {
		select {
		case event := <-events:
			delete(awaited, event)
		case <-deadline:
			t.Fatalf("no delivery came for %v", slices.Sorted(maps.Keys(awaited)))
		}
	}

	assertError(t, asWriter.Hooks.RemoveHook(t.Context(), w.Repo(), hook.ID), forge.Forbidden, "admin rights")
	assertError(t, hooks.RemoveHook(t.Context(), w.Repo(), ".."), forge.NotFound, "webhook list")
	noError(t, hooks.RemoveHook(t.Context(), w.Repo(), hook.ID))
	assertEqual(t, "hooks after removal", must(hooks.Hooks(t.Context(), w.Repo()))(t), nil)
}
