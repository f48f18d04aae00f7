package ghtest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Fault makes the requests that it matches fail. Method, Path and Contains choose them, and an empty one
// matches all.
type Fault struct {
	Method   string
	Path     string // part of the path below the API's root, such as /issues/comments
	Contains string // part of the query string or of the body
	// Skip lets that many matches through first.
	Skip int
	// Times is how many requests fail. Zero means all, until the fault is cleared.
	Times int

	// Status answers with that code and a JSON error, or with Body if there is one.
	Status int
	Body   string
	Header http.Header
	// HTML answers with a web page, as a proxy does: with 200 unless Status is set.
	HTML bool
	// Hang sends no reply until the client gives up or the fault is cleared.
	Hang bool
	// LoseReply carries the request out first. With no other answer chosen, the
	// connection then breaks, as it does for a fault that chooses nothing.
	LoseReply bool
}

type activeFault struct {
	Fault
	matched int
	cleared chan struct{}
}

// Fail adds a fault and returns a function that clears it. If several faults match a request, the oldest
// applies.
func (s *Server) Fail(spec Fault) (lift func()) {
	f := &activeFault{Fault: spec, cleared: make(chan struct{})}
	s.withLock(func() { s.faults = append(s.faults, f) })
	return sync.OnceFunc(func() {
		s.withLock(func() { s.dropFault(f) })
		close(f.cleared)
	})
}

// Before calls hook ahead of every request, until it is replaced or set to nil.
// The hook may use the World, say to delete a comment between two pages.
func (s *Server) Before(hook func(Request)) { s.withLock(func() { s.beforeRequest = hook }) }

func (s *Server) dropFault(f *activeFault) {
	s.faults = slices.DeleteFunc(s.faults, func(other *activeFault) bool { return other == f })
}

// takeFault returns the fault that applies to a request, or nil, and counts the match. A fault's Path may match
// either the path as it is logged or the path as it was sent.
func (s *Server) takeFault(r Request, sentPath string) *activeFault {
	for _, f := range s.faults {
		methodMatches := f.Method == "" || f.Method == r.Method
		pathMatches := strings.Contains(r.Path, f.Path) || strings.Contains(sentPath, f.Path)
		textMatches := strings.Contains(r.Query+r.Body, f.Contains)
		if !methodMatches || !pathMatches || !textMatches {
			continue
		}

		f.matched++
		if f.matched <= f.Skip {
			continue
		}
		if f.matched == f.Skip+f.Times {
			s.dropFault(f)
		}
		return f
	}
	return nil
}

// faultReply returns the reply that a fault asks for, or an error if it breaks the connection.
func (s *Server) faultReply(ctx context.Context, f *activeFault) (*reply, error) {
	status := cmp.Or(f.Status, http.StatusOK)
	var rep *reply
	switch {
	case f.Hang:
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-f.cleared:
		case <-s.closed:
		}
		return nil, io.ErrUnexpectedEOF
	case f.HTML:
		const page = "<!DOCTYPE html>\n<html><body><h1>Sign in to this network</h1></body></html>\n"
		rep = textReply(status, "text/html; charset=utf-8", page)
	case f.Body != "":
		rep = textReply(status, jsonType, f.Body)
	case f.Status != 0:
		rep = errorReply(status, http.StatusText(status)).encode()
	default:
		return nil, io.ErrUnexpectedEOF
	}

	maps.Copy(rep.header, f.Header)
	return rep, nil
}
