package ghtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"
)

const jsonType = "application/json; charset=utf-8"

// object is a JSON object in a reply. Replies are built key by key, so that they share no type with the
// client that they test.
type object map[string]any

// with adds more's keys to the object, in place, and returns it.
func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// reply is an HTTP response. An action that both the API and a World can perform returns one as its error,
// which the code calls a refusal.
type reply struct {
	status int
	header http.Header
	value  any
	raw    []byte
}

func jsonReply(status int, value any) *reply {
	return &reply{status: status, header: http.Header{}, value: value}
}

func ok(value any) *reply { return jsonReply(http.StatusOK, value) }

func created(value any) *reply { return jsonReply(http.StatusCreated, value) }

func noContent() *reply { return jsonReply(http.StatusNoContent, nil) }

func notFound() *reply { return errorReply(http.StatusNotFound, "Not Found") }

func textReply(status int, contentType, text string) *reply {
	return &reply{status: status, header: http.Header{"Content-Type": {contentType}}, raw: []byte(text)}
}

func errorReply(status int, message string) *reply {
	return jsonReply(status, object{
		"message":           message,
		"documentation_url": "https://docs.github.com/rest",
		"status":            strconv.Itoa(status),
	})
}

// validationError returns GitHub's 422 for one invalid field.
func validationError(resource, field, message string) *reply {
	rep := errorReply(http.StatusUnprocessableEntity, "Validation Failed")
	rep.value.(object)["errors"] = []object{{
		"resource": resource,
		"code":     "custom",
		"field":    field,
		"message":  message,
	}}
	return rep
}

func redirect(status int, to string) *reply {
	return jsonReply(status, object{
		"message":           "Moved Permanently",
		"url":               to,
		"documentation_url": "https://docs.github.com/rest",
	}).withHeader("Location", to)
}

func (r *reply) withHeader(header, value string) *reply {
	r.header.Set(header, value)
	return r
}

// message returns an error reply's most specific message.
func (r *reply) message() string {
	body, _ := r.value.(object)
	if details, found := body["errors"].([]object); found {
		body = details[0]
	}
	return fmt.Sprint(body["message"])
}

// encode turns the reply's value, if it has one, into its body. It returns the reply.
func (r *reply) encode() *reply {
	if r.value != nil {
		r.raw = marshal(r.value)
		r.withHeader("Content-Type", jsonType)
	}
	return r
}

func marshal(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// orNull returns nil for the zero value, so that it is encoded as null, and otherwise the value.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// timestamp formats a time as GitHub does. The zero time is null.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.Format(time.RFC3339)
}
