package forge

// Discussion is the comments and review threads of a pull request.
//
// For a query with an empty Stamp it is complete. Otherwise it may leave out the conversation comments
// that are unedited since the Discussion that had that Stamp, whether that one held them or left them out
// in turn. So it is of use only to a caller that has the Stamp that it was asked with. Inline comments,
// reviews and threads are never left out.
type Discussion struct {
	// Stamp is a version of the whole discussion, and of the pull request's Reviews.
	// Store it only together with the events that came from this Discussion.
	Stamp string
	// Comments are the published comments of every kind, oldest first. A review
	// with text is a ReviewBody whose URL is the Review's; one without is left out.
	Comments []Comment
	Threads  []ReviewThread
	// CompleteFrom is the ID of the conversation comment from which on none is left
	// out, or zero if none is at all. Only from there does absence mean deletion.
	CompleteFrom int64
	// Provisional is set if a further change could leave Stamp as it is, so that the discussion must be read again.
	Provisional bool
}

// ReviewThread is a discussion of one place in the diff.
type ReviewThread struct {
	ID       string
	Resolved bool
	Path     string
	Line     int
	Code     string   // as in CodeLine
	First    string   // key of the comment that opened it
	Replies  []string // keys of the comments that followed
}
