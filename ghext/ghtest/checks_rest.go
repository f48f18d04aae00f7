package ghtest

import "slices"

// requireChecks guards a route with the Checks permission.
func requireChecks(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if c.token != nil && c.token.NoChecks {
			return c.missingPermission("checks=read")
		}
		return handle(c)
	}
}

func (c *call) checkWebURL(k *checkRun) string {
	if r := k.suite.run; r != nil {
		return c.runWebURL(r) + "/job/" + k.String()
	}
	return c.repoWebURL(k.suite.commit.repo) + "/runs/" + k.String()
}

func appID(slug string) int { return ifElse(slug == actionsApp, 15368, 1000+len(slug)) }

func appName(slug string) string { return ifElse(slug == actionsApp, "GitHub Actions", slug) }

// pullsAtCommitJSON lists the open pull requests at a commit, leaving out those from forks.
func (c *call) pullsAtCommitJSON(k *commit) []object {
	r := k.repo
	side := func(branch, sha string) object {
		return object{"ref": branch, "sha": sha, "repo": object{"id": r.id, "url": c.repoAPIURL(r), "name": r.name}}
	}
	return mapSlice(filter(r.items, func(it *item) bool {
		return it.pull != nil && it.pull.head == k && it.pull.fork == nil && it.state.current.isOpen()
	}), func(it *item) object {
		return object{"id": it.id, "number": it.number, "url": c.itemAPIURL(it, "pulls"), "head": side(it.pull.branch, k.sha), "base": side(it.pull.baseBranch, c.baseOid(it))}
	})
}

// progressJSON holds what a check run and a job share.
func (c *call) progressJSON(k *checkRun) object {
	return object{
		"id": k.id, "node_id": k.nodeID, "name": k.Name, "head_sha": k.suite.commit.sha, "html_url": c.checkWebURL(k), "status": k.Status,
		"conclusion": orNull(k.Conclusion), "started_at": timestamp(k.startedAt), "completed_at": timestamp(k.completedAt),
	}
}

func (c *call) checkRunJSON(k *checkRun) object {
	r, app := k.suite.commit.repo, k.suite.app
	url, home := c.repoAPIURL(r)+"/check-runs/"+k.String(), c.site.web+"/apps/"+app
	return c.progressJSON(k).with(object{
		"url": url, "details_url": c.checkWebURL(k), "external_id": "", "check_suite": object{"id": k.suite.id}, "pull_requests": c.pullsAtCommitJSON(k.suite.commit),
		"output": object{
			"title": orNull(k.Title), "summary": orNull(k.Summary), "text": nil, "annotations_count": len(k.Annotations), "annotations_url": url + "/annotations",
		},
		"app": object{
			"id": appID(app), "slug": app, "node_id": "A_" + app, "name": appName(app), "owner": c.userJSON(r.owner), "description": "",
			"external_url": home, "html_url": home, "created_at": fixedDate, "updated_at": fixedDate, "permissions": object{"checks": "write"}, "events": []string{},
		},
	})
}

func (c *call) listCheckRuns(k *commit) *reply {
	var rows []*checkRun
	for _, s := range k.suites {
		rows = append(rows, ifElse(c.query.Get("filter") == "all", s.checks, s.latestCheckRuns())...)
	}
	rows = filter(rows, func(k *checkRun) bool {
		return c.matchesFilter("check_name", k.Name) && c.matchesFilter("status", k.Status)
	})
	slices.Reverse(rows)
	return paginateWithCount(c, "check_runs", rows, c.checkRunJSON)
}

// withCheckRun makes a handler of one that needs the check run or job in the path.
func withCheckRun(handle func(*call, *checkRun) *reply) func(*call) *reply {
	return func(c *call) *reply {
		k := c.repo.checks[c.intParam("check_run_id")+c.intParam("job_id")]
		if k == nil || k.suite.run == nil && c.params["job_id"] != "" {
			return notFound()
		}
		return handle(c, k)
	}
}

func (c *call) getCheckRun(k *checkRun) *reply { return ok(c.checkRunJSON(k)) }

func (c *call) listAnnotations(k *checkRun) *reply {
	return ok(paginate(c, k.Annotations, func(message string) object {
		return object{
			"path": ".github", "blob_href": c.repoWebURL(c.repo) + "/blob/" + k.suite.commit.sha + "/.github", "annotation_level": failure,
			"start_line": 1, "end_line": 1, "start_column": nil, "end_column": nil, "title": "", "message": message, "raw_details": "",
		}
	}))
}

func (c *call) statusWebURL(s *commitStatus) string { return c.site.web + "/ci/builds/" + s.String() }

func (c *call) statusJSON(s *commitStatus) object {
	return object{
		"id": s.id, "node_id": s.nodeID, "url": c.repoAPIURL(s.commit.repo) + "/statuses/" + s.commit.sha, "avatar_url": nil,
		"context": s.context, "state": s.state, "description": orNull(s.description), "target_url": c.statusWebURL(s),
		"created_at": timestamp(s.createdAt), "updated_at": timestamp(s.createdAt),
	}
}

// getCombinedStatus says pending when there are no statuses at all.
func (c *call) getCombinedStatus(k *commit) *reply {
	statuses, url := k.currentStatuses(), c.repoAPIURL(c.repo)+"/commits/"+k.sha
	return ok(object{
		"state": combinedState(nil, statuses), "sha": k.sha, "total_count": len(statuses), "statuses": paginate(c, statuses, c.statusJSON),
		"repository": c.minimalRepoJSON(c.repo), "commit_url": url, "url": url + "/status",
	})
}
