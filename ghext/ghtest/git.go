package ghtest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type commit struct {
	objectID
	repo     *repo
	sha      string
	parent   *commit
	at       time.Time
	files    map[string]string
	suites   []*checkSuite
	statuses []*commitStatus
}

const commitMessage = "Change a file"

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:40] }

func (c *call) newCommit(parent *commit, changes map[string]string) *commit {
	k := &commit{repo: c.repo, parent: parent, at: c.server.now(), files: map[string]string{}}
	k.objectID = c.server.newID("C", c.repo, k)
	k.sha = hashOf(k.nodeID)
	if parent != nil {
		maps.Copy(k.files, parent.files)
	}
	maps.Copy(k.files, changes)
	c.repo.commits[k.sha], c.repo.pushedAt = k, k.at
	return k
}

// moveBranch also moves the open pull requests whose head it is.
func (c *call) moveBranch(name string, to *commit) {
	c.repo.branches[name] = to
	c.emit(c.repo, "push", func() object { return object{"ref": "refs/heads/" + name, "after": to.sha} })
	for _, it := range c.repo.items {
		if p := it.pull; p != nil && p.fork == nil && p.branch == name && it.state.current.isOpen() {
			c.moveHead(it, to)
		}
	}
}

// resolveRef takes a branch, a hash or the first seven or more digits of one.
func (r *repo) resolveRef(ref string) *commit {
	name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
	if k := r.branches[ifElse(ref == "" || ref == "HEAD", defaultBranch, name)]; k != nil {
		return k
	}
	if len(ref) == 40 || len(ref) < 7 {
		return r.commits[ref]
	}
	for sha, k := range r.commits {
		if strings.HasPrefix(sha, ref) {
			return k
		}
	}
	return nil
}

// listDir lists the names directly in a directory, each with whether it is one itself.
func (k *commit) listDir(dir string) map[string]bool {
	entries := map[string]bool{}
	for path := range k.files {
		if rest, found := strings.CutPrefix(path, ifElse(dir == "", "", dir+"/")); found {
			name, _, isDir := strings.Cut(rest, "/")
			entries[name] = isDir
		}
	}
	return entries
}

func (c *call) signature(k *commit) object {
	return object{"name": k.repo.owner.login, "email": k.repo.owner.login + "@example.invalid"}
}

func (c *call) commitJSON(k *commit) object {
	api, who := c.repoAPIURL(k.repo), c.signature(k).with(object{"date": timestamp(k.at)})
	link := func(k *commit) object {
		return object{"sha": k.sha, "url": api + "/commits/" + k.sha, "html_url": c.repoWebURL(k.repo) + "/commit/" + k.sha}
	}
	return link(k).with(object{
		"node_id": k.nodeID, "comments_url": api + "/commits/" + k.sha + "/comments",
		"author": c.userJSON(k.repo.owner), "committer": c.userJSON(k.repo.owner),
		"parents": mapSlice(ifElse(k.parent == nil, nil, []*commit{k.parent}), link),
		"commit": object{
			"url": api + "/git/commits/" + k.sha, "author": who, "committer": who, "message": commitMessage, "comment_count": 0,
			"tree": object{"sha": hashOf(k.sha), "url": api + "/git/trees/" + hashOf(k.sha)},
		},
	})
}

// withCommit makes a handler of one that needs the commit in the path.
func withCommit(handle func(*call, *commit) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if k := c.repo.resolveRef(c.params["ref"]); k != nil {
			return handle(c, k)
		}
		return errorReply(http.StatusUnprocessableEntity, "No commit found for SHA: "+c.params["ref"])
	}
}

func (c *call) getCommit(k *commit) *reply {
	if strings.Contains(c.request.Header.Get("Accept"), ".sha") {
		return textReply(http.StatusOK, "application/vnd.github.sha; charset=utf-8", k.sha)
	}
	return ok(c.commitJSON(k))
}

func (c *call) getBranch() *reply {
	name := c.params["branch"]
	k := c.repo.branches[name]
	if k == nil {
		return errorReply(http.StatusNotFound, "Branch not found")
	}
	url, protected := c.repoAPIURL(c.repo)+"/branches/"+name, name == defaultBranch && c.repo.protection != nil
	required := object{"enforcement_level": "off", "contexts": []string{}, "checks": []object{}}
	if protected {
		required = requiredChecksJSON(c.repo.protection).with(object{"enforcement_level": "non_admins"})
	}
	return ok(object{
		"name": name, "commit": c.commitJSON(k), "protected": protected, "protection_url": url + "/protection",
		"protection": object{"enabled": protected, "required_status_checks": required},
		"_links":     object{"self": url, "html": c.repoWebURL(c.repo) + "/tree/" + name},
	})
}

func (c *call) getContents() *reply {
	ref, path := c.query.Get("ref"), strings.Trim(c.params["path"], "/")
	k := c.repo.resolveRef(ref)
	if k == nil {
		return errorReply(http.StatusNotFound, "No commit found for the ref "+ref)
	}
	describe := func(path string, isDir bool) object {
		url, web := c.repoAPIURL(c.repo)+"/contents/"+path, c.repoWebURL(c.repo)+"/blob/"+k.sha+"/"+path
		return object{
			"type": ifElse(isDir, "dir", "file"), "name": path[strings.LastIndex(path, "/")+1:], "path": path, "size": len(k.files[path]),
			"sha": hashOf(k.files[path]), "url": url, "html_url": web, "git_url": nil, "download_url": nil,
			"_links": object{"self": url, "git": nil, "html": web},
		}
	}
	if text, found := k.files[path]; found {
		return ok(describe(path, false).with(object{"encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(text))}))
	}
	entries := k.listDir(path)
	if len(entries) == 0 {
		return notFound()
	}
	return ok(mapSlice(slices.Sorted(maps.Keys(entries)), func(name string) object {
		return describe(strings.TrimPrefix(path+"/"+name, "/"), entries[name])
	}))
}
