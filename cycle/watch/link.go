package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// MaxLinks is how many linked pull requests an agent gets feedback on.
const MaxLinks = 5

// Role says what an agent has to do with a pull request that it is linked to.
type Role string

// The roles.
const (
	StartedFrom Role = "started-from"
	Created     Role = "created"
	WorkingOn   Role = "working-on"
	Reviewing   Role = "reviewing"
)

// roles go from weakest to strongest.
var roles = []Role{Reviewing, WorkingOn, Created, StartedFrom}

// ParseRole parses a role's name. It ignores case, and accepts underscores and spaces for hyphens.
func ParseRole(text string) (Role, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	role := Role(strings.NewReplacer("_", "-", " ", "-").Replace(name))
	if !slices.Contains(roles, role) {
		return "", fmt.Errorf("%q is not a role; use --role started-from, created, working-on or reviewing", text)
	}
	return role, nil
}

// Link ties an agent to a pull request, which makes the agent a candidate for automatic feedback on it.
type Link struct {
	Repo   forge.Repo `json:"repo"`
	Number int        `json:"number"`
	Role   Role       `json:"role"`
	Made   time.Time  `json:"made"`
	// Branch is set on the link that follows the agent's checkout.
	Branch string `json:"branch,omitempty"`
}

// Subject returns the linked pull request.
func (l Link) Subject() ref.Ref { return ref.Ref{Repo: l.Repo, Number: l.Number} }

// Compare orders links by their claim to feedback. The greater link has the stronger role or, within a role, is newer.
func (l Link) Compare(other Link) int {
	byRole := cmp.Compare(slices.Index(roles, l.Role), slices.Index(roles, other.Role))
	return cmp.Or(byRole, l.Made.Compare(other.Made))
}
