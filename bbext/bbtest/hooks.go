package bbtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"gh-monitor/cycle/forge/forgetest"
)

// Hook is a webhook as Bitbucket stores it, including its secret. Unlike Bitbucket, a World accepts a URL
// that is not public.
type Hook struct {
	UUID, Description, URL, Secret string
	Active                         bool
	Events                         []string
}

// Hooks lists the webhooks.
func (w *World) Hooks() []Hook {
	defer w.lock()()
	return slices.Clone(w.hooks)
}

// Delivery builds the signed request that Bitbucket would send to hook for an event
// such as "pullrequest:comment_created". number is its pull request, or zero. The
// World itself never calls out: sending it is up to the test.
func (w *World) Delivery(hook Hook, event string, number int) *http.Request {
	defer w.lock()()
	payload := object{"repository": w.renderRepository(workspace), "actor": w.renderAccount(forgetest.Writer)}
	if number != 0 {
		payload["pullrequest"] = w.renderPull(w.mustPull(number))
	}

	body, _ := json.Marshal(payload)
	r, err := http.NewRequest(http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		w.t.Fatalf("bbtest: %v", err)
	}

	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Event-Key", event)
	if hook.Secret != "" {
		mac := hmac.New(sha256.New, []byte(hook.Secret))
		mac.Write(body)
		r.Header.Set("X-Hub-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	if !w.quirks.BareDeliveries {
		r.Header.Set("X-Hook-UUID", hook.UUID)
		r.Header.Set("X-Request-UUID", uuid(fmt.Sprint("delivery", w.nextID())))
		r.Header.Set("X-Attempt-Number", "1")
	}
	return r
}

// adminOnly wraps a handler so that it refuses everyone but the repository's owner.
func adminOnly(handle func(call) reply) func(call) reply {
	return func(c call) reply {
		if c.user != forgetest.Owner {
			return errorReply(http.StatusForbidden, "Access denied.")
		}
		return handle(c)
	}
}

func renderHook(h Hook) object {
	return object{
		"type":         "webhook_subscription",
		"uuid":         h.UUID,
		"description":  h.Description,
		"url":          h.URL,
		"subject_type": "repository",
		"active":       h.Active,
		"events":       h.Events,
		"secret_set":   h.Secret != "",
	}
}

func (w *World) listHooks(c call) reply { return paginate(w, c, 100, w.hooks, renderHook) }

func (w *World) addHook(c call) reply {
	var h Hook
	if err := json.NewDecoder(c.Body).Decode(&h); err != nil || len(h.Events) == 0 {
		return errorReply(http.StatusBadRequest, "events: This field is required.")
	}
	if u, err := url.Parse(h.URL); err != nil || u.Host == "" {
		return errorReply(http.StatusBadRequest, "url: Enter a valid URL.")
	}
	if len(h.Secret) > 128 {
		return errorReply(http.StatusBadRequest, "secret: Ensure this value has at most 128 characters.")
	}

	h.UUID = uuid(fmt.Sprint("hook", w.nextID()))
	w.hooks = append(w.hooks, h)
	return reply{status: http.StatusCreated, body: renderHook(h)}
}

func (w *World) removeHook(c call) reply {
	i := slices.IndexFunc(w.hooks, func(h Hook) bool { return h.UUID == c.PathValue("uid") })
	if i < 0 {
		return errorReply(http.StatusNotFound, "No such webhook")
	}
	w.hooks = slices.Delete(w.hooks, i, i+1)
	return reply{status: http.StatusNoContent}
}

func listEventSubjects(c call) reply {
	subjects := object{}
	for _, subject := range []string{"repository", "workspace"} {
		subjects[subject] = object{"links": object{"events": link("http://" + c.Host + c.URL.Path + "/" + subject)}}
	}
	return okReply(subjects)
}
