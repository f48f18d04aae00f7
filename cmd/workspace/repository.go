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

// Selector is what a command was told of its repository and agent.
type Selector struct {
	Repo, As, Login string
	// Dir is the working directory. Empty is this process's.
	Dir string
	// Named is the repository of a reference that the command acts in. Fallback
	// is one to use only if nothing else says. Either may lack its host.
	Named, Fallback forge.Repo
	// Session is the id of the session that asks, where the environment does not have it.
	Session string

	// outsideSession is set where a session that has started this process must not count.
	outsideSession bool
	// takesItemNumber is set for a command that takes an item's number or branch, which belong to the working directory's repository.
	takesItemNumber bool
}

// repoText returns the repository that --repo or GH_REPO gives, or nothing.
func (sel Selector) repoText() string { return cmp.Or(sel.Repo, os.Getenv("GH_REPO")) }

// ErrNoRepository means that nothing says which repository is meant.
var ErrNoRepository = errors.New("no repository is given, and this directory has no origin on a forge; name one with --repo [HOST/]OWNER/REPO")

// Place is the repository that a Selector leads to.
type Place struct {
	settings.Repository
	// Known is set if it has been set up.
	Known bool
	// Upstream is the repository of that remote, where origin was chosen over it.
	Upstream string

	// newAlias is the name that an SSH remote has for it, if that is yet to be recorded.
	newAlias string
}

// Place finds the repository, without asking a forge.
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
	known := slices.DeleteFunc(slices.Clone(registry.Repositories), func(r settings.Repository) bool { return !r.Named(repo) })
	known = w.preferSpelling(ctx, preferReposWithAgent(known, registry, sel), repo.Host, sel)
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

func (w *Workspace) chooseRepo(ctx context.Context, sel Selector, registry settings.Registry) (repo forge.Repo, upstream string, err error) {
	if text := sel.repoText(); text != "" {
		if repo, err = ref.ParseRepo(text); err != nil || sel.Named.Name == "" {
			return repo, "", err
		}
	}
	if sel.Named.Name != "" {
		return ref.Ref{Repo: sel.Named}.In(repo).Repo, "", nil
	}
	if text := w.sessionRepo(ctx, sel); text != "" {
		repo, err = ref.ParseRepo(text)
		return repo, "", err
	}
	return repoOfCheckout(ctx, sel, registry)
}

// sessionRepo returns the repository that a session implies for a command, or nothing. That is the calling
// session's, or the one for which a derived agent works in this checkout. A number belongs to the
// working directory's repository, so the session's counts for it only where the remotes do not decide.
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
		atHome := caller.Checkout == checkout || hasWorktreeOf(harness.GitDir(checkout), caller.Checkout)
		if atHome && service.Reason != Everywhere {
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

// repoOfCheckout finds the repository from what init has pinned to the working directory, and from its remotes.
func repoOfCheckout(ctx context.Context, sel Selector, registry settings.Registry) (repo forge.Repo, upstream string, err error) {
	checkout := Checkout(sel.Dir)
	pinned := preferReposWithAgent(reposBoundTo(checkout, registry), registry, sel)
	if len(pinned) == 1 {
		return pinned[0].Repo, "", nil
	}
	repo, upstream = repoFromRemotes(ctx, checkout)
	switch {
	case len(pinned) > 1 && !slices.ContainsFunc(pinned, func(r settings.Repository) bool { return r.Named(repo) }):
		return repo, "", ambiguousRepositoryError("init has been run here for several repositories", pinned)
	case repo.Name != "":
		return repo, upstream, nil
	}
	// An agent's id is enough where only one repository has it. That comes before
	// the fallback, or a watch would go to a namesake whose inbox nobody reads.
	switch homes := reposWithAgent(registry.Repositories, registry, sel); {
	case len(homes) == 1:
		return homes[0].Repo, "", nil
	case len(homes) > 1 && !slices.ContainsFunc(homes, func(r settings.Repository) bool { return r.Named(sel.Fallback) }):
		return repo, "", fmt.Errorf("%w, one of %s", ErrNoRepository, repositoryNames(homes))
	case sel.Fallback.Name != "":
		return sel.Fallback, "", nil
	}
	return repo, "", ErrNoRepository
}

func reposBoundTo(checkout string, registry settings.Registry) []settings.Repository {
	return slices.DeleteFunc(slices.Clone(registry.Repositories), func(r settings.Repository) bool {
		return len(agentsBoundTo(checkout, registry.Of(r))) == 0
	})
}

func agentsBoundTo(checkout string, agents []settings.Agent) []settings.Agent {
	return slices.DeleteFunc(slices.Clone(agents), func(a settings.Agent) bool { return !slices.Contains(a.Checkouts, checkout) })
}

// reposWithAgent keeps the repositories that have the agent that the selector names.
func reposWithAgent(repos []settings.Repository, registry settings.Registry, sel Selector) []settings.Repository {
	id, _ := sel.agentID()
	return slices.DeleteFunc(slices.Clone(repos), func(r settings.Repository) bool {
		return !slices.ContainsFunc(registry.Of(r), func(a settings.Agent) bool { return a.ID == id })
	})
}

func preferReposWithAgent(repos []settings.Repository, registry settings.Registry, sel Selector) []settings.Repository {
	if homes := reposWithAgent(repos, registry, sel); len(homes) > 0 {
		return homes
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

// guessHost guesses the host of an OWNER/REPO that is not set up: that of a remote
// of that name, then that of the named agent, then gh's.
func guessHost(ctx context.Context, repo forge.Repo, sel Selector, registry settings.Registry) string {
	for _, r := range remotes(ctx, Checkout(sel.Dir)) {
		if strings.EqualFold(r.repo.Path(), repo.Path()) {
			return r.repo.Host
		}
	}
	if homes := reposWithAgent(registry.Repositories, registry, sel); len(homes) == 1 && os.Getenv("GH_HOST") == "" && strings.EqualFold(homes[0].Repo.Owner, repo.Owner) {
		return homes[0].Repo.Host
	}
	return ghext.DefaultHost()
}

// confirmRepository asks the forge for a repository. If it turns out to be one that is set
// up under another name, that one is returned, and learns the new name.
func (w *Workspace) confirmRepository(ctx context.Context, agent settings.Agent) (Place, error) {
	repo := agent.Repository
	client, err := w.client(agent, repo.Repo.Host)
	if err != nil {
		return Place{}, err
	}
	info, err := client.Account.Resolve(ctx, repo.Repo)
	if err != nil {
		return Place{}, err
	}

	// The forge may have taken a while, so the registry is read again.
	place := Place{Repository: settings.NewRepository(info.Repo)}
	repos := w.Registry().Repositories
	recorded := slices.ContainsFunc(repos, func(r settings.Repository) bool { return r.Dir == repo.Dir })
	for _, r := range repos {
		// One that is set up under two spellings of its host stays two, so that neither loses its agents.
		sameHost := r.Repo.Host == repo.Repo.Host || !recorded && ref.SameHost(r.Repo.Host, repo.Repo.Host)
		if sameHost && r.ID == info.ID {
			place = Place{Repository: r, Known: true}
			break // a name may have passed to it from another that is set up
		}
		if r.Dir == repo.Dir || sameHost && r.Named(info.Repo) {
			place = Place{Repository: r, Known: true}
		}
	}

	learn := func(r *settings.Repository) {
		if isUnderSSHName(*r, repo) {
			r.Repo = info.Repo
		}
		for _, other := range []forge.Repo{repo.Repo, info.Repo} {
			other.Host = r.Repo.Host
			if !r.Named(other) {
				r.Aliases = append(r.Aliases, other.Key())
			}
		}
		learnSSHAliases(r, repo)
		if r.Repo.Key() == info.Repo.Key() {
			r.Repo = info.Repo // in the forge's own letter case
		}
		r.ID = info.ID
		r.Forge = client.Can.Name
	}
	if !place.Known {
		learn(&place.Repository)
		return place, nil
	}
	err = w.Store.Update(ctx, func(ed settings.Editor) (err error) {
		place.Repository, err = ed.EditRepository(place.Repository, learn)
		return err
	})
	return place, err
}
