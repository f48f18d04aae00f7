package inbox

import (
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/watch"
)

// An unattended run is one that nobody watches, and it may be denied every tool. So the events delivered to
// it stay open for the next session, and those that may call for work go to the user once they are overdue.

// OpensIfUnattended reports whether an entry becomes an open item only because it goes to an unattended run.
// That excludes notices that call for work, which are open from the start unless their cause is gone.
func (en Entry) OpensIfUnattended() bool {
	e := en.Current()
	return en.answer == noOutcome && !e.Passive() && !e.Has(event.FlagStale) && !watch.IsActionable(e)
}

// recordUnattended records whether the entry was delivered to an unattended run.
func (en *Entry) recordUnattended(unattended bool) {
	if unattended && en.OpensIfUnattended() {
		en.answer = actionable
	}
	en.Unattended = unattended && en.Open()
}

// mayBeUnfinished reports whether the entry went to an unattended run, which may have left its work unfinished.
func (en Entry) mayBeUnfinished() bool { return en.Unattended && !en.Informational() }

// Informational reports whether the entry is informational: no work is left unfinished if nobody acts on it. An
// approval or a timer with a text is not, since the text may ask for something.
func (en Entry) Informational() bool {
	switch e := en.Current(); e.Type {
	case event.CIPassed, event.ConflictResolved, event.Ready, event.Pushed, event.Merged, event.Closed,
		event.Status, event.Done, event.Withdrawn, event.Stopped:
		return true
	case event.CICompleted, event.RunCompleted:
		return e.Details.Result == "success" || e.Details.Result == "successful" // the second is Bitbucket's
	case event.Approved, event.TimeFired:
		return e.Body == ""
	}
	return false
}
