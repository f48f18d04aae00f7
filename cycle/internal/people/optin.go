// Package people keeps what an agent needs, besides a thread, to decide which comments are a person's
// messages: since when each login is opted in, and what this machine's agents have posted with other tools.
// Packages messaging and watching both use it, so that a comment arrives either as a message or as a new
// comment, and never as both.
package people

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/settings"
)

// OptIns holds for each login, in lower case, the time on the forge's clock from which its comments count.
type OptIns map[string]time.Time

// Equal reports whether both have the same logins and times.
func (optIns OptIns) Equal(other OptIns) bool { return maps.EqualFunc(optIns, other, time.Time.Equal) }

// TooEarly reports whether a comment is known to be from before its author was opted in.
func (optIns OptIns) TooEarly(c forge.Comment) bool {
	return c.Published().Before(optIns[strings.ToLower(c.Author)])
}

func optInsPath(stateDir string, repo settings.Repository) string {
	return filepath.Join(stateDir, repo.Dir, ".opt-ins.json")
}

// RecordOptIns records when logins were opted in, for the agents that are not running at that time.
func RecordOptIns(ctx context.Context, stateDir string, repo settings.Repository, logins []string, at time.Time) error {
	return disk.UpdateJSON(ctx, optInsPath(stateDir, repo), disk.Volatile, func(optIns *OptIns) error {
		if *optIns == nil {
			*optIns = OptIns{}
		}
		for _, login := range logins {
			(*optIns)[strings.ToLower(login)] = at.UTC().Truncate(time.Second)
		}
		return nil
	})
}

// CurrentOptIns returns the opt-in times of the people in the agent's settings. The settings may have been
// edited by hand, which records no time. So a login that is new to the log counts no earlier than the feeds'
// current position, since everything that they have shown was written before the edit.
func CurrentOptIns(a *agent.Agent) OptIns {
	if len(a.Profile.People) == 0 {
		return nil
	}
	recorded := disk.LoadJSON[OptIns](optInsPath(a.StateDir, a.Identity.Repository))
	optIns := OptIns{}
	for _, login := range a.Profile.People {
		from, inLog := a.View().Agent.People[login]
		if !inLog {
			from = unreadFrom(a.View())
		}
		optIns[login] = times.Later(from, recorded[login])
	}
	return optIns
}

// unreadFrom returns the earliest time of a comment that no feed has shown, or zero if none has shown anything.
func unreadFrom(v *store.View) time.Time {
	newest := v.Agent.NewestRow
	if newest.IsZero() {
		return newest
	}

	// Until the cursors have passed the newest row, another comment may come in its second.
	// The comments of that second that were read already are in the table Seen.
	for cursor := range v.Cursors.Values() {
		if !cursor.Since.After(newest) {
			return newest
		}
	}
	return newest.Add(time.Second)
}
