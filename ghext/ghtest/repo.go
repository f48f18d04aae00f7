package ghtest

import (
	"net/http"
	"time"

	"gh-monitor/cycle/forge"
)

const defaultBranch = "main"

// Role is what an account may do in a repository.
type Role int

// The roles. An account with none given reads a public repository, and an App writes.
const (
	NoAccess Role = iota // the repository answers 404, as a private one would
	Read
	Triage
	Write
	Admin
)

type repo struct {
	objectID
	owner                      *account
	name                       string
	private, archived, deleted bool
	fork, pullsOff             bool
	roles                      map[*account]Role
	associations               map[*account]string
	createdAt, pushedAt        time.Time

	items        []*item // by number
	itemFeed     feed[*item]
	comments     map[commentKey]*comment
	commentFeeds map[forge.Kind]*feed[*comment]
	labels       []*label

	branches            map[string]*commit
	commits             map[string]*commit
	remote              *remote // nil until the first Clone
	protection, ruleset *Rules
	hasMergeQueue       bool

	checks    map[int64]*checkRun
	workflows []*workflow
	runs      []*workflowRun
	hooks     []*hook
	releases  []*release
}

func (r *repo) fullName() string { return r.owner.login + "/" + r.name }

func (r *repo) item(number int) *item {
	if number < 1 || number > len(r.items) {
		return nil
	}
	return r.items[number-1]
}

func (r *repo) role(a *account) Role {
	if role, found := r.roles[a]; found {
		return role
	}
	if a != nil && a.isBot() {
		return Write
	}
	return ifElse(r.private, NoAccess, Read)
}

// association returns an account's author_association in the repository.
func (r *repo) association(a *account) string {
	switch {
	case a == r.owner:
		return "OWNER"
	case r.associations[a] != "":
		return r.associations[a]
	case a.isBot() || a.deleted:
		return "NONE"
	case r.role(a) > Read, r.private && r.role(a) == Read:
		return "COLLABORATOR"
	}
	return "NONE"
}

// canSee reports whether the repository exists and the caller may read it.
func (c *call) canSee(r *repo) bool {
	if r == nil || r.deleted || r.role(c.actor) < Read {
		return false
	}
	tokenReadsPrivate := c.token.hasAnyScope("repo") && !c.token.isJobOutside(r)
	return !r.private || tokenReadsPrivate
}

// hasRole reports whether the caller has at least that role in the repository.
func (c *call) hasRole(role Role) bool { return c.repo.role(c.actor) >= role }

// SetPullRequests turns pull requests on or off. While they are off their routes answer 404,
// and the existing ones are hidden.
func (w *World) SetPullRequests(on bool) { w.Server.withLock(func() { w.repo.pullsOff = !on }) }

// hides reports whether an item is a pull request while those are turned off.
func (r *repo) hides(it *item) bool { return r.pullsOff && it.pull != nil }

// checkMayWrite makes the checks that every write must pass, and returns a refusal or nil.
func (c *call) checkMayWrite() *reply {
	switch {
	case c.actor == nil:
		return loginRequired()
	case c.token.ReadOnly, c.token.isJobOutside(c.repo):
		return c.missingPermission("issues=write; pull_requests=write")
	case !c.token.hasAnyScope("repo", "public_repo"):
		return notFound().withHeader("X-Accepted-OAuth-Scopes", "public_repo, repo")
	case c.repo.archived:
		return errorReply(http.StatusForbidden, "Repository was archived so is read-only.")
	}
	return nil
}
