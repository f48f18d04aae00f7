package teaext

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// rules is as much of a branch's protection as everyone may read.
type rules struct {
	Branch         string   `json:"name"`
	Protected      bool     `json:"protected"`
	Approvals      int      `json:"required_approvals"`
	RequiresChecks bool     `json:"enable_status_check"`
	Patterns       []string `json:"status_check_contexts"`
}

func (r rules) valid() bool { return r.Branch != "" }

func (c *client) rules(ctx context.Context, repo forge.Repo, branch string) (rules, error) {
	found, _, err := fetch[rules](ctx, c, get(repo, "branches/%s", forge.EscapePath(branch)))
	if !found.RequiresChecks {
		found.Patterns = nil
	}
	return found, err
}

// missing lists the required patterns that no check matches.
func (r rules) missing(checks []forge.Check) []string {
	var missing []string
	for _, pattern := range r.Patterns {
		if len(matching(pattern, checks)) == 0 {
			missing = append(missing, pattern)
		}
	}
	return missing
}

// checksMet takes a requirement without patterns to cover every check, as the forge does.
func (r rules) checksMet(checks []forge.Check) bool {
	patterns := r.Patterns
	if r.RequiresChecks && len(patterns) == 0 {
		patterns = []string{"*"}
	}
	for _, pattern := range patterns {
		matched := matching(pattern, checks)
		if len(matched) == 0 || slices.ContainsFunc(matched, func(c forge.Check) bool { return c.State != forge.CheckPassed }) {
			return false
		}
	}
	return true
}

// reviewsMet assumes that a protected branch blocks on a change request: only
// admins can read whether it does.
func (r rules) reviewsMet(reviews []review) bool {
	approvals := 0
	for _, v := range standing(reviews) {
		switch {
		case !v.Official:
		case v.State == approved:
			approvals++
		case r.Protected:
			return false
		}
	}
	return approvals >= r.Approvals
}

func matching(pattern string, checks []forge.Check) []forge.Check {
	glob, err := regexp.Compile(globToRegexp(pattern))
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool {
		return c.Name != pattern && (err != nil || !glob.MatchString(c.Name))
	})
}

var globToken = regexp.MustCompile(`(?s)\\.|\[[^\]]+\]|.`)

// globToRegexp translates the forge's patterns, in which * also matches a slash.
func globToRegexp(glob string) string {
	depth := 0
	return `(?s)^(?:` + globToken.ReplaceAllStringFunc(glob, func(token string) string {
		switch {
		case token == "*":
			return ".*"
		case token == "?":
			return "."
		case token == "{":
			depth++
			return "(?:"
		case token == "," && depth > 0:
			return "|"
		case token == "}" && depth > 0:
			depth--
			return ")"
		case strings.HasPrefix(token, "[!"):
			return "[^" + token[2:]
		case len(token) > 1 && token[0] == '[':
			return token
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	}) + `)$`
}
