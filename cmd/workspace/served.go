package workspace

import (
	"maps"
	"slices"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/settings"
)

// ServiceReason says why hooks serve a checkout, in words that follow "served".
type ServiceReason string

// The reasons.
const (
	NotServed  ServiceReason = ""
	ByInit     ServiceReason = "since init was run here"
	BySetup    ServiceReason = "since setup was run here"
	AsWorktree ServiceReason = "as a worktree of a checkout that is set up"
	Everywhere ServiceReason = "by setup --everywhere"
)

// Service says whether and why hooks serve a checkout.
type Service struct {
	Reason ServiceReason
	// Repo is the repository that they serve there. It is empty where init or the remotes decide.
	Repo string
}

// serviceOf finds out whether the user has opted a checkout in for a harness, or for any if
// name is empty. Hooks ask this in every directory, so it runs no git and makes no request.
func (w *Workspace) serviceOf(checkout string, name harness.Name) Service {
	if w.isBoundByInit(checkout) {
		return Service{Reason: ByInit}
	}
	repoByCheckout := harness.SetUpCheckouts(w.Machine)
	if repo := repoByCheckout[checkout]; repo != "" {
		return Service{Reason: BySetup, Repo: repo}
	}

	gitDir := harness.GitDir(checkout)
	if gitDir == "" {
		return Service{}
	}
	repos := reposSetUpIn(gitDir, w.lastRegistry().Agents, repoByCheckout)
	switch {
	case len(repos) == 1:
		return Service{Reason: AsWorktree, Repo: repos[0]}
	case len(repos) > 1:
		return Service{Reason: AsWorktree}
	case harness.LoadChoices(w.Machine).ServesEverywhere(name):
		return Service{Reason: Everywhere}
	}
	return Service{}
}

// reposSetUpIn lists the repositories for which init or setup was run in some worktree of a git directory.
func reposSetUpIn(gitDir string, agents []settings.Agent, repoByCheckout map[string]string) []string {
	repos := map[string]bool{}
	for _, agent := range agents {
		if hasWorktreeOf(gitDir, agent.Checkouts...) {
			repos[agent.Repository.Repo.String()] = true
		}
	}

	for checkout, repo := range repoByCheckout {
		if hasWorktreeOf(gitDir, checkout) {
			repos[repo] = true
		}
	}
	return slices.Collect(maps.Keys(repos))
}

// hasWorktreeOf reports whether one of the checkouts is a worktree of a git directory.
func hasWorktreeOf(gitDir string, checkouts ...string) bool {
	if gitDir == "" {
		return false
	}
	return slices.ContainsFunc(checkouts, func(dir string) bool { return harness.GitDir(dir) == gitDir })
}
