package ghtest

import (
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// OpenDescribed opens an issue with a description, and returns the description's Ref.
func (w *World) OpenDescribed(as forgetest.User, title, body string) forge.Ref {
	return actWithResult(w, as, func(c *call) forge.Ref { return c.descriptionRef(c.openItem(title, body, nil)) })
}

// Description returns the Ref of an item's description.
func (w *World) Description(number int) forge.Ref {
	return actWithResult(w, forgetest.Owner, func(c *call) forge.Ref { return c.descriptionRef(c.mustItem(number)) })
}

func (c *call) descriptionRef(it *item) forge.Ref {
	return forge.Item{Number: it.number, URL: c.itemWebURL(it)}.Description().Ref
}

// editDescription replaces an item's description and sets the item's updated_at. Unlike a comment, a
// description may be emptied.
func (c *call) editDescription(comment *comment, body string) {
	if body == comment.state.current.body {
		return
	}
	c.replaceBody(comment, comment.state.forWrite(c.server), body)
	c.touchItem(comment.item)
	c.emitItem(comment.item, "edited")
}

// withDescription wraps a handler for comments so that it acts on the description of the item in the path.
func withDescription(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		c.comment = c.item.description
		return handle(c)
	}
}
