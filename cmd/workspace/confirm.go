package workspace

import (
	"context"
	"slices"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// Register records a repository that is about to get settings. The forge is asked in case the repository was
// renamed or mistyped, but it need not answer.
func (w *Workspace) Register(ctx context.Context, sel Selector, place Place) (Place, error) {
	if place.Known {
		return place, nil
	}

	if agent, err := w.accessAgent(sel, place); err == nil {
		confirmed, err := w.confirmRepository(ctx, agent)
		if forge.Is(err, forge.NotFound) {
			return place, err
		}
		if err == nil {
			place = confirmed
		}
	}

	err := w.Store.Update(ctx, func(ed settings.Editor) (err error) {
		place.Repository, err = ed.AddRepository(place.Repository)
		return err
	})
	return place, err
}

// Locate finds a repository as Place does, but also recognises one that was renamed since it was set up, and
// records its new name. It may ask the forge for that.
func (w *Workspace) Locate(ctx context.Context, sel Selector) (Place, error) {
	place, err := w.Place(ctx, sel)
	if err != nil || !w.maybeRenamed(place) {
		return place, err
	}

	// If the forge cannot be asked, the name stands for a new repository.
	if agent, err := w.accessAgent(sel, place); err == nil {
		confirmed, err := w.confirmRepository(ctx, agent)
		if err == nil && confirmed.Known {
			return confirmed, nil
		}
	}
	return place, nil
}

// placeToRead finds a repository as Locate does, but records nothing.
func (w *Workspace) placeToRead(ctx context.Context, sel Selector) (Place, error) {
	place, err := w.Place(ctx, sel)
	if err == nil && w.maybeRenamed(place) {
		place = w.findRenamed(ctx, sel, place)
	}
	return place, err
}

// findRenamed returns the repository that is set up here and has since been given the place's name, or else
// the place itself. It leaves any error for the next read to report.
func (w *Workspace) findRenamed(ctx context.Context, sel Selector, place Place) Place {
	client, err := w.Reach(sel, place)
	if err != nil {
		return place
	}

	info, err := client.Account.Resolve(ctx, place.Repo)
	if err != nil {
		return place
	}

	for _, r := range w.lastRegistry().Repositories {
		if ref.SameHost(r.Repo.Host, place.Repo.Host) && r.ID == info.ID {
			return Place{Repository: r, Known: true}
		}
	}
	return place
}

// confirmRepository looks an agent's repository up on the forge. If it turns out to be one that is set up
// under another name, that one is returned, and its record gains the new name.
func (w *Workspace) confirmRepository(ctx context.Context, agent settings.Agent) (Place, error) {
	asked := agent.Repository
	client, err := w.client(agent, asked.Repo.Host)
	if err != nil {
		return Place{}, err
	}
	info, err := client.Account.Resolve(ctx, asked.Repo)
	if err != nil {
		return Place{}, err
	}
	update := func(r *settings.Repository) {
		learnNames(r, asked, info.Repo)
		r.ID = info.ID
		r.Forge = client.Can.Name
	}

	// The forge may have taken a while, so the registry is read again.
	record, known := matchingRecord(w.Registry().Repositories, asked, info.Repo, info.ID)
	if !known {
		record = settings.NewRepository(info.Repo)
		update(&record)
		return Place{Repository: record}, nil
	}

	err = w.Store.Update(ctx, func(ed settings.Editor) (err error) {
		record, err = ed.EditRepository(record, update)
		return err
	})
	return Place{Repository: record, Known: true}, err
}

// matchingRecord returns the recorded repository for the one that was asked for, given its name and id on the
// forge. A match by id wins, since a name may have passed from one recorded repository to another.
func matchingRecord(
	records []settings.Repository, asked settings.Repository, name forge.Repo, id string,
) (match settings.Repository, found bool) {
	askedIsRecorded := slices.ContainsFunc(records, func(r settings.Repository) bool { return r.Dir == asked.Dir })

	for _, r := range records {
		// A repository that is set up under two spellings of its host stays two, so that neither loses its agents.
		sameHost := r.Repo.Host == asked.Repo.Host || (!askedIsRecorded && ref.SameHost(r.Repo.Host, asked.Repo.Host))
		if sameHost && r.ID == id {
			return r, true
		}
		if r.Dir == asked.Dir || (sameHost && r.Named(name)) {
			match, found = r, true
		}
	}
	return match, found
}

// learnNames adds to a record the name that was asked for and the name that the forge gave.
func learnNames(record *settings.Repository, asked settings.Repository, forgeName forge.Repo) {
	if isUnderSSHName(*record, asked) {
		record.Repo = forgeName
	}
	for _, name := range []forge.Repo{asked.Repo, forgeName} {
		name.Host = record.Repo.Host
		if !record.Named(name) {
			record.Aliases = append(record.Aliases, name.Key())
		}
	}
	learnSSHAliases(record, asked)

	if record.Repo.Key() == forgeName.Key() {
		record.Repo = forgeName // in the forge's own letter case
	}
}

// maybeRenamed reports whether an unknown repository could be a known one under a new name.
// Only the forge can tell.
func (w *Workspace) maybeRenamed(place Place) bool {
	onSameHost := func(r settings.Repository) bool { return ref.SameHost(r.Repo.Host, place.Repo.Host) }
	return !place.Known && slices.ContainsFunc(w.lastRegistry().Repositories, onSameHost)
}
