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
	{"+1", "THUMBS_UP"}, {"-1", "THUMBS_DOWN"}, {"laugh", "LAUGH"}, {"hooray", "HOORAY"},
	{"confused", "CONFUSED"}, {"heart", "HEART"}, {"rocket", "ROCKET"}, {"eyes", "EYES"},
}

// reactionsOf lists the reactions with that content, or all for none.
func (c *call) reactionsOf(m *comment, content string) []*reaction {
	return filter(m.reactions, func(r *reaction) bool { return !r.visibleAt.After(c.asOf) && (content == "" || r.content == content) })
}

func reactionCounts(url string, reactions []*reaction) object {
	out := object{"url": url + "/reactions", "total_count": len(reactions)}
	for _, e := range emojis {
		out[e.rest] = len(filter(reactions, func(r *reaction) bool { return r.content == e.rest }))
	}
	return out
}

// react leaves updated_at alone. A locked thread refuses even a writer.
func (c *call) react(m *comment, content string) *reply {
	if m.item.state.current.locked {
		return errorReply(http.StatusForbidden, "Unable to create reaction because issue is locked.")
	}
	if !slices.ContainsFunc(emojis, func(e emoji) bool { return e.rest == content }) {
		return validationError("Reaction", "content", "content is not a valid reaction")
	}
	if r := findLast(m.reactions, func(r *reaction) bool { return r.user == c.actor && r.content == content }); r != nil {
		return ok(c.reactionJSON(r))
	}
	r := &reaction{c.server.newID("REA", nil, nil), c.actor, content, c.server.now(), c.server.now().Add(c.server.switches.ReadLag)}
	m.reactions = append(m.reactions, r)
	return created(c.reactionJSON(r))
}

func (c *call) reactionJSON(r *reaction) object {
	return object{"id": r.id, "node_id": r.nodeID, "user": c.userJSON(r.user), "content": r.content, "created_at": timestamp(r.createdAt)}
}

func (c *call) listReactions() *reply {
	return ok(paginate(c, c.reactionsOf(c.comment, c.query.Get("content")), c.reactionJSON))
}

func (c *call) postReaction(in struct{ Content string }) *reply {
	return c.react(c.comment, in.Content)
}
