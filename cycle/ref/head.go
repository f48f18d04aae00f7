package ref

import (
	"fmt"
	"regexp"
)

var pullHead = regexp.MustCompile(`^(\S+):refs/pull/([1-9]\d{0,8})/head$`)

// Head names a pull request's head as HOST/OWNER/REPO:refs/pull/N/head. It stands in for
// the name of a branch where git knows only the number. No branch has a colon in its name.
func (r Ref) Head() string { return fmt.Sprintf("%s:refs/pull/%d/head", r.Repo, r.Number) }

// ParseHead parses the result of Head. It reports false for the name of a branch.
func ParseHead(text string) (Ref, bool) {
	m := pullHead.FindStringSubmatch(text)
	if m == nil {
		return Ref{}, false
	}
	repo, err := ParseRepo(m[1])
	return Ref{Repo: repo, Number: int(parseDigits(m[2]))}, err == nil
}
