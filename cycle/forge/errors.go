package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Class sorts errors by what a caller can do about them.
type Class int

// The classes of error.
const (
	// Unavailable may be temporary: a 5xx, a time-out, a reply that is not the API's. A
	// write that ends this way may have happened.
	Unavailable Class = iota
	// LoginNeeded is a missing or rejected credential.
	LoginNeeded
	// Forbidden is a missing right or scope, or a locked or archived target.
	Forbidden
	// NotFound is something deleted or hidden from this login, as the API itself says.
	NotFound
	// RateLimited must not be tried again before Error.RetryAt.
	RateLimited
	// Refused is a request that the forge, or the tool that reaches it, cannot take.
	Refused
)

// Error is a failure to get something done on a forge. Its text is "CAUSE; NEXT (REQUEST)". It never
// holds a token.
type Error struct {
	Class   Class
	Cause   string    // what failed, and why
	Next    string    // what the user can do about it
	RetryAt time.Time // on the local clock
	Err     error     // the underlying error, if any
	// Reason is the part of Cause that says why, for ReasonOnly. It may be empty.
	Reason string
	// Request is the HTTP status or the request, for whoever investigates. It may be empty.
	Request string
}

// Errorf builds an Error from its next step and its cause.
func Errorf(class Class, next, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Class: class, Cause: err.Error(), Next: next, Err: errors.Unwrap(err)}
}

// Cannot builds an Error whose cause is "cannot ACTION: REASON". format and args give the reason.
func Cannot(class Class, next, action, format string, args ...any) *Error {
	err := Errorf(class, next, format, args...)
	err.Reason = err.Cause
	err.Cause = "cannot " + action + ": " + err.Reason
	return err
}

// ReasonOnly returns an Error without the words that say what failed, for a caller that says so itself.
// It returns any other error unchanged.
func ReasonOnly(err error) error {
	e, ok := err.(*Error) //nolint:errorlint // a wrapper's words and identity must stay
	if !ok || e.Reason == "" {
		return err
	}
	shortened := *e
	shortened.Cause = e.Reason
	return &shortened
}

func (e *Error) Error() string { return e.causeAndNext() + e.requestSuffix() }

func (e *Error) requestSuffix() string {
	if e.Request == "" {
		return ""
	}
	return " (" + e.Request + ")"
}

func (e *Error) causeAndNext() string {
	if e.Next == "" {
		return e.Cause
	}
	return e.Cause + "; " + e.Next
}

func (e *Error) Unwrap() error { return e.Err }

// Is reports whether err is an Error of one of the classes. Of joined errors,
// any one is enough. If one Error wraps another, only the outer one counts.
func Is(err error, classes ...Class) bool {
	return slices.ContainsFunc(outermostErrors(err), func(e *Error) bool { return slices.Contains(classes, e.Class) })
}

// RetryAt returns when a rate-limited call may be repeated, or zero for other errors.
// Of joined errors it returns the latest time.
func RetryAt(err error) time.Time {
	var latest time.Time
	for _, e := range outermostErrors(err) {
		if e.RetryAt.After(latest) {
			latest = e.RetryAt
		}
	}
	return latest
}

// byUrgency lists the classes, starting with the one to put right first.
var byUrgency = []Class{LoginNeeded, Forbidden, NotFound, Refused, RateLimited, Unavailable}

// Failure turns an error into a line of a diagnosis. Of joined errors it reports the
// most urgent, in whatever order they were joined.
func Failure(check string, err error) Finding {
	withAdvice := slices.DeleteFunc(outermostErrors(err), func(e *Error) bool { return e.Next == "" })
	if len(withAdvice) > 0 {
		e := slices.MinFunc(withAdvice, compareUrgency)
		return Finding{Check: check, Detail: e.Cause + e.requestSuffix(), Fix: e.Next}
	}

	// This tool's errors give the cause, then the next step.
	cause, next, _ := strings.Cut(orderedText(err), "; ")
	return Finding{Check: check, Detail: cause, Fix: cmp.Or(next, "run doctor again in a while")}
}

// compareUrgency orders errors by class, then with the latest retry time first, then by text.
func compareUrgency(a, b *Error) int {
	return cmp.Or(
		cmp.Compare(slices.Index(byUrgency, a.Class), slices.Index(byUrgency, b.Class)),
		b.RetryAt.Compare(a.RetryAt),
		cmp.Compare(a.Error(), b.Error()),
	)
}

// TimedOut reports whether err includes a request that got no answer in time:
// its deadline passed, or the network gave up on it.
func TimedOut(err error) bool {
	switch e := err.(type) { //nolint:errorlint // errors.As would stop at the first of joined errors
	case syscall.Errno:
		return false // A busy file lock calls itself a time-out too.
	case net.Error: // as context.DeadlineExceeded is
		if e.Timeout() {
			return true
		}
	}
	return slices.ContainsFunc(wrapped(err), TimedOut)
}

// outermostErrors returns the first Error on each branch of err.
func outermostErrors(err error) []*Error {
	if e, ok := err.(*Error); ok { //nolint:errorlint // errors.As would stop at the first of joined errors
		return []*Error{e}
	}
	var found []*Error
	for _, inner := range wrapped(err) {
		found = append(found, outermostErrors(inner)...)
	}
	return found
}

// wrapped returns the errors directly inside err.
func wrapped(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if inner := errors.Unwrap(err); inner != nil {
		return []error{inner}
	}
	return nil
}

// orderedText returns the text of err, with that of joined errors in alphabetical order.
func orderedText(err error) string {
	var given, ordered []string
	for _, inner := range wrapped(err) {
		given = append(given, inner.Error())
		ordered = append(ordered, orderedText(inner))
	}
	slices.Sort(ordered)
	return strings.Replace(err.Error(), strings.Join(given, "\n"), strings.Join(ordered, "\n"), 1)
}

// Transferred is the underlying error of a NotFound for an item that now belongs
// to another repository.
type Transferred struct {
	// To and Number are the item's new place. They are zero if this login cannot see it.
	To     Repo
	Number int
}

func (t *Transferred) Error() string {
	if t.Number == 0 {
		return "it was transferred to another repository"
	}
	return fmt.Sprintf("it was transferred to %s#%d", t.To.Path(), t.Number)
}
