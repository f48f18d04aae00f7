package simulation

import (
	"fmt"
	"regexp"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// This file holds the truth about a pull request. The steps of a history write it
// as they act on the stand-in, and nothing in it is read back through the adapter.

// pullRequest is all that has happened to one pull request.
type pullRequest struct {
	number int
	// protected is set if the base requires requiredCheck and one approval.
	protected bool

	// These show in a read at once.
	commits []*commit
	head    *commit
	// baseVersion counts the changes to the base that conflict with every earlier commit.
	baseVersion int
	draft       bool
	// mergeUnknown is set while GitHub has yet to work out whether the changes apply.
	mergeUnknown bool

	// These show only once the forge's lag has passed.
	states   []stateChange
	reviews  []*review
	comments []*pullComment
}

type stateChange struct {
	state forge.PullState
	at    time.Time
}

// stateAt returns whether the pull request was open, closed or merged at a time.
func (p *pullRequest) stateAt(at time.Time) forge.PullState {
	state := forge.PullOpen
	for _, change := range p.states {
		if happenedBy(change.at, at) {
			state = change.state
		}
	}
	return state
}

// happenedBy reports whether something had happened by a deadline. A zero time means never.
func happenedBy(at, deadline time.Time) bool { return !at.IsZero() && !at.After(deadline) }

// checkResult is the conclusion of a check in GitHub's words.
type checkResult string

const (
	running   checkResult = ""
	passed    checkResult = "success"
	skipped   checkResult = "skipped"
	failed    checkResult = "failure"
	cancelled checkResult = "cancelled"
)

const requiredCheck = "build"

var checkNames = []string{requiredCheck, "lint", "test"}

// commit is a commit that is or was the head.
type commit struct {
	sha string
	// baseVersion is the pullRequest.baseVersion that it builds on.
	baseVersion int
	// checks holds the newest result of each check that has started.
	checks map[string]checkResult
	// checkChanges counts the changes to those, and checksChanged is the time of the last, or of the push.
	checkChanges  int
	checksChanged time.Time
}

// checksWith lists the checks that have a result.
func (c *commit) checksWith(result checkResult) []string {
	return filter(checkNames, func(name string) bool {
		current, started := c.checks[name]
		return started && current == result
	})
}

// review is an approval or a request for changes.
type review struct {
	reviewer             forgetest.User
	approves             bool
	url                  string
	submitted, dismissed time.Time
}

// pullComment is a comment in the conversation, an inline comment, or the text of a review.
type pullComment struct {
	ref    forge.Ref
	author forgetest.User
	// agent is set if an agent posted it with reply.
	agent *agent
	// versions holds its visible texts, oldest first. No two comments or versions have the same.
	versions []textVersion
	// removed is when it was deleted or minimised.
	removed time.Time

	// opensThread is set for the first comment of a review thread. That it is resolved shows at once.
	opensThread, resolved bool
}

type textVersion struct {
	text string
	at   time.Time
}

// textAt returns the visible text at a time, or is empty if the comment did not show then.
func (c *pullComment) textAt(at time.Time) (text string) {
	if happenedBy(c.removed, at) {
		return ""
	}
	for _, version := range c.versions {
		if happenedBy(version.at, at) {
			text = version.text
		}
	}
	return text
}

// numberedText returns a comment's text, by which textPattern finds it in any event that quotes it.
func numberedText(n int) string { return fmt.Sprintf("Remark %d.", n) }

var textPattern = regexp.MustCompile(`Remark \d+\.`)
