package watching

import (
	"context"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/settings"
)

// FollowRename moves watches, links and trackers to the current name of a renamed repository, where commands
// look for them.
func FollowRename(ctx context.Context, a *agent.Agent) error {
	if !hasOldNames(a.View(), a.Identity.Repository) {
		return nil
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		followRename(tx, a.Identity.Repository)
		return nil
	})
}

func hasOldNames(v *store.View, home settings.Repository) bool {
	for w := range v.Watches.Values() {
		if isOldName(home, w.Repo) {
			return true
		}
	}

	for link := range v.Links.Values() {
		if isOldName(home, link.Repo) {
			return true
		}
	}

	for key := range v.Trackers.All() {
		if currentKey(home, key) != key {
			return true
		}
	}
	return false
}

func followRename(tx *store.Tx, home settings.Repository) {
	for id, w := range tx.Watches.All() {
		if isOldName(home, w.Repo) {
			w.Repo = home.CurrentName(w.Repo)
			tx.Watches.Put(id, w)
		}
	}
	for key, link := range tx.Links.All() {
		if isOldName(home, link.Repo) {
			link.Repo = home.CurrentName(link.Repo)
			tx.Links.Put(key, link)
		}
	}
	renameKeys(tx.Links, home)
	renameKeys(tx.Trackers, home)
}

func isOldName(home settings.Repository, repo forge.Repo) bool { return home.CurrentName(repo) != repo }

func renameKeys[V any](table store.Table[V], home settings.Repository) {
	for key, row := range table.All() {
		if current := currentKey(home, key); current != key {
			table.Delete(key)
			table.Put(current, row)
		}
	}
}

// currentKey returns a store.SubjectKey with its repository's present name, and any other key unchanged.
func currentKey(home settings.Repository, key string) string {
	name, number, _ := strings.Cut(key, "#")
	parts := strings.Split(name, "/")
	if len(parts) != 3 {
		return key
	}
	return home.CurrentName(forge.Repo{Host: parts[0], Owner: parts[1], Name: parts[2]}).Key() + "#" + number
}
