package workspace

import (
	"context"
	"slices"

	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// A repository that was set up under another spelling of its host, such as work.github.com, keeps that
// spelling, because the ids of its events depend on it. It can be set up under several, each with its own agents.

// preferSpelling narrows the repositories of one name and host to the one that a command means.
// host is as the command gives it. Repositories on different hosts are all returned.
func (w *Workspace) preferSpelling(
	ctx context.Context, known []settings.Repository, host string, sel Selector,
) []settings.Repository {
	onOtherHost := func(r settings.Repository) bool { return !ref.SameHost(r.Repo.Host, known[0].Repo.Host) }
	if len(known) < 2 || slices.ContainsFunc(known, onOtherHost) {
		return known
	}

	// A URL always has the forge's own spelling, so it says less than where the command runs.
	spellings := []string{host, ref.Canonical(known[0].Repo).Host}
	if host == "" || sel.Named.Name != "" {
		spellings = slices.Insert(spellings, 0, w.surroundingHost(ctx, sel))
	}
	for _, spelling := range spellings {
		if i := slices.IndexFunc(known, func(r settings.Repository) bool { return r.Repo.Host == spelling }); i >= 0 {
			return known[i : i+1]
		}
	}
	return known
}

// surroundingHost returns the host that --repo, the session or the checkout gives a command, or "".
func (w *Workspace) surroundingHost(ctx context.Context, sel Selector) string {
	registry := w.lastRegistry()
	repo, _ := ref.ParseRepo(sel.repoText()) // Place has reported a name that is wrong
	if repo.Host == "" {
		repo, _ = ref.ParseRepo(w.sessionRepo(ctx, sel))
	}
	if repo.Host == "" {
		repo, _, _ = repoOfCheckout(ctx, sel, registry)
	}
	return repo.Host
}
