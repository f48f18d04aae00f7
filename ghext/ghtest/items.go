package ghtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// item is an issue or a pull request.
type item struct {
	objectID
	repo      *repo
	number    int
	title     string
	author    *account
	createdAt time.Time
	state     lagged[itemState]
	// description holds the body with its edits and reactions. It is not among the comments.
	description *comment
	comments    []*comment // of every kind, oldest first
	pull        *pull
	removed     bool
	movedTo     *item
}

// itemState is the part of an item that can change.
type itemState struct {
	updatedAt, closedAt time.Time // updatedAt is zero until the item exists
	locked, merged      bool
	labels              []*label
	commentCount        int // in the conversation
}

func (s *itemState) isOpen() bool { return s.closedAt.IsZero() }

func (s *itemState) restState() string { return ifElse(s.isOpen(), "open", "closed") }

func (it *item) key() int64 { return int64(it.number) }

func (it *item) updatedAsOf(at time.Time) time.Time { return it.state.asOf(at).updatedAt }

// itemVisible reports whether the item exists, as far as the caller can see.
func (c *call) itemVisible(it *item) bool {
	return !it.removed && !it.repo.hides(it) && !it.updatedAsOf(c.asOf).IsZero()
}

// openItem creates an issue by the caller, or a pull request if p is not nil.
func (c *call) openItem(title, body string, p *pull) *item {
	it := &item{
		repo:      c.repo,
		number:    len(c.repo.items) + 1,
		title:     title,
		author:    c.actor,
		createdAt: c.server.now(),
		pull:      p,
	}

	it.objectID = c.server.newID(ifElse(p == nil, "I", "PR"), c.repo, it)
	it.description = &comment{kind: forge.Description, item: it, author: c.actor, createdAt: it.createdAt}
	it.description.state.current = commentState{exists: true, body: body, publishedAt: it.createdAt}
	c.repo.items = append(c.repo.items, it)
	c.touchItem(it)
	c.emitItem(it, "opened")
	return it
}

// touchItem sets the item's updated_at to now, and returns its state for the caller to change.
func (c *call) touchItem(it *item) *itemState {
	state := it.state.forWrite(c.server)
	state.updatedAt = c.server.now()
	it.repo.itemFeed.recordUpdate(it, state.updatedAt)
	return state
}

func (c *call) itemWebURL(it *item) string {
	return fmt.Sprintf("%s/%s/%d", c.repoWebURL(it.repo), ifElse(it.pull == nil, "issues", "pull"), it.number)
}

// itemAPIURL returns the item's URL below family, which is "issues" or "pulls".
func (c *call) itemAPIURL(it *item, family string) string {
	return fmt.Sprintf("%s/%s/%d", c.repoAPIURL(it.repo), family, it.number)
}

// itemJSON renders the fields that an issue and a pull request have in common.
func (c *call) itemJSON(it *item) object {
	state := it.state.asOf(c.asOf)
	return object{
		"id":                 it.id,
		"node_id":            it.nodeID,
		"number":             it.number,
		"title":              it.title,
		"user":               c.userJSON(it.author),
		"body":               orNull(it.description.state.asOf(c.asOf).body),
		"html_url":           c.itemWebURL(it),
		"comments_url":       c.itemAPIURL(it, "issues") + "/comments",
		"labels":             mapSlice(state.labels, c.labelJSON),
		"state":              state.restState(),
		"locked":             state.locked,
		"active_lock_reason": nil,
		"assignee":           nil,
		"assignees":          []object{},
		"milestone":          nil,
		"created_at":         timestamp(it.createdAt),
		"updated_at":         timestamp(state.updatedAt),
		"closed_at":          timestamp(state.closedAt),
		"author_association": it.repo.association(it.author),
	}
}

func (c *call) issueJSON(it *item) object {
	state := it.state.asOf(c.asOf)
	url := c.itemAPIURL(it, "issues")
	out := c.itemJSON(it).with(object{
		"url":                      url,
		"repository_url":           c.repoAPIURL(it.repo),
		"labels_url":               url + "/labels{/name}",
		"events_url":               url + "/events",
		"timeline_url":             url + "/timeline",
		"comments":                 state.commentCount,
		"closed_by":                nil,
		"performed_via_github_app": nil,
		"reactions":                reactionCounts(url, c.reactionsOf(it.description, "")),
		"state_reason":             orNull(ifElse(state.isOpen() || it.pull != nil, "", "completed")),
	})
	if it.pull != nil {
		web := c.itemWebURL(it)
		out["draft"] = it.pull.draft
		out["pull_request"] = object{
			"url":       c.itemAPIURL(it, "pulls"),
			"html_url":  web,
			"diff_url":  web + ".diff",
			"patch_url": web + ".patch",
			"merged_at": state.mergedAt(),
		}
	}
	return out
}

func (s *itemState) mergedAt() any { return ifElse(s.merged, timestamp(s.closedAt), nil) }

func (s *itemState) hasLabel(name string) bool {
	return slices.ContainsFunc(s.labels, func(label *label) bool { return strings.EqualFold(label.name, name) })
}

func (c *call) matchesStateFilter(it *item) bool {
	wanted := cmp.Or(c.query.Get("state"), "open")
	return c.itemVisible(it) && (wanted == "all" || wanted == it.state.asOf(c.asOf).restState())
}

func (c *call) listIssues() *reply {
	since, refusal := c.sinceParam(maxIssueRows)
	if refusal != nil {
		return refusal
	}

	labels := strings.FieldsFunc(c.query.Get("labels"), func(r rune) bool { return r == ',' })
	rows := c.repo.itemFeed.list(since, c.asOf, func(it *item) bool {
		lacksLabel := func(name string) bool { return !it.state.asOf(c.asOf).hasLabel(name) }
		hasAllLabels := !slices.ContainsFunc(labels, lacksLabel)
		return c.matchesStateFilter(it) && c.matchesFilter("creator", it.author.login) && hasAllLabels
	})
	rows = sortRows(rows, c.query.Get("sort") == "updated", c.query.Get("direction") != "asc")
	return ok(paginate(c, rows, c.issueJSON))
}

func (c *call) getIssue() *reply { return ok(c.issueJSON(c.item)) }

func (c *call) createIssue(in struct{ Title, Body string }) *reply {
	if in.Title == "" {
		return validationError("Issue", "title", "title cannot be blank")
	}
	return created(c.issueJSON(c.openItem(in.Title, in.Body, nil)))
}
