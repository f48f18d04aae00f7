package ghtest

import (
	"net/http"
	"slices"
	"time"
)

type reaction struct {
	objectID
	user                 *account
	content              string
	createdAt, visibleAt time.Time
}

// emoji pairs each reaction's name in REST with its name in GraphQL.
type emoji struct{ rest, graph string }

var emojis = []emoji{
	{rest: "+1", graph: "THUMBS_UP"},
	{rest: "-1", graph: "THUMBS_DOWN"},
	{rest: "laugh", graph: "LAUGH"},
	{rest: "hooray", graph: "HOORAY"},
	{rest: "confused", graph: "CONFUSED"},
	{rest: "heart", graph: "HEART"},
	{rest: "rocket", graph: "ROCKET"},
	{rest: "eyes", graph: "EYES"},
}

// reactionsOf returns a comment's visible reactions with that content, or all of them if content is empty.
func (c *call) reactionsOf(comment *comment, content string) []*reaction {
	return filter(comment.reactions, func(r *reaction) bool {
		visible := !r.visibleAt.After(c.asOf)
		return visible && (content == "" || r.content == content)
	})
}

func reactionCounts(url string, reactions []*reaction) object {
	out := object{"url": url + "/reactions", "total_count": len(reactions)}
	for _, e := range emojis {
		out[e.rest] = len(filter(reactions, func(r *reaction) bool { return r.content == e.rest }))
	}
	return out
}

// react adds the caller's reaction, unless it is already there. It does not change updated_at. On a locked
// item it refuses even someone with write access.
func (c *call) react(comment *comment, content string) *reply {
	if comment.item.state.current.locked {
		return errorReply(http.StatusForbidden, "Unable to create reaction because issue is locked.")
	}
	if !slices.ContainsFunc(emojis, func(e emoji) bool { return e.rest == content }) {
		return validationError("Reaction", "content", "content is not a valid reaction")
	}
	if r := findLast(comment.reactions, func(r *reaction) bool {
		return r.user == c.actor && r.content == content
	}); r != nil {
		return ok(c.reactionJSON(r))
	}

	r := &reaction{
		objectID:  c.server.newID("REA", nil, nil),
		user:      c.actor,
		content:   content,
		createdAt: c.server.now(),
		visibleAt: c.server.now().Add(c.server.switches.ReadLag),
	}

	comment.reactions = append(comment.reactions, r)
	return created(c.reactionJSON(r))
}

func (c *call) reactionJSON(r *reaction) object {
	return object{
		"id":         r.id,
		"node_id":    r.nodeID,
		"user":       c.userJSON(r.user),
		"content":    r.content,
		"created_at": timestamp(r.createdAt),
	}
}

func (c *call) listReactions() *reply {
	return ok(paginate(c, c.reactionsOf(c.comment, c.query.Get("content")), c.reactionJSON))
}

func (c *call) postReaction(in struct{ Content string }) *reply {
	return c.react(c.comment, in.Content)
}
