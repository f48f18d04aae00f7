package ghtest

import (
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// ActionsBot is the account behind the token of every GitHub Actions job. As for any App, /user
// refuses it, viewer and REST name it with [bot], and a GraphQL author without. Its quota is 1,000
// an hour for all jobs together.
const ActionsBot forgetest.User = "github-actions[bot]"

// Permissions is the permissions key of a workflow, such as {"issues": "write"}. What it leaves out is withheld.
type Permissions map[string]string

// jobGrant is what the token of one job may do.
type jobGrant struct {
	repo        *repo
	permissions Permissions
}

// StartJob issues a job's GITHUB_TOKEN, which Client and Environ use for ActionsBot from now on.
// It reads public repositories, and has its permissions in this one alone. It expires when end is called.
//
// REST requests are checked against the permissions, but GraphQL queries are not.
// A GraphQL mutation needs any write permission.
func (w *World) StartJob(permissions Permissions) (end func()) {
	var issued *token
	w.act(ActionsBot, func(c *call) {
		grant := &jobGrant{repo: c.repo, permissions: permissions}
		c.server.issueToken(c.actor, Credential{
			ReadOnly:  !grant.writes("issues") && !grant.writes("pull-requests"),
			NoChecks:  !grant.reads("checks"),
			NoActions: !grant.reads("actions"),
		})
		issued = c.actor.token
		issued.job = grant
	})
	return func() { w.Server.withLock(func() { issued.revoked = true }) }
}

func (g *jobGrant) writes(name string) bool { return g.permissions[name] == "write" }

func (g *jobGrant) reads(name string) bool {
	return !g.repo.private || g.permissions[name] == "read" || g.writes(name)
}

func (t *token) isJobToken() bool { return t != nil && t.job != nil }

// isJobOutside reports whether the token belongs to a job that runs in a repository other than r.
func (t *token) isJobOutside(r *repo) bool { return t.isJobToken() && t.job.repo != r }

// checkJobPermissions refuses a REST request that the job's workflow gives no permission for.
func (c *call) checkJobPermissions() *reply {
	if !c.token.isJobToken() || c.repo != c.token.job.repo {
		return nil
	}
	grant := c.token.job
	needed := c.permissionNeeded()
	switch {
	case needed == "":
		return nil
	case c.isRead() && !grant.reads(needed):
		return c.missingPermission(strings.ReplaceAll(needed, "-", "_") + "=read")
	case !c.isRead() && !grant.writes(needed):
		return c.missingPermission("issues=write; pull_requests=write")
	}
	return nil
}

// permissionNeeded names the permission that guards the request's route, if one of those modelled does.
// A pull request's conversation needs the pull-requests permission, although its routes are below /issues.
func (c *call) permissionNeeded() string {
	subject := c.item
	if c.comment != nil {
		subject = c.comment.item
	}

	section, _, _ := strings.Cut(strings.TrimPrefix(c.route.template, repoTemplate+"/"), "/")
	switch {
	case section == "pulls", subject != nil && subject.pull != nil:
		return "pull-requests"
	case section == "issues", section == "labels":
		return "issues"
	case section == "contents", section == "branches":
		return "contents"
	}
	return ""
}

// permissionsJSON renders what the caller may do in the repository. For a job's token it is all false,
// whatever the job may do.
func (c *call) permissionsJSON() object {
	has := func(role Role) bool { return c.hasRole(role) && !c.token.isJobToken() }
	return object{
		"admin":    has(Admin),
		"maintain": has(Admin),
		"push":     has(Write),
		"triage":   has(Triage),
		"pull":     has(Read),
	}
}
