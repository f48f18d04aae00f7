package bbtest

// Quirks are the points on which Bitbucket's behaviour is not verified. The zero value is the most likely
// behaviour, and setting a field chooses the alternative.
type Quirks struct {
	BasicOnly           bool // a person's API token is refused as Bearer
	RobotHasAccount     bool // /user answers an access token
	SameNicknames       bool // everyone has the same nickname
	HiddenIsForbidden   bool // a repository out of reach is a 403, not a 404
	QuotaHeaders        bool // replies carry X-RateLimit-*, and a 429 its wait
	NoListParticipants  bool // `fields` cannot add participants to a list
	NoIDFilter          bool // `q` refuses the id of a pull request
	NextSurvivesFields  bool // `next` is kept though `fields` does not name it
	LongActivityPages   bool // the activity log allows 100 a page
	NoVerdictActivity   bool // the activity log leaves verdicts out
	EverythingUpdates   bool // statuses, resolving and publishing move updated_on
	NullResolution      bool // an open thread has "resolution": null
	RepliesRepeatInline bool // a reply has the `inline` of its thread
	DeletedVanish       bool // deleted comments leave the list
	PendingHidden       bool // unpublished comments are not listed
	HeadStatusesOnly    bool // a pull request's statuses leave older commits out
	StatusPerStep       bool // Pipelines also posts a status for each failed step
	NoMergeChecks       bool // mergeability/checks does not exist
	ConflictsRefusal    int  // the status with which file-conflicts refuses every token
	NoBuildNumbers      bool // a pipeline is found by its UUID alone
	NewestFirst         bool // pipelines are listed newest first by default
	Parsing             bool // a queued pipeline is PARSING, not PENDING
	RerunIsNewBuild     bool // a re-run gets a new build number, not a new run_number
	NoStepNames         bool // steps have no name
	BareDeliveries      bool // a webhook delivery has no id or attempt headers
}

// SetQuirks replaces the quirks. Set BasicOnly before asking for a credential.
func (w *World) SetQuirks(q Quirks) {
	defer w.lock()()
	w.quirks = q
}
