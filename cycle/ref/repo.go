package ref

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"gh-monitor/cycle/forge"
)

var (
	hostPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(:\d+)?$`)
	namePattern = regexp.MustCompile(`^[\w.][\w.-]*$|^-[\w.-]+$`)
	scpRemote   = regexp.MustCompile(`^(?:[^@/]+@([^:/]+)|([^:/@]+\.[^:/@]+)):(/?[^/]+/[^/]+/?)$`)
)

// ParseRepo parses [HOST/]OWNER/REPO, a repository's URL or a git remote.
func ParseRepo(text string) (forge.Repo, error) {
	host, path := splitHost(strings.TrimSpace(text))
	path = strings.TrimSuffix(path, "/")
	path = strings.TrimSuffix(path, ".git")

	repo, ok := repoFromPath(host, path)
	if !ok {
		return repo, fmt.Errorf("%q is not a repository; use OWNER/REPO or HOST/OWNER/REPO", withoutUser(text))
	}
	return repo, nil
}

// splitHost returns the host in a repository's name, if it has one, and a path that ends in OWNER/REPO.
// Both are empty if the text has none of the accepted forms.
func splitHost(text string) (host, path string) {
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		return webHost(u), u.Path
	}
	if m := scpRemote.FindStringSubmatch(text); m != nil {
		return m[1] + m[2], m[3] // the host is in one group or the other
	}

	parts := strings.Split(strings.TrimSuffix(text, "/"), "/")
	switch {
	case len(parts) == 3 && parts[0] != "":
		return parts[0], text
	case len(parts) == 2:
		return "", text
	}
	return "", ""
}

// withoutUser returns a URL without its user and password, which keeps a remote's token out of an error.
func withoutUser(text string) string {
	if u, err := url.Parse(text); err == nil && u.User != nil {
		u.User = nil
		return u.String()
	}
	return text
}

// repoFromPath returns the repository named by the last two elements of path, since a forge
// may be served under a prefix. It reports whether the host and names are valid.
func repoFromPath(host, path string) (forge.Repo, bool) {
	parts := strings.Split(path, "/")
	if len(parts) < 2 {
		return forge.Repo{}, false
	}

	repo := forge.Repo{
		Host:  strings.TrimPrefix(strings.ToLower(host), "www."),
		Owner: parts[len(parts)-2],
		Name:  parts[len(parts)-1],
	}
	validHost := host == "" || hostPattern.MatchString(repo.Host)
	return repo, validHost && isValidName(repo.Owner) && isValidName(repo.Name)
}

func isValidName(name string) bool {
	onlyDots := strings.Trim(name, ".") == ""
	return namePattern.MatchString(name) && !onlyDots
}

// webHost returns a URL's host. It drops the port if that is the default, or is not a web server's, as in an SSH remote.
func webHost(u *url.URL) string {
	port := u.Port()
	isCustomWebPort := (u.Scheme == "https" && port != "443") || (u.Scheme == "http" && port != "80")
	if isCustomWebPort {
		return u.Host
	}
	return strings.TrimSuffix(u.Host, ":"+port)
}
