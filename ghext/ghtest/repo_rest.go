package ghtest

import (
	"strings"
)

// repoLinks are a repository's URL templates. Each is KEY=PATH, or only KEY if the two are the same.
var repoLinks = strings.Fields(`
	forks teams hooks events tags languages stargazers contributors subscribers subscription merges downloads
	deployments
	keys=keys{/key_id}
	collaborators=collaborators{/collaborator}
	issue_events=issues/events{/number}
	assignees=assignees{/user}
	branches=branches{/branch}
	blobs=git/blobs{/sha}
	git_tags=git/tags{/sha}
	git_refs=git/refs{/sha}
	trees=git/trees{/sha}
	statuses=statuses/{sha}
	commits=commits{/sha}
	git_commits=git/commits{/sha}
	comments=comments{/number}
	issue_comment=issues/comments{/number}
	contents=contents/{+path}
	compare=compare/{base}...{head}
	archive={archive_format}{/ref}
	issues=issues{/number}
	pulls=pulls{/number}
	milestones=milestones{/number}
	labels=labels{/name}
	releases=releases{/id}
	notifications=notifications{?since,all,participating}`)

func (c *call) minimalRepoJSON(r *repo) object {
	out := object{
		"id":          r.id,
		"node_id":     r.nodeID,
		"name":        r.name,
		"full_name":   r.fullName(),
		"private":     r.private,
		"owner":       c.userJSON(r.owner),
		"html_url":    c.repoWebURL(r),
		"description": nil,
		"fork":        r.fork,
		"url":         c.repoAPIURL(r),
	}

	for _, link := range repoLinks {
		key, path, found := strings.Cut(link, "=")
		out[key+"_url"] = c.repoAPIURL(r) + "/" + ifElse(found, path, key)
	}
	return out
}

// repoJSON renders a repository in full. That includes pushed_at and the counters, so unrelated activity
// changes the ETag of a pull request, whose JSON embeds it.
func (c *call) repoJSON(r *repo) object {
	open := len(filter(r.items, func(it *item) bool { return c.itemVisible(it) && it.state.asOf(c.asOf).isOpen() }))
	return c.minimalRepoJSON(r).with(object{
		"created_at":                  timestamp(r.createdAt),
		"updated_at":                  timestamp(r.createdAt),
		"pushed_at":                   timestamp(r.pushedAt),
		"git_url":                     "git://" + c.site.host + "/" + r.fullName() + ".git",
		"ssh_url":                     "git@" + c.site.host + ":" + r.fullName() + ".git",
		"clone_url":                   c.repoWebURL(r) + ".git",
		"svn_url":                     c.repoWebURL(r),
		"mirror_url":                  nil,
		"homepage":                    nil,
		"language":                    nil,
		"license":                     nil,
		"size":                        len(r.commits),
		"stargazers_count":            0,
		"watchers_count":              0,
		"watchers":                    0,
		"forks_count":                 0,
		"forks":                       0,
		"has_issues":                  true,
		"has_projects":                false,
		"has_downloads":               true,
		"has_wiki":                    false,
		"has_pages":                   false,
		"has_discussions":             false,
		"archived":                    r.archived,
		"disabled":                    false,
		"open_issues_count":           open,
		"open_issues":                 open,
		"default_branch":              defaultBranch,
		"allow_forking":               true,
		"is_template":                 false,
		"web_commit_signoff_required": false,
		"topics":                      []string{},
		"visibility":                  ifElse(r.private, "private", "public"),
		"has_pull_requests":           !r.pullsOff,
	})
}

func (c *call) getRepo() *reply {
	return ok(c.repoJSON(c.repo).with(object{
		"network_count":     0,
		"subscribers_count": 0,
		"permissions":       c.permissionsJSON(),
	}))
}
