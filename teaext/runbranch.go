package teaext

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"gh-monitor/cycle/forge"
)

// pullHead is the part of a pull request that names its head branch.
type pullHead struct {
	record
	Head struct {
		pullSide
		Label string `json:"label"`
	} `json:"head"`
	Base pullSide `json:"base"`
}

// branch returns the head branch, as OWNER:BRANCH if it is a fork's. No branch's name can
// hold a colon, so a fork's never passes for the repository's own.
func (p pullHead) branch() string {
	name := p.Head.Ref
	if strings.HasPrefix(name, "refs/pull/") { // the branch was deleted
		name = p.Head.Label
	}
	switch owner := p.Head.Repo.Owner.Login; {
	case p.Head.RepoID == p.Base.RepoID:
		return name
	case owner == "": // the fork was deleted
		return ""
	default:
		return owner + ":" + name
	}
}

// branchResolver finds the branches of runs during one read. It asks for each pull request once.
type branchResolver struct {
	client *client
	repo   forge.Repo
	byPull map[string]string
}

func (c *client) newBranchResolver(repo forge.Repo) branchResolver {
	return branchResolver{client: c, repo: repo, byPull: map[string]string{}}
}

var (
	giteaPullRef   = regexp.MustCompile(`@refs/pull/(\d+)/head$`)
	forgejoPullRef = regexp.MustCompile(`^#\d+$`)
)

// branchOfRun returns the branch that a run counts for. A pull request's run names none, but on Forgejo
// it includes the pull request, and on Gitea its number.
func (b branchResolver) branchOfRun(ctx context.Context, r run) (string, error) {
	if forgejoPullRef.MatchString(r.PrettyRef) || strings.HasPrefix(r.Event, "pull_request") {
		var payload struct {
			Pull pullHead `json:"pull_request"`
		}
		err := json.Unmarshal([]byte(r.Payload), &payload)
		if err == nil && payload.Pull.Head.Ref != "" {
			return payload.Pull.branch(), nil
		}
	}
	if m := giteaPullRef.FindStringSubmatch(r.Path); m != nil {
		return b.branchOfPull(ctx, m[1])
	}
	return r.toRun().Branch, nil
}

// branchOfPull returns a pull request's head branch, or "" if the pull request is gone or hidden.
func (b branchResolver) branchOfPull(ctx context.Context, number string) (string, error) {
	if name, known := b.byPull[number]; known {
		return name, nil
	}
	pull, _, err := fetch[pullHead](ctx, b.client, getRequest(b.repo, "pulls/%s", number))
	if err != nil && !forge.Is(err, forge.NotFound, forge.Forbidden) {
		return "", err
	}
	b.byPull[number] = pull.branch()
	return b.byPull[number], nil
}
