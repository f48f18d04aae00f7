package teaext_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
)

// The replies here are scripted: neither the test Gitea nor a recording has them.

func commentJSON(id int, rest string) string {
	return fmt.Sprintf(`{"id":%d,"html_url":"https://forge.example.invalid/o/r/pulls/1#issuecomment-%[1]d",%s}`, id, rest)
}

func TestTranslatedErrorAndTemporaryRedirect(t *testing.T) {
	s := newStub(t)
	s.answer("GET", "/issues/1", http.StatusNotFound, `{"message":"Das Ziel konnte nicht gefunden werden.","url":""}`)
	_, err := s.client().Threads.Item(t.Context(), stubRepo, 1)
	assertError(t, err, forge.NotFound, "Das Ziel")

	s.answer("POST", "/issues/comments/9/reactions", http.StatusInternalServerError, `{"message":"duplicate key","url":""}`)
	s.Handle("/api/v1/repos/o/old", http.RedirectHandler(stubRoot, http.StatusTemporaryRedirect))
	err = s.client().Bus.Mark(t.Context(), forge.Repo{Owner: "o", Name: "old"}, forge.Ref{ID: 9})
	assertError(t, err, forge.Unavailable, "POST repos/o/r/issues/comments/9/reactions")
}

func TestAccountsOfTheForgeItself(t *testing.T) {
	s := newStub(t)
	s.list("/issues/comments",
		commentJSON(1, `"user":{"id":-1,"login":"Ghost"}`),
		commentJSON(2, `"user":{"id":-2,"login":"forgejo-actions"}`),
		commentJSON(3, `"user":{"id":5,"login":"robot"}`),
		`{"id":4,"html_url":"","user":null}`)
	type author struct {
		Login string
		Bot   bool
	}
	var authors []author
	for _, c := range must(s.client().Bus.Comments(t.Context(), stubRepo, forge.Cursor{}))(t).Rows {
		authors = append(authors, author{Login: c.Author, Bot: c.Bot})
	}
	assertEqual(t, "authors", authors, []author{{Login: "ghost"}, {Login: "forgejo-actions", Bot: true}, {Login: "robot"}})
}

// paged scripts a server that always pages, by size, and leaves out rows that are "".
func (s *stub) paged(path, wrap string, size int, rows []string) {
	s.HandleFunc(stubRoot+path, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		var shown []string
		for i, row := range rows {
			if i/size+1 == max(page, 1) && row != "" {
				shown = append(shown, row)
			}
		}
		w.Header().Set("X-Total-Count", strconv.Itoa(len(rows)))
		fmt.Fprintf(w, wrap, "["+strings.Join(shown, ",")+"]")
	})
}

func TestServerThatPagesEveryList(t *testing.T) {
	s := newStub(t)
	var comments []string
	for id := range 25 {
		comments = append(comments, commentJSON(id+1, `"body":"plain"`))
	}
	s.paged("/issues/1/comments", "%s", 10, comments)
	// Other people's drafts leave the second page empty.
	reviews := make([]string, 21)
	reviews[0], reviews[20] = `{"id":1,"state":"APPROVED"}`, `{"id":21,"state":"COMMENT","comments_count":1}`
	s.paged("/pulls/1/reviews", "%s", 10, reviews)
	s.list("/pulls/1/reviews/21/comments", commentJSON(26, `"body":"inline"`))
	assertEqual(t, "comments", len(must(s.client().Threads.Thread(t.Context(), stubRepo, forge.Item{Number: 1, Pull: true}))(t)), 26)
}
