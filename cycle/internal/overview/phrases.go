package overview

// Words returns the blocker as a short phrase for people, to go in a list.
func (b Blocker) Words() string {
	if words, known := blockerWords[b]; known {
		return words
	}
	return string(b)
}

var blockerWords = map[Blocker]string{
	Conflict:          "merge conflict",
	ChecksFailed:      "failed checks",
	ChangesRequested:  "changes requested",
	Behind:            "behind its base",
	UnresolvedThreads: "unresolved threads",
	Dequeued:          "removed from the merge queue",
	Draft:             "draft",
	ChecksHeld:        "checks need approval",
	ChecksMissing:     "required checks missing",
	ChecksPending:     "checks running",
	ChecksUnknown:     "checks unreadable",
	MergeUnknown:      "mergeability unknown",
	BranchRules:       "approval or branch rules",
}

// Words returns the state as a short phrase for people. It does not name the recipient.
func (s RequestState) Words() string {
	switch s {
	case NeverPickedUp:
		return "never picked up"
	case Questioned:
		return "asked back"
	case Abandoned:
		return "agent stopped"
	}
	return string(s)
}
