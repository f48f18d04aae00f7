package ghtest

import "slices"

// requireChecks wraps a handler so that it refuses a token without the Checks permission.
func requireChecks(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if c.token != nil && c.token.NoChecks {
			return c.missingPermission("checks=read")
		}
		return handle(c)
	}
}

func (c *call) checkWebURL(check *checkRun) string {
	if run := check.suite.run; run != nil {
		return c.runWebURL(run) + "/job/" + check.String()
	}
	return c.repoWebURL(check.suite.commit.repo) + "/runs/" + check.String()
}

// appID returns the real id of GitHub Actions, and a made-up one for any other App.
func appID(slug string) int { return ifElse(slug == actionsApp, 15368, 1000+len(slug)) }

func appName(slug string) string { return ifElse(slug == actionsApp, "GitHub Actions", slug) }

// pullsAtCommitJSON renders the open pull requests whose head is the commit, leaving out those from forks.
func (c *call) pullsAtCommitJSON(commit *commit) []object {
	r := commit.repo
	side := func(branch, sha string) object {
		return object{"ref": branch, "sha": sha, "repo": object{"id": r.id, "url": c.repoAPIURL(r), "name": r.name}}
	}

	pulls := filter(r.items, func(it *item) bool {
		return it.pull != nil && it.pull.head == commit && it.pull.fork == nil && it.state.current.isOpen()
	})
	return mapSlice(pulls, func(it *item) object {
		return object{
			"id":     it.id,
			"number": it.number,
			"url":    c.itemAPIURL(it, "pulls"),
			"head":   side(it.pull.branch, commit.sha),
			"base":   side(it.pull.baseBranch, c.baseOid(it)),
		}
	})
}

// progressJSON renders the fields that a check run and a job have in common.
func (c *call) progressJSON(check *checkRun) object {
	return object{
		"id":           check.id,
		"node_id":      check.nodeID,
		"name":         check.Name,
		"head_sha":     check.suite.commit.sha,
		"html_url":     c.checkWebURL(check),
		"status":       check.Status,
		"conclusion":   orNull(check.Conclusion),
		"started_at":   timestamp(check.startedAt),
		"completed_at": timestamp(check.completedAt),
	}
}

func (c *call) checkRunJSON(check *checkRun) object {
	r := check.suite.commit.repo
	app := check.suite.app
	url := c.repoAPIURL(r) + "/check-runs/" + check.String()
	home := c.site.web + "/apps/" + app
	return c.progressJSON(check).with(object{
		"url":           url,
		"details_url":   c.checkWebURL(check),
		"external_id":   "",
		"check_suite":   object{"id": check.suite.id},
		"pull_requests": c.pullsAtCommitJSON(check.suite.commit),
		"output": object{
			"title":             orNull(check.Title),
			"summary":           orNull(check.Summary),
			"text":              nil,
			"annotations_count": len(check.Annotations),
			"annotations_url":   url + "/annotations",
		},
		"app": object{
			"id":           appID(app),
			"slug":         app,
			"node_id":      "A_" + app,
			"name":         appName(app),
			"owner":        c.userJSON(r.owner),
			"description":  "",
			"external_url": home,
			"html_url":     home,
			"created_at":   fixedDate,
			"updated_at":   fixedDate,
			"permissions":  object{"checks": "write"},
			"events":       []string{},
		},
	})
}

func (c *call) listCheckRuns(commit *commit) *reply {
	var rows []*checkRun
	for _, suite := range commit.suites {
		rows = append(rows, ifElse(c.query.Get("filter") == "all", suite.checks, suite.latestCheckRuns())...)
	}
	rows = filter(rows, func(check *checkRun) bool {
		return c.matchesFilter("check_name", check.Name) && c.matchesFilter("status", check.Status)
	})
	slices.Reverse(rows)
	return paginateWithCount(c, "check_runs", rows, c.checkRunJSON)
}

// withCheckRun wraps a handler that takes the check run or job in the path. A job is a check run that belongs to
// a workflow run, and has the same id.
func withCheckRun(handle func(*call, *checkRun) *reply) func(*call) *reply {
	return func(c *call) *reply {
		wantsJob := c.params["job_id"] != ""
		check := c.repo.checks[c.intParam(ifElse(wantsJob, "job_id", "check_run_id"))]
		if check == nil || wantsJob && check.suite.run == nil {
			return notFound()
		}
		return handle(c, check)
	}
}

func (c *call) getCheckRun(check *checkRun) *reply { return ok(c.checkRunJSON(check)) }

func (c *call) listAnnotations(check *checkRun) *reply {
	return ok(paginate(c, check.Annotations, func(message string) object {
		return object{
			"path":             ".github",
			"blob_href":        c.repoWebURL(c.repo) + "/blob/" + check.suite.commit.sha + "/.github",
			"annotation_level": failure,
			"start_line":       1,
			"end_line":         1,
			"start_column":     nil,
			"end_column":       nil,
			"title":            "",
			"message":          message,
			"raw_details":      "",
		}
	}))
}

func (c *call) statusWebURL(status *commitStatus) string {
	return c.site.web + "/ci/builds/" + status.String()
}

func (c *call) statusJSON(status *commitStatus) object {
	return object{
		"id":          status.id,
		"node_id":     status.nodeID,
		"url":         c.repoAPIURL(status.commit.repo) + "/statuses/" + status.commit.sha,
		"avatar_url":  nil,
		"context":     status.context,
		"state":       status.state,
		"description": orNull(status.description),
		"target_url":  c.statusWebURL(status),
		"created_at":  timestamp(status.createdAt),
		"updated_at":  timestamp(status.createdAt),
	}
}

// getCombinedStatus returns a commit's statuses with their combined state, which is pending when there are
// none.
func (c *call) getCombinedStatus(commit *commit) *reply {
	statuses := commit.currentStatuses()
	url := c.repoAPIURL(c.repo) + "/commits/" + commit.sha
	return ok(object{
		"state":       combinedState(nil, statuses),
		"sha":         commit.sha,
		"total_count": len(statuses),
		"statuses":    paginate(c, statuses, c.statusJSON),
		"repository":  c.minimalRepoJSON(c.repo),
		"commit_url":  url,
		"url":         url + "/status",
	})
}
