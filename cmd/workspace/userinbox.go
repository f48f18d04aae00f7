package workspace

import (
	"slices"

	"gh-monitor/cycle"
)

// UserInbox lists the user's entries from all the agents, oldest first, and the errors of
// agents that could not be read.
func UserInbox(engines []*cycle.Engine) (all []cycle.Entry, unread []error) {
	for _, e := range engines {
		entries, err := e.UserInbox()
		if err != nil {
			unread = append(unread, err)
		}
		for _, entry := range entries {
			// Several agents may have seen the same thing, but each declines for itself.
			seen := slices.ContainsFunc(all, func(other cycle.Entry) bool { return other.ID == entry.ID })
			if !seen || entry.Outcome != "" {
				all = append(all, entry)
			}
		}
	}
	slices.SortStableFunc(all, func(x, y cycle.Entry) int { return x.Time.Compare(y.Time) })
	return all, unread
}
