package bbtest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge/forgetest"
)

// TestTraps checks the API's pitfalls with a naive client, because the adapter avoids them and so never shows them.
func TestTraps(t *testing.T) {
	w := New(t, forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)))
	for range 11 {
		w.StartPipeline(Pipeline{Pull: w.OpenPull(forgetest.Writer, "Title", "branch")})
	}
	w.ResolveThread(w.InlineComment(forgetest.Reviewer, 1, "Why?"))
	w.Close(2)
	get := func(url, path string) string {
		r, err := http.NewRequest(http.MethodGet, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		r.Header.Set("Authorization", "Bearer "+token(forgetest.Owner))
		res, err := w.server.Client().Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(res.Body)
		return gjson.GetBytes(body, path).String()
	}
	repo := w.repoURL()
	next := get(repo+"/pipelines", "next")
	for _, c := range []struct{ url, path, want string }{
		{repo + "/pullrequests?pagelen=51", "error.message", "Invalid pagelen"},
		{repo + "/pullrequests/1/activity?pagelen=51", "error.message", "Invalid pagelen"},
		{repo + "/pullrequests", "size", "10"},
		{repo + "/pullrequests?state=OPEN&state=DECLINED", "size", "11"},
		{repo + "/pullrequests?q=id>9&sort=-id", "values.#.id", "[11,10]"},
		{repo + "/pullrequests?q=title=Title", "type", "error"},
		{repo + "/pullrequests", "values.0.participants", ""},
		{repo + "/pullrequests?fields=+values.participants", "values", ""},
		{repo + "/pullrequests?fields=%2Bvalues.participants", "values.0.participants.#", "1"},
		{repo + "/pullrequests/1", "source.commit.hash", get(repo+"/pipelines/1", "target.commit.hash")[:12]},
		{repo + "/pullrequests/1?fields=id,source.branch", "@this", `{"id":1,"source":{"branch":{"name":"branch"}}}`},
		{repo + "/pullrequests/1?fields=-links", "links", ""},
		{repo + "/pullrequests/1/comments", "values.0.resolution", "{}"},
		{repo + "/pipelines", "values.0.build_number", "1"},
		{repo + "/pipelines?q=build_number=3", "size", "11"},
		{repo + "/pipelines?target.selector.type=pull-requests", "size", "0"},
		{repo + "/pipelines?fields=values.build_number", "next", ""},
		{next, "values.#.build_number", "[11]"},
		{next + "&pagelen=10", "error.message", "Invalid page"},
	} {
		if got := strings.TrimSpace(get(c.url, c.path)); got != c.want {
			t.Errorf("%s: %s is %s, want %s", c.url, c.path, got, c.want)
		}
	}
}
