package ghtest

import (
	"slices"
)

// Request is a line of the request log.
type Request struct {
	Method string
	Host   string
	// Path is escaped, and below the API's root. One that was sent below
	// /repositories/ID is given below /repos/OWNER/NAME, and has RepoID set.
	Path   string
	RepoID string
	Query  string
	Body   string
	// Login is the token's account, or empty without a known token.
	Login  string
	Status int // zero before the reply, and for one that never came
	// Charged is the quota spent: requests for REST, points for GraphQL.
	Charged int
}

// traffic is the record of the requests that the server has received.
type traffic struct {
	requests int
	charged  map[Resource]int
	log      []Request
	strays   []string
}

// logSize is how many of its newest entries a log keeps at least.
const logSize = 2000

// appendBounded appends to a log, dropping its older half when it has twice logSize entries.
func appendBounded[T any](log []T, line T) []T {
	if len(log) >= 2*logSize {
		log = slices.Delete(log, 0, logSize)
	}
	return append(log, line)
}

// Requests counts the requests that have arrived.
func (s *Server) Requests() int { return withLockResult(s, func() int { return s.traffic.requests }) }

// Charged returns the quota that requests have spent on the resources, or on all if none is named.
func (s *Server) Charged(resources ...Resource) (sum int) {
	s.withLock(func() {
		for resource, n := range s.traffic.charged {
			if len(resources) == 0 || slices.Contains(resources, resource) {
				sum += n
			}
		}
	})
	return sum
}

// Log lists the finished requests, oldest first. It keeps at least the last 2,000.
func (s *Server) Log() []Request {
	return withLockResult(s, func() []Request { return slices.Clone(s.traffic.log) })
}

// ResetLog empties the log. It does not reset Requests or Charged.
func (s *Server) ResetLog() { s.withLock(func() { s.traffic.log = nil }) }

// Strays lists the hosts, other than GitHub's API, that the proxy was asked for.
func (s *Server) Strays() []string {
	return withLockResult(s, func() []string { return slices.Clone(s.traffic.strays) })
}
