package teaext

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// publicRules is the part of a branch's protection that everyone may read.
type publicRules struct {
	Branch         string   `json:"name"`
	Protected      bool     `json:"protected"`
	Approvals      int      `json:"required_approvals"`
	RequiresChecks bool     `json:"enable_status_check"`
	Patterns       []string `json:"status_check_contexts"`
	// RuleName names the rule that protects the branch. Only admins see it.
	RuleName string `json:"effective_branch_protection_name"`
}

func (r publicRules) valid() bool { return r.Branch != "" }

func (c *client) readPublicRules(ctx context.Context, repo forge.Repo, branch string) (publicRules, error) {
	found, _, err := fetch[publicRules](ctx, c, getRequest(repo, "branches/%s", forge.EscapePath(branch)))
	if !found.RequiresChecks {
		found.Patterns = nil
	}
	return found, err
}

// missingChecks lists the required patterns that no check matches.
func (r publicRules) missingChecks(checks []forge.Check) []string {
	var missing []string
	for _, pattern := range r.Patterns {
		if len(matchingChecks(pattern, checks)) == 0 {
			missing = append(missing, pattern)
		}
	}
	return missing
}

// requiredPatterns returns the patterns of the checks that must pass. A requirement without patterns
// covers every check, as it does on the forge.
func (r publicRules) requiredPatterns() []string {
	if r.RequiresChecks && len(r.Patterns) == 0 {
		return []string{"*"}
	}
	return r.Patterns
}

// requires reports whether the check of that name must pass.
func (r publicRules) requires(name string) bool {
	return slices.ContainsFunc(r.requiredPatterns(), func(pattern string) bool {
		return len(matchingChecks(pattern, []forge.Check{{Name: name}})) > 0
	})
}

// checksMet reports whether each required pattern matches some checks, and all of those have passed.
func (r publicRules) checksMet(checks []forge.Check) bool {
	notPassed := func(c forge.Check) bool { return c.State != forge.CheckPassed }
	for _, pattern := range r.requiredPatterns() {
		matched := matchingChecks(pattern, checks)
		if len(matched) == 0 || slices.ContainsFunc(matched, notPassed) {
			return false
		}
	}
	return true
}

// reviewsMet reports whether the reviewers' latest verdicts allow a merge. It assumes that a
// protected branch blocks on a change request: only admins can read whether it does.
func (r publicRules) reviewsMet(verdicts []review) bool {
	approvals := 0
	for _, v := range verdicts {
		switch {
		case !v.Official:
		case v.State == reviewApproved:
			approvals++
		case r.Protected:
			return false
		}
	}
	return approvals >= r.Approvals
}

// matchingChecks returns the checks whose name equals the pattern, or matches it as a glob.
func matchingChecks(pattern string, checks []forge.Check) []forge.Check {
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
