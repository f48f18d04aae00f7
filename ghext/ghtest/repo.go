package ghtest

import (
	"net/http"
	"strings"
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

func (r *repo) association(a *account) string {
	switch {
	case a == r.owner:
		return "OWNER"
	case r.associations[a] != "":
		return r.associations[a]
	case a.isBot() || a.deleted:
		return "NONE"
	}
	return ifElse(r.role(a) > Read || r.private && r.role(a) == Read, "COLLABORATOR", "NONE")
}

func (c *call) canSee(r *repo) bool {
	return r != nil && !r.deleted && r.role(c.actor) >= Read && (!r.private || c.token.hasAnyScope("repo") && !c.token.isJobOutside(r))
}

func (c *call) hasRole(role Role) bool { return c.repo.role(c.actor) >= role }

// SetPullRequests turns pull requests on or off. While they are off their routes answer 404,
// and the existing ones are hidden.
func (w *World) SetPullRequests(on bool) { w.Server.withLock(func() { w.repo.pullsOff = !on }) }

// hides reports whether an item is a pull request while those are turned off.
func (r *repo) hides(it *item) bool { return r.pullsOff && it.pull != nil }

// checkMayWrite holds the refusals that every write shares.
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

// repoLinks are a repository's URL templates, as KEY or KEY=PATH.
var repoLinks = strings.Fields(`forks teams hooks events tags languages stargazers contributors subscribers subscription merges
	downloads deployments keys=keys{/key_id} collaborators=collaborators{/collaborator} issue_events=issues/events{/number}
	assignees=assignees{/user} branches=branches{/branch} blobs=git/blobs{/sha} git_tags=git/tags{/sha} git_refs=git/refs{/sha}
	trees=git/trees{/sha} statuses=statuses/{sha} commits=commits{/sha} git_commits=git/commits{/sha} comments=comments{/number}
	issue_comment=issues/comments{/number} contents=contents/{+path} compare=compare/{base}...{head} archive={archive_format}{/ref}
	issues=issues{/number} pulls=pulls{/number} milestones=milestones{/number} labels=labels{/name} releases=releases{/id}
	notifications=notifications{?since,all,participating}`)

func (c *call) minimalRepoJSON(r *repo) object {
	out := object{
		"id": r.id, "node_id": r.nodeID, "name": r.name, "full_name": r.fullName(), "private": r.private, "owner": c.userJSON(r.owner),
		"html_url": c.repoWebURL(r), "description": nil, "fork": r.fork, "url": c.repoAPIURL(r),
	}
	for _, link := range repoLinks {
		key, path, found := strings.Cut(link, "=")
		out[key+"_url"] = c.repoAPIURL(r) + "/" + ifElse(found, path, key)
	}
	return out
}

// repoJSON holds pushed_at and the counters, so unrelated activity changes the
// ETag of a pull request, which embeds it.
func (c *call) repoJSON(r *repo) object {
	open := len(filter(r.items, func(it *item) bool { return c.itemVisible(it) && it.state.asOf(c.asOf).isOpen() }))
	return c.minimalRepoJSON(r).with(object{
		"created_at": timestamp(r.createdAt), "updated_at": timestamp(r.createdAt), "pushed_at": timestamp(r.pushedAt),
		"git_url": "git://" + c.site.host + "/" + r.fullName() + ".git", "ssh_url": "git@" + c.site.host + ":" + r.fullName() + ".git",
		"clone_url": c.repoWebURL(r) + ".git", "svn_url": c.repoWebURL(r), "mirror_url": nil, "homepage": nil, "language": nil, "license": nil,
		"size": len(r.commits), "stargazers_count": 0, "watchers_count": 0, "watchers": 0, "forks_count": 0, "forks": 0,
		"has_issues": true, "has_projects": false, "has_downloads": true, "has_wiki": false, "has_pages": false, "has_discussions": false,
		"archived": r.archived, "disabled": false, "open_issues_count": open, "open_issues": open, "default_branch": defaultBranch,
		"allow_forking": true, "is_template": false, "web_commit_signoff_required": false, "topics": []string{},
		"visibility": ifElse(r.private, "private", "public"), "has_pull_requests": !r.pullsOff,
	})
}

func (c *call) getRepo() *reply {
	return ok(c.repoJSON(c.repo).with(object{
		"network_count": 0, "subscribers_count": 0,
		"permissions": c.permissionsJSON(),
	}))
}
