// Package ref parses what people type: references to repositories, issues, pull requests, comments
// and runs, and durations and times. It also suggests corrections for mistyped words. It does no I/O.
package ref

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
)

// Ref names an item, a comment or a run. Parts of Repo that the text left out
// are empty.
type Ref struct {
	Repo    forge.Repo
	Number  int
	Comment string // the comment's key, if the URL named one
	Run     forge.RunTarget
}

// IsRun reports whether the reference names a run or a workflow.
func (r Ref) IsRun() bool { return r.Run != forge.RunTarget{} }

// In returns the reference with the repository or host that it left out taken from repo.
func (r Ref) In(repo forge.Repo) Ref {
	if r.Repo.Name == "" {
		r.Repo = repo
	} else if r.Repo.Host == "" {
		r.Repo.Host = repo.Host
	}
	return r
}

// String returns the reference in a form that Parse accepts.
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
	positiveNumber = `0*([1-9]\d{0,17})`
	attemptSuffix  = `(?:/attempts/0*([1-9]\d{0,3}))?`
)

var (
	// shortItem matches 12, #12, PR 12 and OWNER/REPO#12. Its groups are the repository and the number.
	shortItem = regexp.MustCompile(`^(?:(\S*)[#!]|(?i:pr|issue) ?#?)?0*([1-9]\d{0,8})$`)
	// shortRun matches run/123/attempts/2, ci.yml@main and pipelines/NAME, each with or without "OWNER/REPO:".
	// Its groups are the repository, the run, the attempt, the workflow and the branch.
	shortRun = regexp.MustCompile(`^(?:(\S*?):)?(?:runs?/` + positiveNumber + attemptSuffix +
		`|([^\s:@/]+\.ya?ml|pipelines(?:/[^@]+)?)(?:@(\S+))?)$`)

	// These match the path of a URL. The first group of each is the repository's path.
	itemPath = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/(?:pulls?|issues|pull-requests)/0*([1-9]\d{0,8})(?:[/.]|$)`)
	runPath  = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/(?:actions/runs|pipelines/results)/` +
		positiveNumber + attemptSuffix + `(?:/|$)`)
	workflowPath = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/actions(?:/workflows/([^/]+\.ya?ml))?/?$`)
)

// Parse parses a reference to an item, a comment, a run or a workflow.
func Parse(text string) (Ref, error) {
	r, ok := parse(strings.Trim(text, " \t\r\n<>"))
	if !ok {
		return Ref{}, fmt.Errorf("%q is not a reference; use 12, OWNER/REPO#12, OWNER/REPO:run/123, "+
			"OWNER/REPO:ci.yml@main, WORKSPACE/REPO:pipelines or a URL", text)
	}
	return r, nil
}

// ParseItem parses a reference to an issue or a pull request.
func ParseItem(text string) (Ref, error) {
	r, err := Parse(text)
	if err != nil || r.IsRun() {
		return Ref{}, fmt.Errorf("%q is not an issue or pull request; use 12, OWNER/REPO#12 or its URL", text)
	}
	return r, nil
}

func parse(text string) (Ref, bool) {
	if r, ok := parseURL(text); ok {
		return r, true
	}

	r, repoText, ok := matchShortForm(text)
	if !ok || repoText == "" {
		return r, ok
	}
	repo, err := ParseRepo(repoText)
	r.Repo = repo
	return r, err == nil
}

// matchShortForm parses a reference that is not a URL. It returns the repository unparsed.
func matchShortForm(text string) (r Ref, repo string, ok bool) {
	if m := shortItem.FindStringSubmatch(text); m != nil {
		return Ref{Number: int(parseDigits(m[2]))}, m[1], true
	}
	if m := shortRun.FindStringSubmatch(text); m != nil {
		run := forge.RunTarget{Run: parseDigits(m[2]), Attempt: int(parseDigits(m[3])), Workflow: m[4], Branch: m[5]}
		return Ref{Run: run}, m[1], true
	}
	return Ref{}, "", false
}

// parseURL parses the web URL of an item, a comment, a run or a workflow. The scheme may be left out.
func parseURL(text string) (Ref, bool) {
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || hasScheme && webHost(u) == "" { // with no host, it would be taken for the default one
		return Ref{}, false
	}

	r, repoPath, ok := matchURLPath(u)
	if !ok {
		return Ref{}, false
	}
	if !r.IsRun() {
		r.Comment = forge.CommentKey(text)
	}
	r.Repo, ok = repoFromPath(webHost(u), repoPath)
	return r, ok
}

// matchURLPath returns the item, run or workflow that a URL names, and the part of its path that names the repository.
func matchURLPath(u *url.URL) (r Ref, repoPath string, ok bool) {
	if m := itemPath.FindStringSubmatch(u.Path); m != nil {
		return Ref{Number: int(parseDigits(m[2]))}, m[1], true
	}
	if m := runPath.FindStringSubmatch(u.Path); m != nil {
		return Ref{Run: forge.RunTarget{Run: parseDigits(m[2]), Attempt: int(parseDigits(m[3]))}}, m[1], true
	}
	if m := workflowPath.FindStringSubmatch(u.Path); m != nil {
		workflow := m[2] + u.Query().Get("workflow") // Gitea names the workflow in the query
		return Ref{Run: forge.RunTarget{Workflow: workflow}}, m[1], shortRun.MatchString(workflow)
	}
	return Ref{}, "", false
}

// parseDigits returns the value of digits that a pattern has matched, or zero for an empty match.
func parseDigits(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
