package ghtest

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (c *call) signature(commit *commit) object {
	return object{"name": commit.repo.owner.login, "email": commit.repo.owner.login + "@example.invalid"}
}

func (c *call) commitJSON(target *commit) object {
	api := c.repoAPIURL(target.repo)
	who := c.signature(target).with(object{"date": timestamp(target.at)})
	link := func(commit *commit) object {
		return object{
			"sha":      commit.sha,
			"url":      api + "/commits/" + commit.sha,
			"html_url": c.repoWebURL(commit.repo) + "/commit/" + commit.sha,
		}
	}

	return link(target).with(object{
		"node_id":      target.nodeID,
		"comments_url": api + "/commits/" + target.sha + "/comments",
		"author":       c.userJSON(target.repo.owner),
		"committer":    c.userJSON(target.repo.owner),
		"parents":      mapSlice(ifElse(target.parent == nil, nil, []*commit{target.parent}), link),
		"commit": object{
			"url":           api + "/git/commits/" + target.sha,
			"author":        who,
			"committer":     who,
			"message":       commitMessage,
			"comment_count": 0,
			"tree":          object{"sha": hashOf(target.sha), "url": api + "/git/trees/" + hashOf(target.sha)},
		},
	})
}

// withCommit wraps a handler that takes the commit which the path names.
func withCommit(handle func(*call, *commit) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if commit := c.repo.resolveRef(c.params["ref"]); commit != nil {
			return handle(c, commit)
		}
		return errorReply(http.StatusUnprocessableEntity, "No commit found for SHA: "+c.params["ref"])
	}
}

func (c *call) getCommit(commit *commit) *reply {
	if strings.Contains(c.request.Header.Get("Accept"), ".sha") {
		return textReply(http.StatusOK, "application/vnd.github.sha; charset=utf-8", commit.sha)
	}
	return ok(c.commitJSON(commit))
}

func (c *call) getBranch() *reply {
	name := c.params["branch"]
	commit := c.repo.branches[name]
	if commit == nil {
		return errorReply(http.StatusNotFound, "Branch not found")
	}

	url := c.repoAPIURL(c.repo) + "/branches/" + name
	protected := name == defaultBranch && c.repo.protection != nil
	required := object{"enforcement_level": "off", "contexts": []string{}, "checks": []object{}}
	if protected {
		required = requiredChecksJSON(c.repo.protection).with(object{"enforcement_level": "non_admins"})
	}

	return ok(object{
		"name":           name,
		"commit":         c.commitJSON(commit),
		"protected":      protected,
		"protection_url": url + "/protection",
		"protection":     object{"enabled": protected, "required_status_checks": required},
		"_links":         object{"self": url, "html": c.repoWebURL(c.repo) + "/tree/" + name},
	})
}

func (c *call) getContents() *reply {
	ref := c.query.Get("ref")
	path := strings.Trim(c.params["path"], "/")
	commit := c.repo.resolveRef(ref)
	if commit == nil {
		return errorReply(http.StatusNotFound, "No commit found for the ref "+ref)
	}

	describe := func(path string, isDir bool) object {
		url := c.repoAPIURL(c.repo) + "/contents/" + path
		web := c.repoWebURL(c.repo) + "/blob/" + commit.sha + "/" + path
		return object{
			"type":         ifElse(isDir, "dir", "file"),
			"name":         path[strings.LastIndex(path, "/")+1:],
			"path":         path,
			"size":         len(commit.files[path]),
			"sha":          hashOf(commit.files[path]),
			"url":          url,
			"html_url":     web,
			"git_url":      nil,
			"download_url": nil,
			"_links":       object{"self": url, "git": nil, "html": web},
		}
	}

	if text, found := commit.files[path]; found {
		return ok(describe(path, false).with(object{
			"encoding": "base64",
			"content":  base64.StdEncoding.EncodeToString([]byte(text)),
		}))
	}

	entries := commit.listDir(path)
	if len(entries) == 0 {
		return notFound()
	}

	return ok(mapSlice(slices.Sorted(maps.Keys(entries)), func(name string) object {
		return describe(strings.TrimPrefix(path+"/"+name, "/"), entries[name])
	}))
}
