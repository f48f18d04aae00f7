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

// Role is how an agent holds a pull request.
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

// ParseRole reads a role.
func ParseRole(text string) (Role, error) {
	role := Role(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(text))))
	if !slices.Contains(roles, role) {
		return "", fmt.Errorf("%q is not a role; use --role started-from, created, working-on or reviewing", text)
	}
	return role, nil
}

// Link is an agent's hold on a pull request.
type Link struct {
	Repo   forge.Repo `json:"repo"`
	Number int        `json:"number"`
	Role   Role       `json:"role"`
	Made   time.Time  `json:"made"`
	// Branch is set on the link that follows the agent's checkout.
	Branch string `json:"branch,omitempty"`
}

// Subject is the pull request.
func (l Link) Subject() ref.Ref { return ref.Ref{Repo: l.Repo, Number: l.Number} }

// Compare orders links by their right to feedback: the stronger role, then the
// newer link.
func (l Link) Compare(other Link) int {
	return cmp.Or(cmp.Compare(slices.Index(roles, l.Role), slices.Index(roles, other.Role)), l.Made.Compare(other.Made))
}
