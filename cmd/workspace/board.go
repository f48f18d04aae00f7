package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

// Board reads the board of the repository that the selector names, or else of all that are set up. If none is
// set up it reads the checkout's, and outside a checkout it returns an empty board. It records nothing.
func (w *Workspace) Board(ctx context.Context, sel Selector, limit int) (cycle.Board, error) {
	places, err := w.boardPlaces(ctx, sel)
	if err != nil {
		return cycle.Board{}, err
	}

	var repos []cycle.BoardRepo
	var entries []cycle.Entry
	var failures cycle.Board
	for _, place := range places {
		repo, problems := w.boardRepo(sel, place)
		repos = append(repos, repo)
		repoEntries, unread := UserInbox(repo.Agents)
		entries = append(entries, repoEntries...)
		for _, err := range slices.Concat(problems, unread) {
			failures.AddFailure(place.Repo.String(), err)
		}
	}

	board := cycle.ReadBoard(ctx, repos, entries, limit)
	for _, gap := range failures.Gaps {
		board.AddFailure(gap.Repo, gap.Err)
	}
	return board, ctx.Err()
}

// boardPlaces returns the repositories that the board shows.
func (w *Workspace) boardPlaces(ctx context.Context, sel Selector) (places []Place, err error) {
	known := w.Registry().Repositories
	if sel.namesRepo() || len(known) == 0 {
		place, err := w.placeToRead(ctx, sel)
		if errors.Is(err, ErrNoRepository) {
			return nil, nil
		}
		return []Place{place}, err
	}

	if here, err := w.Place(ctx, sel); err == nil && !here.Known {
		w.note("This checkout's repository is not set up here; " +
			"see its board with `gh monitor board -R " + here.Repo.String() + "`.")
	}
	for _, repo := range known {
		places = append(places, Place{Repository: repo, Known: true})
	}
	return places, nil
}

// boardRepo gathers a repository's agents, settings and client, and the errors that leave any agent out.
func (w *Workspace) boardRepo(sel Selector, place Place) (repo cycle.BoardRepo, problems []error) {
	registry := w.lastRegistry()
	for _, agent := range registry.Of(place.Repository) {
		e, err := w.usableEngine(agent, registry)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		repo.Agents = append(repo.Agents, e)
	}

	// Without its settings there is no telling whom the repository trusts, so it is not read.
	profile, settingsErr := w.Store.Load(place.Scope())
	reader, accessErr := w.readAccessAgent(sel, place)
	err := cmp.Or(registry.Broken[place.Dir], settingsErr, accessErr)
	var client *forge.Client
	if err == nil {
		client, err = w.client(reader, place.Repo.Host)
	}

	repo.Repo = place.Repo
	repo.Profile = profile
	repo.Connect = func() (*forge.Client, error) { return client, err }
	return repo, problems
}
