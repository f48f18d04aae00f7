package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext"
)

// ErrNoRepository means that nothing says which repository is meant.
var ErrNoRepository = errors.New("no repository is given, and this directory has no origin on a forge; " +
	"name one with --repo [HOST/]OWNER/REPO")

// Place is the repository that a selector means.
type Place struct {
	settings.Repository
	// Known is set if the repository has been set up on this machine.
	Known bool
	// Upstream is the repository of the remote named upstream, if origin was chosen over it.
	Upstream string

	// newAlias is the name that an SSH remote has for it, if that is yet to be recorded.
	newAlias string
}

// Place finds the repository that a selector means, without asking a forge.
func (w *Workspace) Place(ctx context.Context, sel Selector) (Place, error) {
	registry := w.Registry()
	repo, upstream, err := w.chooseRepo(ctx, sel, registry)
	if err != nil {
		return Place{}, err
	}

	if repo.Host == "" && sel.Login != "" {
		login, err := teaLogin(sel.Login, "")
		if err != nil {
			return Place{}, err
		}
		repo.Host = login.Host
	}

	repo, alias := onWebHost(ctx, repo, sel, registry)
	place, err := w.placeOf(ctx, repo, upstream, sel, registry)
	return place.withAlias(alias, registry), err
}

// placeOf returns the repository that is set up under a name, or else a new one.
func (w *Workspace) placeOf(
	ctx context.Context, repo forge.Repo, upstream string, sel Selector, registry settings.Registry,
) (Place, error) {
	known := reposNamed(registry.Repositories, repo)
	known = preferReposWithAgent(known, registry, sel)
	known = w.preferSpelling(ctx, known, repo.Host, sel)
	if len(known) > 1 {
		return Place{}, ambiguousRepositoryError(repo.Path()+" is set up on several hosts", known)
	}
	if len(known) == 1 {
		return Place{Repository: known[0], Known: true, Upstream: upstream}, registry.Broken[known[0].Dir]
	}

	if repo.Host == "" {
		repo.Host = guessHost(ctx, repo, sel, registry)
	}
	return Place{Repository: settings.NewRepository(ref.Canonical(repo)), Upstream: upstream}, nil
}

// chooseRepo returns the name of the repository that a command means, which may lack its host. It takes that
// of the command's reference, then --repo, then the session's, and then the checkout's.
func (w *Workspace) chooseRepo(
	ctx context.Context, sel Selector, registry settings.Registry,
) (repo forge.Repo, upstream string, err error) {
	if sel.namesRepo() {
		repo, err = ref.ParseRepo(sel.repoText())
		if err != nil {
			return repo, "", err
		}
	}

	switch {
	case sel.Named.Name != "":
		return ref.Ref{Repo: sel.Named}.In(repo).Repo, "", nil // --repo may still supply the host
	case sel.namesRepo():
		return repo, "", nil
	}

	if text := w.sessionRepo(ctx, sel); text != "" {
		repo, err = ref.ParseRepo(text)
		return repo, "", err
	}
	return repoOfCheckout(ctx, sel, registry)
}

// sessionRepo returns the repository that a session implies for a command, or "". That is the
// calling session's, or the one for which a derived agent works in this checkout. An item's
// number belongs to the working directory's repository, so for a command that takes one the
// session counts only where the remotes do not decide.
func (w *Workspace) sessionRepo(ctx context.Context, sel Selector) string {
	checkout := Checkout(sel.Dir)
	caller, inSession := w.CallingSession(sel)
	if inSession && !sel.takesItemNumber {
		return caller.Repo
	}
	if !inSession && (sel.outsideSession || sel.NamesAgent()) {
		return ""
	}

	service := w.serviceOf(checkout, "")
	if inSession {
		inOwnClone := caller.Checkout == checkout || hasWorktreeOf(harness.GitDir(checkout), caller.Checkout)
		if inOwnClone && service.Reason != Everywhere {
			return caller.Repo
		}
		if len(remotes(ctx, checkout)) == 0 {
			return cmp.Or(service.Repo, caller.Repo)
		}
	}

	for _, binding := range harness.Bindings(w.Machine) {
		if binding.Derived && binding.Checkout == checkout && binding.Repo == service.Repo {
			return binding.Repo
		}
	}
	return ""
}

// repoOfCheckout finds the repository of the working directory: the one that init has bound it to, or else
// that of its remotes.
func repoOfCheckout(
	ctx context.Context, sel Selector, registry settings.Registry,
) (repo forge.Repo, upstream string, err error) {
	checkout := Checkout(sel.Dir)
	bound := preferReposWithAgent(reposBoundTo(checkout, registry), registry, sel)
	if len(bound) == 1 {
		return bound[0].Repo, "", nil
	}

	repo, upstream = repoFromRemotes(ctx, checkout)
	if len(bound) > 1 && len(reposNamed(bound, repo)) == 0 {
		return repo, "", ambiguousRepositoryError("init has been run here for several repositories", bound)
	}
	if repo.Name != "" {
		return repo, upstream, nil
	}

	// An agent's id is enough where only one repository has it. That comes before the fallback, or a watch
	// would go to an agent of the same id whose inbox nobody reads.
	withAgent := reposWithAgent(registry.Repositories, registry, sel)
	switch {
	case len(withAgent) == 1:
		return withAgent[0].Repo, "", nil
	case len(withAgent) > 1 && len(reposNamed(withAgent, sel.Fallback)) == 0:
		return repo, "", fmt.Errorf("%w, one of %s", ErrNoRepository, repositoryNames(withAgent))
	case sel.Fallback.Name != "":
		return sel.Fallback, "", nil
	}
	return repo, "", ErrNoRepository
}

// reposNamed returns the repositories that have, or once had, a name.
func reposNamed(repos []settings.Repository, name forge.Repo) []settings.Repository {
	return filter(repos, func(r settings.Repository) bool { return r.Named(name) })
}

// reposBoundTo returns the repositories for which init has bound an agent to a checkout.
func reposBoundTo(checkout string, registry settings.Registry) []settings.Repository {
	return filter(registry.Repositories, func(r settings.Repository) bool {
		return len(agentsBoundTo(checkout, registry.Of(r))) > 0
	})
}

// agentsBoundTo returns the agents that init has bound to a checkout.
func agentsBoundTo(checkout string, agents []settings.Agent) []settings.Agent {
	return filter(agents, func(a settings.Agent) bool { return slices.Contains(a.Checkouts, checkout) })
}

// reposWithAgent returns the repositories that have the agent that the selector names.
func reposWithAgent(repos []settings.Repository, registry settings.Registry, sel Selector) []settings.Repository {
	id, _ := sel.agentID()
	return filter(repos, func(r settings.Repository) bool {
		_, found := findAgent(registry.Of(r), id)
		return found
	})
}

// preferReposWithAgent narrows repos to those that have the selector's agent, unless none has it.
func preferReposWithAgent(repos []settings.Repository, registry settings.Registry, sel Selector) []settings.Repository {
	if withAgent := reposWithAgent(repos, registry, sel); len(withAgent) > 0 {
		return withAgent
	}
	return repos
}

func ambiguousRepositoryError(cause string, repos []settings.Repository) error {
	return fmt.Errorf("%s (%s); choose one with --repo", cause, repositoryNames(repos))
}

func repositoryNames(repos []settings.Repository) string {
	names := make([]string, len(repos))
	for i, r := range repos {
		names[i] = r.Repo.String()
	}
	return strings.Join(names, ", ")
}

// repoFromRemotes returns gh's default repository for a checkout, or else that of origin or of its only
// remote. upstream is the repository of the remote with that name, if it was passed over.
func repoFromRemotes(ctx context.Context, checkout string) (repo forge.Repo, upstream string) {
	all := remotes(ctx, checkout)
	if chosen, ok := ghDefault(ctx, checkout, all); ok {
		return chosen, ""
	}

	for _, r := range all {
		if r.name == "origin" || len(all) == 1 {
			repo = r.repo
		} else if r.name == "upstream" {
			upstream = ref.Canonical(r.repo).String()
		}
	}
	return repo, upstream
}

// guessHost returns the likely host of an OWNER/REPO that is not set up: that of a remote with that name,
// then that of the named agent, then gh's default.
func guessHost(ctx context.Context, repo forge.Repo, sel Selector, registry settings.Registry) string {
	for _, r := range remotes(ctx, Checkout(sel.Dir)) {
		if strings.EqualFold(r.repo.Path(), repo.Path()) {
			return r.repo.Host
		}
	}

	withAgent := reposWithAgent(registry.Repositories, registry, sel)
	sameOwner := len(withAgent) == 1 && strings.EqualFold(withAgent[0].Repo.Owner, repo.Owner)
	if sameOwner && os.Getenv("GH_HOST") == "" {
		return withAgent[0].Repo.Host
	}
	return ghext.DefaultHost()
}
