package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// ErrTooLarge is the error for a reply whose body is longer than MaxResponse.
var ErrTooLarge = fmt.Errorf("the reply is larger than %d MiB", MaxResponse>>20)

// Reply is an HTTP response that has been read whole.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// Date is the forge's clock when it answered, or the local clock if it did not say.
	Date time.Time
	// Began is the same clock when the request left.
	Began time.Time
}

// Exchange sends a request and reads its reply, within RequestTimeout. No HTTP status
// counts as an error. If only the body cannot be read, the rest of the Reply comes with
// the error. The error never holds the URL, which may be signed.
func Exchange(clock Clock, client *http.Client, req *http.Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(req.Context(), RequestTimeout)
	defer cancel()

	start := clock.Now()
	resp, err := client.Do(req.WithContext(ctx))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return Reply{}, withURL.Err
	}
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()

	reply := Reply{Status: resp.StatusCode, Header: resp.Header, Date: clock.Now().UTC()}
	took := reply.Date.Sub(start)
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		reply.Date = date.UTC()
	}
	reply.Began = RequestBegan(reply.Date, took)

	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResponse+1))
	if err != nil {
		return reply, err
	}
	if len(body) > MaxResponse {
		return reply, ErrTooLarge
	}
	reply.Body = body
	return reply, nil
}

// RequestBegan returns the forge's clock when a request left, from the Date of its reply and how long
// the reply took. Date tells when the answer was ready, and a slow read began well before that.
func RequestBegan(date time.Time, took time.Duration) time.Time {
	return date.UTC().Add(-max(0, took).Truncate(time.Second))
}
