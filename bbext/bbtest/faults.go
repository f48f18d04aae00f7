package bbtest

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fault replaces the replies to some requests.
type Fault struct {
	Method string // empty for any
	Path   string // part of the path; empty for any
	// Times is how many requests fail. Zero means all, until ClearFaults.
	Times  int
	Status int // zero is 200
	// HTML makes the body a proxy's page, and Body makes it that text. With neither
	// it is the API's own error, which for a 429 is plain text.
	HTML   bool
	Body   string
	Header http.Header
	// RetryAfter is the wait that a 429 states. With QuotaHeaders it goes in
	// X-RateLimit-Reset.
	RetryAfter time.Duration
	// AfterEffect carries the request out first, so that only its reply is lost.
	AfterEffect bool
}

// Fail adds a fault. If several faults match a request, the oldest applies.
func (w *World) Fail(f Fault) {
	defer w.lock()()
	w.faults = append(w.faults, &f)
}

// ClearFaults ends every fault.
func (w *World) ClearFaults() {
	defer w.lock()()
	w.faults = nil
}

// BeforeRequest calls f ahead of each request, until it is replaced or set to nil. f may change the World,
// for example between two pages of a read.
func (w *World) BeforeRequest(f func(Exchange)) {
	defer w.lock()()
	w.beforeRequest = f
}

// takeFault returns the fault that applies to a request, or nil, and counts the match.
func (w *World) takeFault(r *http.Request) *Fault {
	for i, f := range w.faults {
		methodMatches := f.Method == "" || f.Method == r.Method
		if !methodMatches || !strings.Contains(r.URL.Path, f.Path) {
			continue
		}

		// A fault without a limit starts at zero, so it never comes back to it.
		f.Times--
		if f.Times == 0 {
			w.faults = slices.Delete(w.faults, i, i+1)
		}
		return f
	}
	return nil
}

func (f *Fault) write(out http.ResponseWriter, quirks Quirks) {
	maps.Copy(out.Header(), f.Header)
	if f.RetryAfter > 0 {
		name := "Retry-After"
		if quirks.QuotaHeaders {
			name = "X-RateLimit-Reset"
		}
		out.Header().Set(name, strconv.Itoa(int(f.RetryAfter.Seconds())))
	}

	status := cmp.Or(f.Status, http.StatusOK)
	body := f.Body
	switch {
	case f.HTML:
		out.Header().Set("Content-Type", "text/html")
		body = "<!DOCTYPE html><title>Gateway</title><p>Sign in to continue."
	case body != "":
	case status == http.StatusTooManyRequests:
		body = "Rate limit for this resource has been exceeded"
	default:
		errorReply(status, cmp.Or(http.StatusText(status), "Something went wrong")).write(out)
		return
	}

	out.WriteHeader(status)
	_, _ = io.WriteString(out, body)
}
