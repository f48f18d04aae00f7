package bbtest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

const (
	apiRoot   = "/2.0"
	repoRoute = "/repositories/{workspace}/{repo_slug}"
	pullRoute = repoRoute + "/pullrequests/{pull_request_id}"
	// timeFormat is how times are written everywhere except in Pipelines.
	timeFormat = "2006-01-02T15:04:05.000000+00:00"
)

// Exchange is a request and its reply.
type Exchange struct {
	Method string
	URI    string
	Route  string // as Atlassian's OpenAPI document spells it; empty if none answered
	Status int
	Body   []byte
}

// call is an authenticated request.
type call struct {
	*http.Request
	user  forgetest.User
	query url.Values
	pull  *pull // nil unless the path names a pull request
}

// routes returns the API. Each route lists the scopes that a token needs for it.
func (w *World) routes() *http.ServeMux {
	mux := http.NewServeMux()
	route := func(method, path string, handle func(call) reply, scopes ...string) {
		mux.HandleFunc(method+" "+apiRoot+path, func(out http.ResponseWriter, r *http.Request) {
			w.dispatch(r, scopes, handle).write(out)
		})
	}

	route("GET", "/user", w.getUser, ScopeUser)
	route("GET", "/hook_events", listEventSubjects)
	route("GET", repoRoute, func(call) reply { return okReply(w.renderRepository(workspace)) }, ScopeRepository)
	route("GET", repoRoute+"/pullrequests", w.listPulls, ScopePullRequest)
	route("GET", pullRoute, func(c call) reply { return okReply(w.renderPull(c.pull)) }, ScopePullRequest)
	route("GET", pullRoute+"/activity", w.listActivity, ScopePullRequest)
	route("GET", pullRoute+"/comments", w.listComments, ScopePullRequest)
	route("POST", pullRoute+"/comments", w.postComment, ScopePullRequest)
	route("GET", pullRoute+"/statuses", w.listStatuses, ScopePullRequest)
	route("GET", pullRoute+"/mergeability/checks", w.listMergeChecks, ScopePullRequest)
	route("GET", pullRoute+"/conflicts", w.redirectToConflicts, ScopePullRequest)
	route("GET", repoRoute+"/file-conflicts/{spec}", w.listConflicts)
	route("GET", repoRoute+"/pipelines", w.listPipelines, ScopePipeline)
	route("GET", repoRoute+"/pipelines/{pipeline_uuid}", w.getPipeline, ScopePipeline)
	route("GET", repoRoute+"/pipelines/{pipeline_uuid}/steps", w.listSteps, ScopePipeline)
	route("GET", repoRoute+"/hooks", adminOnly(w.listHooks), ScopeReadWebhook)
	route("POST", repoRoute+"/hooks", adminOnly(w.addHook),
		ScopeReadWebhook, ScopeWriteWebhook, ScopeRepository, ScopePullRequest)
	route("DELETE", repoRoute+"/hooks/{uid}", adminOnly(w.removeHook), ScopeDeleteWebhook)
	mux.HandleFunc("/", func(out http.ResponseWriter, _ *http.Request) { noRoute().write(out) })
	return mux
}

// handler returns the server's handler, which applies faults and logs every exchange.
func (w *World) handler() http.Handler {
	mux := w.routes()
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		// The body is read first, so that a slow client cannot hold the lock.
		sent, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(sent))

		w.mu.Lock()
		beforeRequest := w.beforeRequest
		w.mu.Unlock()
		exchange := Exchange{Method: r.Method, URI: r.RequestURI}
		if beforeRequest != nil {
			beforeRequest(exchange)
		}

		defer w.lock()()
		answer, route := w.respond(mux, r)
		exchange.Route = route
		exchange.Status = answer.Code
		exchange.Body = answer.Body.Bytes()
		w.log = append(w.log, exchange)

		maps.Copy(out.Header(), answer.Header())
		out.Header().Set("Date", w.clock.Now().UTC().Format(http.TimeFormat))
		if w.quirks.QuotaHeaders {
			out.Header().Set("X-RateLimit-Limit", "1000, 1000;w=3600")
			out.Header().Set("X-RateLimit-Resource", "api")
		}
		out.WriteHeader(answer.Code)
		_, _ = out.Write(exchange.Body)
	})
}

// respond records the answer to a request, and returns it with the route that gave it. If a fault gave it, the
// route is empty.
func (w *World) respond(mux *http.ServeMux, r *http.Request) (answer *httptest.ResponseRecorder, route string) {
	answer = httptest.NewRecorder()
	fault := w.takeFault(r)
	if fault == nil {
		mux.ServeHTTP(answer, r)
		_, route, _ = strings.Cut(r.Pattern, apiRoot)
		return answer, route
	}

	if fault.AfterEffect {
		mux.ServeHTTP(httptest.NewRecorder(), r)
	}
	fault.write(answer, w.quirks)
	return answer, ""
}

// dispatch makes the checks that all routes share, calls the handler, and trims its reply to the fields asked for.
func (w *World) dispatch(r *http.Request, scopes []string, handle func(call) reply) reply {
	c := call{Request: r, user: w.authenticate(r), query: r.URL.Query()}
	if c.user == "" {
		return reply{status: http.StatusUnauthorized}
	}
	if refusal, ok := w.checkScopes(c.user, scopes); !ok {
		return refusal
	}
	if refusal, ok := w.checkRepository(r); !ok {
		return refusal
	}

	if id := r.PathValue("pull_request_id"); id != "" {
		number, _ := strconv.Atoi(id)
		if number < 1 || number > len(w.pulls) {
			return errorReply(http.StatusNotFound, "No such pull request")
		}
		c.pull = w.pulls[number-1]
	}
	if c.query.Has(linkParameter) {
		c.query = w.followLink(c.query)
		if c.query == nil {
			return errorReply(http.StatusBadRequest, "Invalid page")
		}
	}

	answer := handle(c)
	if answer.status == http.StatusOK {
		answer.body = w.selectFields(answer.body, c.query.Get("fields"))
	}
	return answer
}

// checkRepository reports whether the repository in the path, if any, is this World's under its current name.
// If not, it returns the redirect or error to send.
func (w *World) checkRepository(r *http.Request) (refusal reply, ok bool) {
	slug := r.PathValue("repo_slug")
	inWorkspace := !w.deleted && strings.EqualFold(r.PathValue("workspace"), workspace)
	switch {
	case slug == "", inWorkspace && strings.EqualFold(slug, w.slug):
		return reply{}, true
	case inWorkspace && slug == originalSlug:
		location := strings.Replace(r.RequestURI, "/"+slug, "/"+w.slug, 1)
		return reply{status: http.StatusMovedPermanently, location: location}, false
	case w.quirks.HiddenIsForbidden:
		return errorReply(http.StatusForbidden, "Access denied."), false
	}

	const message = "You may not have access to this repository or it no longer exists in this workspace."
	return errorReply(http.StatusNotFound, message), false
}

func (w *World) renderRepository(owner string) object {
	return object{
		"type":      "repository",
		"uuid":      uuid("repository" + owner),
		"full_name": owner + "/" + w.slug,
		"name":      w.slug,
	}
}
