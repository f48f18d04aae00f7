// Package errtext rewords the errors of the forge adapters for a person: the cause and the next step come
// first, the HTTP request and status come last, and a failure that several reads share is stated once.
//
// It works on text, because an agent's log stores its last error as text. The adapters' own wording stays
// in JSON output, where programs may depend on it.
package errtext

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gh-monitor/cmd/render"
)

// failure is one line of an error, taken apart.
type failure struct {
	// context is what stands before the name of a feed, which is one of a repository's lists that a cycle reads.
	context string
	feeds   []string
	repo    string
	// explanation is the cause and the next step.
	explanation string
	// request is the HTTP status or request, if the line named one.
	request string
}

// Explain returns the text of an error with the cause first. A line that it does not recognise stays as it is.
func Explain(text string) string {
	var failures []failure
	for line := range strings.SplitSeq(text, "\n") {
		next := parse(line)
		if i := slices.IndexFunc(failures, next.sharesCauseWith); i >= 0 {
			failures[i].feeds = append(failures[i].feeds, next.feeds...)
		} else {
			failures = append(failures, next)
		}
	}

	lines := make([]string, len(failures))
	for i, f := range failures {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// sharesCauseWith reports whether two failures differ only in which feed was read or which request was made.
func (f failure) sharesCauseWith(other failure) bool {
	isAboutARead := f.repo != "" || f.request != ""
	return isAboutARead && f.repo == other.repo && f.context == other.context && f.explanation == other.explanation
}

func (f failure) String() string {
	text := f.explanation
	if len(f.feeds) > 0 {
		text = fmt.Sprintf("%scannot read the %s of %s: %s", f.context, render.JoinWords(f.feeds, "and"), f.repo, text)
	}
	if f.request != "" {
		text += " (" + f.request + ")"
	}
	return text
}

var (
	feedFailed = regexp.MustCompile(`^(.*?)the (\w+) feed of (\S+): (?:cannot list the [a-z ]+ of \S+: )?(.*)$`)
	// feedContents says what a feed lists, where its name does not.
	feedContents = map[string]string{"items": "issues, pull requests", "inline": "review comments"}
	// cannotTwice matches an action that failed because its subject could not be read.
	cannotTwice = regexp.MustCompile(`(cannot \w+ (\S+)): cannot read (\S+): `)
)

func parse(line string) failure {
	var f failure
	if m := feedFailed.FindStringSubmatch(line); m != nil {
		f.context, f.repo, line = m[1], m[3], m[4]
		f.feeds = strings.Split(cmp.Or(feedContents[m[2]], m[2]), ", ")
	}
	if m := cannotTwice.FindStringSubmatch(line); m != nil && strings.HasSuffix(m[2], m[3]) {
		line = strings.Replace(line, m[0], m[1]+": ", 1)
	}
	f.explanation, f.request = separateRequest(line)
	return f
}

const (
	quotedMessage = `("(?:[^"\\]|\\.)*")`
	giteaRequest  = `\b((?:GET|POST|PUT|PATCH|DELETE) \S+) on (\S+)`
)

// The forms in which the adapters report a request that failed.
var (
	githubRefused    = regexp.MustCompile(`(\S+) answered HTTP (\d{3})(?:, ` + quotedMessage + `)?(;|$)`)
	bitbucketRefused = regexp.MustCompile(` on Bitbucket: HTTP (\d{3})(?: ` + quotedMessage + `)?`)
	giteaRefused     = regexp.MustCompile(giteaRequest + `: HTTP (\d{3}): ([^;]*)`)
	giteaUnreachable = regexp.MustCompile(giteaRequest + ` failed: (?:(?:tea exited[^"]*)?\b\w+ "https?://\S+": )?`)
	giteaNotTheAPI   = regexp.MustCompile(giteaRequest + ` got a reply that is not the API's \((HTTP \d{3})\)`)
)

// separateRequest returns a line with a cause in plain words in place of the request, and the request.
func separateRequest(line string) (explanation, request string) {
	replace := func(old, cause string) string { return strings.Replace(line, old, cause, 1) }

	if m := githubRefused.FindStringSubmatch(line); m != nil {
		host, status, message, end := m[1], m[2], m[3], m[4]
		return replace(m[0], describeStatus(host, status, message)+end), "HTTP " + status
	}
	if m := bitbucketRefused.FindStringSubmatch(line); m != nil {
		status, message := m[1], m[2]
		return replace(m[0], ": "+describeStatus("Bitbucket", status, message)), "HTTP " + status
	}
	if m := giteaRefused.FindStringSubmatch(line); m != nil {
		request, host, status, message := m[1], m[2], m[3], m[4]
		cause := describeStatus(host, status, strings.TrimSuffix(message, "."))
		if strings.HasPrefix(line, request) && status == "404" {
			cause = subjectOf(request) + cause // nothing before it says what was not found
		}
		return replace(m[0], cause), "HTTP " + status + " from " + request
	}
	if m := giteaUnreachable.FindStringSubmatch(line); m != nil {
		request, host := m[1], m[2]
		return replace(m[0], "no answer from "+host+": "), request
	}
	if m := giteaNotTheAPI.FindStringSubmatch(line); m != nil {
		request, host, status := m[1], m[2], m[3]
		return replace(m[0], "the answer from "+host+" did not come from its API"), status + " from " + request
	}
	return line, ""
}

// describeStatus says what an HTTP status means. It adds the forge's own message, unless that only names the status.
func describeStatus(host, status, message string) string {
	code, _ := strconv.Atoi(status) // the patterns match only digits

	var cause string
	switch {
	case code == http.StatusUnauthorized:
		cause = host + " rejected the token"
	case code == http.StatusForbidden:
		cause = host + " denied access"
	case code == http.StatusNotFound, code == http.StatusGone:
		cause = "not found on " + host
	case code == http.StatusRequestTimeout:
		cause = host + " timed out"
	case code >= http.StatusInternalServerError:
		cause = host + " had a server error"
	default:
		cause = host + " refused the request"
	}

	if message == "" || strings.EqualFold(strings.Trim(message, `"`), http.StatusText(code)) {
		return cause
	}
	return cause + ": " + message
}

var repositoryRoute = regexp.MustCompile(`^\w+ repos/([^/]+/[^/]+)(?:$|/(?:issues|pulls)/(\d+)$)`)

// subjectOf returns "OWNER/REPO#12 was " for a request about a repository or one of its items, and otherwise nothing.
func subjectOf(request string) string {
	m := repositoryRoute.FindStringSubmatch(request)
	switch {
	case m == nil:
		return ""
	case m[2] == "":
		return "the repository " + m[1] + " was "
	}
	return m[1] + "#" + m[2] + " was "
}
