package event

// Flag qualifies an event.
type Flag string

// The flags.
const (
	FlagRecovered   Flag = "recovered"   // delivered despite a 👀 of which the log has no record
	FlagReminder    Flag = "reminder"    // delivered before, and still owed
	FlagReopened    Flag = "reopened"    // delivered before, and owed again
	FlagSettled     Flag = "settled"     // the request is already over, or another agent has it
	FlagClosed      Flag = "closed"      // its issue or pull request is closed
	FlagEdited      Flag = "edited"      // its text was changed, or the forge cannot rule that out
	FlagExclusive   Flag = "exclusive"   // a request that must be claimed before it is carried out
	FlagClaim       Flag = "claim"       // another agent's claim
	FlagClaimed     Flag = "claimed"     // this agent holds the claim
	FlagQuestion    Flag = "question"    // a response that asks a question
	FlagAnswer      Flag = "answer"      // a response or a user's note that answers a question
	FlagDeclined    Flag = "declined"    // a response that declines
	FlagAccepted    Flag = "accepted"    // a response that accepts a handoff
	FlagBlocked     Flag = "blocked"     // a status whose sender cannot continue
	FlagUnchecked   Flag = "unchecked"   // a handoff whose deliverable was not looked for
	FlagDiscrepancy Flag = "discrepancy" // a handoff whose deliverable was not found
	FlagCandidate   Flag = "candidate"   // from a bot that the user may want to trust
	FlagLoop        Flag = "loop"        // max_messages was reached
	FlagStale       Flag = "stale"       // about a commit that is not the head any more
	FlagOutsider    Flag = "outsider"    // written by someone without write access
	FlagEscalate    Flag = "escalate"    // several attempts at a fix have failed
	FlagLate        Flag = "late"        // a timer that fell due while nothing ran
	FlagDropped     Flag = "dropped"     // a timer that did so over a day ago
	FlagQuiet       Flag = "quiet"       // it gives the agent nothing to do, so it is passive
	FlagTruncated   Flag = "truncated"   // a text or a list was shortened
	FlagReplay      Flag = "replay"      // an open item that was delivered before
	FlagHandwritten Flag = "handwritten" // a response that this tool did not post
	FlagPerson      Flag = "person"      // written by a person who is opted in
	FlagSent        Flag = "sent"        // the agent's own message
)
