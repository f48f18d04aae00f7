// Package forgetest provides what the tests of every forge share: the World interface, through which a test acts
// on a repository; the contract suite that each adapter must pass; an in-memory clock and memo; and the clean
// environment in which tests run programs.
package forgetest

import "gh-monitor/cycle/forge"

// User is an account in a World.
type User string

// The accounts of every World. All can read its repository.
const (
	Owner    User = "user1" // administers it
	Writer   User = "user2"
	Reviewer User = "user3" // also has write access
	Reader   User = "user4"
)

// World is a fresh repository on a running forge. Its methods act as people and
// CI do, without going through the adapter, and fail the test if they cannot.
// Each returns once its effect can be read.
type World interface {
	// Repo returns the name that the repository was created under.
	Repo() forge.Repo
	// Client builds a new adapter, as a new process would.
	Client(as User, env forge.Env) *forge.Client
	// Environ returns the variables that a program needs, beyond CleanEnviron, to reach the forge as that user.
	Environ(as User) []string
	// Flags returns the flags that gh-monitor needs for that, besides --repo.
	Flags(as User) []string
	// Requests counts the API requests that adapters have made so far.
	Requests() int

	// OpenPull opens a pull request from a new branch that adds the file BRANCH.txt.
	OpenPull(as User, title, branch string) int
	// Push adds a commit to the pull request and returns its hash.
	Push(number int) string
	// SetCheck reports a check on the head commit: pending, passed or failed.
	SetCheck(number int, name string, state forge.CheckState)
	// Require makes checks required for a merge into the default branch.
	Require(checks ...string)
	// Conflict changes the base so that the pull request no longer applies.
	Conflict(number int)
	SetDraft(number int, draft bool)
	Review(as User, number int, verdict Verdict, body string)
	// InlineComment opens a review thread on line 1 of the pull request's file,
	// the next one on line 2, and so on. Line N of that file reads "line N".
	InlineComment(as User, number int, body string) forge.Ref
	InlineReply(as User, to forge.Ref, body string) forge.Ref
	ResolveThread(first forge.Ref)
	Merge(number int)
	Close(number int)

	Comment(as User, number int, body string) forge.Ref
	Edit(as User, comment forge.Ref, body string)
	Delete(comment forge.Ref)
	// Bodies lists the text of an item's comments of every kind, oldest first.
	Bodies(number int) []string
	DeleteRepo()
}

// BusWorld is a World whose forge can carry messages.
type BusWorld interface {
	World
	OpenIssue(as User, title string) int
	Reopen(number int)
	// Lock makes the forge refuse reactions from Reader, and maybe from everyone.
	Lock(number int)
	// DraftComment starts a review with one inline comment; submit publishes it.
	DraftComment(as User, number int, body string) (submit func())
	React(as User, comment forge.Ref)
	// Eyes lists who has put a 👀 on the comment.
	Eyes(comment forge.Ref) []User
	// Label adds a label to an item, creating the label if need be.
	Label(number int, label string)
	Unlabel(number int, label string)
	Labels(number int) []string
	// Rename gives the repository a new name. Repo keeps answering the old one.
	Rename(name string)
}

// DescriptionWorld is a BusWorld whose items have descriptions. Edit, React and Eyes take a description's Ref.
type DescriptionWorld interface {
	BusWorld
	// OpenDescribed opens an issue with a description, and returns the description's Ref.
	OpenDescribed(as User, title, body string) forge.Ref
	// Description returns the Ref of an item's description, which may be empty.
	Description(number int) forge.Ref
}

// Verdict is what a review concludes.
type Verdict string

// The verdicts.
const (
	Approve        Verdict = "approve"
	RequestChanges Verdict = "request-changes"
	JustComment    Verdict = "comment"
)
