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

// object is JSON on its way out. Replies are spelled key by key, so that they
// share no type with the client they test.
type object map[string]any

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// reply is an answer. One that refuses also serves as the error of an action
// that the API and a World share.
type reply struct {
	status int
	header http.Header
	value  any
	raw    []byte
}

func jsonReply(status int, value any) *reply {
	return &reply{status: status, header: http.Header{}, value: value}
}

func ok(value any) *reply      { return jsonReply(http.StatusOK, value) }
func created(value any) *reply { return jsonReply(http.StatusCreated, value) }
func noContent() *reply        { return jsonReply(http.StatusNoContent, nil) }
func notFound() *reply         { return errorReply(http.StatusNotFound, "Not Found") }

func textReply(status int, contentType, text string) *reply {
	return &reply{status: status, header: http.Header{"Content-Type": {contentType}}, raw: []byte(text)}
}

func errorReply(status int, message string) *reply {
	return jsonReply(status, object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)})
}

func validationError(resource, field, message string) *reply {
	rep := errorReply(http.StatusUnprocessableEntity, "Validation Failed")
	rep.value.(object)["errors"] = []object{{"resource": resource, "code": "custom", "field": field, "message": message}}
	return rep
}

func redirect(status int, to string) *reply {
	return jsonReply(status, object{"message": "Moved Permanently", "url": to, "documentation_url": "https://docs.github.com/rest"}).withHeader("Location", to)
}

func (r *reply) withHeader(header, value string) *reply {
	r.header.Set(header, value)
	return r
}

func (r *reply) message() string {
	body, _ := r.value.(object)
	if details, found := body["errors"].([]object); found {
		body = details[0]
	}
	return fmt.Sprint(body["message"])
}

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

// orNull is null for the zero value.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.Format(time.RFC3339)
}

// mapSlice never returns nil, which would be encoded as null.
func mapSlice[T, U any](rows []T, convert func(T) U) []U {
	out := make([]U, len(rows))
	for i, row := range rows {
		out[i] = convert(row)
	}
	return out
}

func filter[T any](rows []T, keep func(T) bool) []T {
	var out []T
	for _, row := range rows {
		if keep(row) {
			out = append(out, row)
		}
	}
	return out
}

// findLast returns the last match, or nil.
func findLast[T any](rows []*T, match func(*T) bool) *T {
	for i := len(rows) - 1; i >= 0; i-- {
		if match(rows[i]) {
			return rows[i]
		}
	}
	return nil
}

func ifElse[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
