package ghtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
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

// hashOf returns 40 hex digits derived from text, for use as a git hash.
func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:40] }

// newCommit stores a commit that has its parent's files with the changes applied. It moves no branch.
func (c *call) newCommit(parent *commit, changes map[string]string) *commit {
	commit := &commit{repo: c.repo, parent: parent, at: c.server.now(), files: map[string]string{}}
	commit.objectID = c.server.newID("C", c.repo, commit)
	commit.sha = hashOf(commit.nodeID)
	if parent != nil {
		maps.Copy(commit.files, parent.files)
	}
	maps.Copy(commit.files, changes)
	c.repo.commits[commit.sha] = commit
	c.repo.pushedAt = commit.at
	return commit
}

// moveBranch points a branch at a commit, and updates the open pull requests that come from that branch.
func (c *call) moveBranch(name string, to *commit) {
	c.repo.branches[name] = to
	c.emit(c.repo, "push", func() object { return object{"ref": "refs/heads/" + name, "after": to.sha} })
	for _, it := range c.repo.items {
		if p := it.pull; p != nil && p.fork == nil && p.branch == name && it.state.current.isOpen() {
			c.moveHead(it, to)
		}
	}
}

// resolveRef returns the commit that ref names, or nil. ref is a branch, a hash, or the first seven or more digits
// of a hash. An empty ref and HEAD mean the default branch.
func (r *repo) resolveRef(ref string) *commit {
	branch := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
	if ref == "" || ref == "HEAD" {
		branch = defaultBranch
	}
	if tip := r.branches[branch]; tip != nil {
		return tip
	}

	if len(ref) == 40 || len(ref) < 7 {
		return r.commits[ref]
	}
	for sha, commit := range r.commits {
		if strings.HasPrefix(sha, ref) {
			return commit
		}
	}
	return nil
}

// listDir returns the names directly in a directory. The value is true for a name that is itself a directory.
func (cm *commit) listDir(dir string) map[string]bool {
	entries := map[string]bool{}
	for path := range cm.files {
		if rest, found := strings.CutPrefix(path, ifElse(dir == "", "", dir+"/")); found {
			name, _, isDir := strings.Cut(rest, "/")
			entries[name] = isDir
		}
	}
	return entries
}

// commitsBehind returns how many commits are in the history of other but not in that of this commit.
func (cm *commit) commitsBehind(other *commit) int {
	has := map[*commit]bool{}
	for ; cm != nil; cm = cm.parent {
		has[cm] = true
	}
	count := 0
	for ; other != nil && !has[other]; other = other.parent {
		count++
	}
	return count
}
