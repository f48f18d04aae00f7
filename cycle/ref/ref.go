// Package ref owns the reading of what people type: references to repositories,
// items, comments and runs, durations, times, and near misses of known words.
package ref

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
)

// Ref names an item, a comment or a run. Parts of Repo that the text left out
// are empty.
type Ref struct {
	Repo    forge.Repo
	Number  int
	Comment string // key, if the URL named a comment
	Run     forge.RunTarget
}

// IsRun reports whether the reference names a run or a workflow.
func (r Ref) IsRun() bool { return r.Run != forge.RunTarget{} }

// In fills in what the reference left out from the repository at hand.
func (r Ref) In(repo forge.Repo) Ref {
	if r.Repo.Name == "" {
		r.Repo = repo
	} else if r.Repo.Host == "" {
		r.Repo.Host = repo.Host
	}
	return r
}

// String is a reference that Parse reads back.
func (r Ref) String() string {
	repo := strings.Trim(r.Repo.String(), "/")
	switch run := r.Run; {
	case run.Attempt > 0:
		return fmt.Sprintf("%s:run/%d/attempts/%d", repo, run.Run, run.Attempt)
	case run.Run > 0:
		return fmt.Sprintf("%s:run/%d", repo, run.Run)
	case run.Branch != "":
		return repo + ":" + run.Workflow + "@" + run.Branch
	case run.Workflow != "":
		return repo + ":" + run.Workflow
	}
	return repo + "#" + strconv.Itoa(r.Number)
}

const (
	positive = `0*([1-9]\d{0,17})`
	attempt  = `(?:/attempts/0*([1-9]\d{0,3}))?`
)

var (
	shortItem = regexp.MustCompile(`^(?:(\S*)[#!]|(?i:pr|issue) ?#?)?0*([1-9]\d{0,8})$`)
	shortRun  = regexp.MustCompile(`^(?:(\S*?):)?(?:runs?/` + positive + attempt + `|([^\s:@/]+\.ya?ml|pipelines(?:/[^@]+)?)(?:@(\S+))?)$`)
	itemPath  = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/(?:pulls?|issues|pull-requests)/0*([1-9]\d{0,8})(?:[/.]|$)`)
	runPath   = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/(?:actions/runs|pipelines/results)/` + positive + attempt + `(?:/|$)`)
	flowPath  = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/actions(?:/workflows/([^/]+\.ya?ml))?/?$`)
)

// Parse reads a reference to an item, a comment, a run or a workflow.
func Parse(text string) (Ref, error) {
	r, ok := parse(strings.Trim(text, " \t\r\n<>"))
	if !ok {
		return Ref{}, fmt.Errorf("%q is not a reference; use 12, OWNER/REPO#12, OWNER/REPO:run/123, OWNER/REPO:ci.yml@main, WORKSPACE/REPO:pipelines or a URL", text)
	}
	return r, nil
}

// ParseItem reads a reference to an issue or a pull request.
func ParseItem(text string) (Ref, error) {
	r, err := Parse(text)
	if err != nil || r.IsRun() {
		return Ref{}, fmt.Errorf("%q is not an issue or pull request; use 12, OWNER/REPO#12 or its URL", text)
	}
	return r, nil
}

func parse(text string) (r Ref, ok bool) {
	if r, ok := parseURL(text); ok {
		return r, true
	}
	var repo string
	if m := shortItem.FindStringSubmatch(text); m != nil {
		repo, r.Number = m[1], int(number(m[2]))
	} else if m := shortRun.FindStringSubmatch(text); m != nil {
		repo, r.Run = m[1], forge.RunTarget{Run: number(m[2]), Attempt: int(number(m[3])), Workflow: m[4], Branch: m[5]}
	} else {
		return r, false
	}
	if repo == "" {
		return r, true
	}
	var err error
	r.Repo, err = ParseRepo(repo)
	return r, err == nil
}

func parseURL(text string) (r Ref, ok bool) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return r, false
	}
	var m []string
	if m = itemPath.FindStringSubmatch(u.Path); m != nil {
		r.Number, r.Comment = int(number(m[2])), forge.CommentKey(text)
	} else if m = runPath.FindStringSubmatch(u.Path); m != nil {
		r.Run = forge.RunTarget{Run: number(m[2]), Attempt: int(number(m[3]))}
	} else if m = flowPath.FindStringSubmatch(u.Path); m != nil {
		// Gitea names the workflow in the query.
		if r.Run.Workflow = m[2] + u.Query().Get("workflow"); !shortRun.MatchString(r.Run.Workflow) {
			return r, false
		}
	} else {
		return r, false
	}
	r.Repo, ok = repoAt(webHost(u), m[1])
	return r, ok
}

// number reads digits that a pattern has matched; none is zero.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

var (
	hostPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(:\d+)?$`)
	namePattern = regexp.MustCompile(`^[\w.][\w.-]*$|^-[\w.-]+$`)
	scpRemote   = regexp.MustCompile(`^(?:[^@/]+@([^:/]+)|([^:/@]+\.[^:/@]+)):(/?[^/]+/[^/]+/?)$`)
)

// ParseRepo reads [HOST/]OWNER/REPO, a repository's URL or a git remote.
func ParseRepo(text string) (forge.Repo, error) {
	var host string
	path := strings.TrimSpace(text)
	m := scpRemote.FindStringSubmatch(path)
	if u, err := url.Parse(path); err == nil && u.Host != "" {
		host, path = webHost(u), u.Path
	} else if m != nil {
		host, path = m[1]+m[2], m[3]
	} else if parts := strings.Split(strings.TrimSuffix(path, "/"), "/"); len(parts) == 3 && parts[0] != "" {
		host = parts[0]
	} else if len(parts) != 2 {
		path = ""
	}
	repo, ok := repoAt(host, strings.TrimSuffix(strings.TrimSuffix(path, "/"), ".git"))
	if !ok {
		return repo, fmt.Errorf("%q is not a repository; use OWNER/REPO or HOST/OWNER/REPO", withoutUser(text))
	}
	return repo, nil
}

// withoutUser keeps a token in a remote's URL out of an error.
func withoutUser(text string) string {
	if u, err := url.Parse(text); err == nil && u.User != nil {
		u.User = nil
		return u.String()
	}
	return text
}

// repoAt takes the last two elements of path, since a forge may live under a prefix.
func repoAt(host, path string) (forge.Repo, bool) {
	parts := strings.Split(path, "/")
	if len(parts) < 2 {
		return forge.Repo{}, false
	}
	parts = parts[len(parts)-2:]
	repo := forge.Repo{Host: strings.TrimPrefix(strings.ToLower(host), "www."), Owner: parts[0], Name: parts[1]}
	bad := func(name string) bool { return !namePattern.MatchString(name) || strings.Trim(name, ".") == "" }
	return repo, !slices.ContainsFunc(parts, bad) && (host == "" || hostPattern.MatchString(repo.Host))
}

// webHost drops a port that is the default, or that is not the web server's.
func webHost(u *url.URL) string {
	if p := u.Port(); u.Scheme == "https" && p != "443" || u.Scheme == "http" && p != "80" {
		return u.Host
	}
	return strings.TrimSuffix(u.Host, ":"+u.Port())
}
