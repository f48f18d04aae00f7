package bbtest

import (
	"encoding/json"
	"net/http"
	"time"
)

// object is a JSON object in a reply. It is a map so that `fields` and `q` can address any key.
type object = map[string]any

// reply is what a handler returns.
type reply struct {
	status   int
	body     object
	location string
}

func okReply(body object) reply { return reply{status: http.StatusOK, body: body} }

func errorReply(status int, message string) reply {
	return reply{status: status, body: object{"type": "error", "error": object{"message": message}}}
}

func noRoute() reply {
	return reply{
		status: http.StatusNotFound,
		body: object{
			"type": "error",
			"error": object{
				"message": "Resource not found",
				"detail":  "There is no API hosted at this URL.",
			},
		},
	}
}

func (r reply) write(out http.ResponseWriter) {
	if r.location != "" {
		out.Header().Set("Location", r.location)
	}
	if r.body != nil {
		out.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	out.WriteHeader(r.status)
	if r.body != nil {
		_ = json.NewEncoder(out).Encode(r.body)
	}
}

func formatTime(t time.Time) string { return t.UTC().Format(timeFormat) }

func link(href string) object { return object{"href": href} }
