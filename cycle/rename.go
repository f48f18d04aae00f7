package cycle

import (
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// followRename files watches, links and trackers under the present name of the
// agent's repository, where commands look for them.
func (s *session) followRename() {
	home := s.Repo()
	former := func(repo forge.Repo) bool { return repo != home && s.Agent.Repository.Named(repo) }
	for id, w := range s.watches.all() {
		if former(w.Repo) {
			w.Repo = home
			s.watches.put(id, w)
		}
	}
	for key, l := range s.links.all() {
		if former(l.Repo) {
			s.links.edit(key, func(l *watch.Link) { l.Repo = home })
		}
	}
	for _, alias := range s.Agent.Repository.Aliases {
		rekey(&s.links, alias+"#", home.Key()+"#")
		rekey(&s.trackers, alias+"#", home.Key()+"#")
	}
}

func rekey[V any](t *table[V], from, to string) {
	for key, row := range t.all() {
		if rest, ok := strings.CutPrefix(key, from); ok && from != to {
			t.drop(key)
			t.put(to+rest, row)
		}
	}
}
