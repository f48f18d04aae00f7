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
	// Times is how many requests it strikes. Zero is all, until ClearFaults.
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

// Fail adds a fault. The first added that matches a request strikes.
func (w *World) Fail(f Fault) {
	defer w.lock()()
	w.faults = append(w.faults, &f)
}

// ClearFaults ends every fault.
func (w *World) ClearFaults() {
	defer w.lock()()
	w.faults = nil
}

// BeforeRequest has f called ahead of each request. It may change the World, to
// stage what happens in the middle of a read. Nil ends it.
func (w *World) BeforeRequest(f func(Exchange)) {
	defer w.lock()()
	w.before = f
}

func (w *World) takeFault(r *http.Request) *Fault {
	for i, f := range w.faults {
		if cmp.Or(f.Method, r.Method) != r.Method || !strings.Contains(r.URL.Path, f.Path) {
			continue
		}
		if f.Times--; f.Times == 0 {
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
	status, body := cmp.Or(f.Status, http.StatusOK), f.Body
	switch {
	case f.HTML:
		out.Header().Set("Content-Type", "text/html")
		body = "<!DOCTYPE html><title>Gateway</title><p>Sign in to continue."
	case body != "":
	case status == http.StatusTooManyRequests:
		body = "Rate limit for this resource has been exceeded"
	default:
		failure(status, cmp.Or(http.StatusText(status), "Something went wrong")).write(out)
		return
	}
	out.WriteHeader(status)
	_, _ = io.WriteString(out, body)
}
