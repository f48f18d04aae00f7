package ghtest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// Delivery is one attempt to call a webhook. The action that caused it returns
// only after the receiver has answered.
type Delivery struct {
	URL    string
	Event  string
	Status int // zero when Err is set
	Err    error
}

// ErrNotLoopback is why a delivery to any other host is never sent.
var ErrNotLoopback = errors.New("the GitHub stand-in delivers webhooks to loopback addresses only")

// Deliveries lists the attempts, oldest first. It keeps at least the last 2,000.
func (s *Server) Deliveries() []Delivery {
	return withLockResult(s, func() []Delivery { return slices.Clone(s.deliveries) })
}

// pendingDelivery is a webhook request that is built but not yet sent.
type pendingDelivery struct {
	url, event string
	header     http.Header
	body       []byte
}

// emit queues a delivery for each active webhook that subscribes to the event. It builds the payload only if
// there is one.
func (c *call) emit(r *repo, event string, payload func() object) {
	for _, hook := range r.hooks {
		if hook.Active && (slices.Contains(hook.Events, event) || slices.Contains(hook.Events, "*")) {
			c.queueDelivery(r, hook, event, payload())
		}
	}
}

// itemPayload returns the part of a webhook payload that describes an item, as an issue or as a pull request.
func (c *call) itemPayload(it *item, asIssue bool) object {
	if asIssue {
		return object{"issue": c.issueJSON(it)}
	}
	return object{"pull_request": c.simplePullJSON(it)}
}

func (c *call) emitItem(it *item, action string) {
	c.emit(it.repo, ifElse(it.pull == nil, "issues", "pull_request"), func() object {
		return c.itemPayload(it, it.pull == nil).with(object{"action": action, "number": it.number})
	})
}

func (c *call) emitComment(comment *comment, action string) {
	c.emit(comment.item.repo, commentKinds[comment.kind].event, func() object {
		key := ifElse(comment.kind == forge.ReviewBody, "review", "comment")
		return c.itemPayload(comment.item, comment.kind == forge.Conversation).with(object{
			"action": action,
			key:      c.commentJSON(comment),
		})
	})
}

// queueDelivery encodes and signs a payload, and leaves it for Server.withLock to send.
func (c *call) queueDelivery(r *repo, hook *hook, event string, payload object) {
	body := marshal(payload.with(object{"repository": c.repoJSON(r), "sender": c.userJSON(c.actor)}))
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"GitHub-Hookshot/standin"}}
	if hook.Config.ContentType == "form" {
		body = []byte(url.Values{"payload": {string(body)}}.Encode())
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}

	header.Set("X-GitHub-Event", event)
	header.Set("X-GitHub-Hook-ID", hook.String())
	header.Set("X-GitHub-Delivery", fmt.Sprintf("00000000-0000-4000-8000-%012d", c.server.newID("D", nil, nil).id))
	if hook.Config.Secret != "" {
		mac := hmac.New(sha256.New, []byte(hook.Config.Secret))
		mac.Write(body)
		header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}

	c.server.outbox = append(c.server.outbox, pendingDelivery{
		url:    hook.Config.URL,
		event:  event,
		header: header,
		body:   body,
	})
}

// loopbackAddress returns the address to dial for a host and port, or ErrNotLoopback. It makes no DNS lookup.
func loopbackAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !net.ParseIP(host).IsLoopback() {
		return "", ErrNotLoopback
	}
	return net.JoinHostPort(host, port), nil
}

// webhookTransport sends deliveries to loopback addresses only. It uses no proxy and follows no redirect.
var webhookTransport = &http.Transport{
	DisableKeepAlives: true,
	DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		address, err := loopbackAddress(address)
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	},
}

func (o pendingDelivery) deliver() Delivery {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.url, bytes.NewReader(o.body))
	if err != nil {
		return Delivery{URL: o.url, Event: o.event, Err: err}
	}

	request.Header = o.header
	response, err := webhookTransport.RoundTrip(request)
	if err != nil {
		return Delivery{URL: o.url, Event: o.event, Err: err}
	}

	defer response.Body.Close()
	return Delivery{URL: o.url, Event: o.event, Status: response.StatusCode}
}
