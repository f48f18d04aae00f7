package inbox

import "gh-monitor/cycle/internal/store"

// HasUnnotified reports whether the user's inbox has an entry that the user has not been notified of. It is
// called after every transaction, so it reads the stored states without decoding the entries.
func HasUnnotified(v *store.View) bool {
	for state := range v.EventStates.Values() {
		if state.User && !state.Notified {
			return true
		}
	}
	return false
}
