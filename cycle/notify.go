package cycle

import (
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// reportUserEntries calls Machine.UserEntry if the log has something for Notify to pass on.
func (e *Engine) reportUserEntries(v *store.View) {
	if e.UserEntry != nil && e.Profile.NotifyCommand != "" && inbox.HasUnnotified(v) {
		e.UserEntry(e)
	}
}
