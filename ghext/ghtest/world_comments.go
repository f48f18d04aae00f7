package ghtest

import (
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// mustRef names a new comment. The Ref has no Place, which is the adapter's own note.
func (c *call) mustRef(m *comment, refusal *reply) forge.Ref {
	c.requireSuccess(refusal)
	return forge.Ref{Number: m.item.number, Kind: m.kind, ID: m.id, URL: c.commentWebURL(m)}
}

func (w *World) onComment(as forgetest.User, ref forge.Ref, f func(*call, *comment)) {
	w.act(as, func(c *call) {
		m := c.repo.comments[commentKey{ref.Kind, ref.ID}]
		if ref.Kind == forge.Description {
			m = c.mustItem(ref.Number).description
		}
		c.require(m != nil && m.state.current.exists, "there is no %s comment %d", ref.Kind, ref.ID)
		f(c, m)
	})
}

// Comment posts to the conversation. Here as everywhere, a login that ends in [bot] is an App.
func (w *World) Comment(as forgetest.User, number int, body string) forge.Ref {
	return actWithResult(w, as, func(c *call) forge.Ref { return c.mustRef(c.addConversationComment(c.mustItem(number), body)) })
}

// Edit replaces a comment's text and enters the editor in its history.
func (w *World) Edit(as forgetest.User, ref forge.Ref, body string) {
	w.onComment(as, ref, func(c *call, m *comment) { c.requireSuccess(c.editComment(m, body)) })
}

// Delete removes a comment.
func (w *World) Delete(ref forge.Ref) { w.onComment(forgetest.Owner, ref, (*call).removeComment) }

// Hide minimises a comment, which stays readable.
func (w *World) Hide(ref forge.Ref) {
	w.onComment(forgetest.Owner, ref, func(c *call, m *comment) {
		if c.server.switches.HidingUpdates {
			c.touchComment(m)
		}
		m.state.forWrite(c.server).hidden = true
	})
}

// Bodies lists the text of an item's published comments and reviews, oldest first.
func (w *World) Bodies(number int) (bodies []string) {
	w.onItem(number, func(_ *call, it *item) {
		for _, m := range it.comments {
			if state := m.state.current; state.exists && !state.isDraft() && state.body != "" {
				bodies = append(bodies, state.body)
			}
		}
	})
	return bodies
}

// Conversation lists the comments in an item's conversation, oldest first, however
// much reads lag. It fills in Ref, Body and CreatedAt.
func (w *World) Conversation(number int) (comments []forge.Comment) {
	w.onItem(number, func(c *call, it *item) {
		for _, m := range it.comments {
			if state := m.state.current; state.exists && m.kind == forge.Conversation {
				comments = append(comments, forge.Comment{Ref: c.mustRef(m, nil), Body: state.body, CreatedAt: m.createdAt})
			}
		}
	})
	return comments
}

// React adds a 👀.
func (w *World) React(as forgetest.User, ref forge.Ref) {
	w.onComment(as, ref, func(c *call, m *comment) { c.requireSuccess(c.react(m, "eyes")) })
}

// Eyes lists who has put a 👀 on the comment.
func (w *World) Eyes(ref forge.Ref) (users []forgetest.User) {
	w.onComment(forgetest.Owner, ref, func(c *call, m *comment) {
		for _, r := range c.reactionsOf(m, "eyes") {
			users = append(users, forgetest.User(r.user.login))
		}
	})
	return users
}

// InlineComment opens a review thread on the next line of the pull request's file.
func (w *World) InlineComment(as forgetest.User, number int, body string) forge.Ref {
	return actWithResult(w, as, func(c *call) forge.Ref { return c.mustRef(c.addInlineComment(c.mustPull(number), nil, body)) })
}

func (w *World) onThread(as forgetest.User, ref forge.Ref, f func(*call, *comment)) {
	w.onComment(as, ref, func(c *call, m *comment) {
		c.require(m.thread != nil, "%s is in no review thread", ref.URL)
		f(c, m)
	})
}

// InlineReply answers in a review thread.
func (w *World) InlineReply(as forgetest.User, to forge.Ref, body string) (ref forge.Ref) {
	w.onThread(as, to, func(c *call, m *comment) { ref = c.mustRef(c.addInlineComment(m.item, m.thread, body)) })
	return ref
}

// ResolveThread leaves the pull request's updated_at alone.
func (w *World) ResolveThread(first forge.Ref) { w.setResolved(first, true) }

// UnresolveThread undoes ResolveThread.
func (w *World) UnresolveThread(first forge.Ref) { w.setResolved(first, false) }

// OutdateThread marks a thread as being about a line that has since changed.
func (w *World) OutdateThread(first forge.Ref) {
	w.onThread(forgetest.Owner, first, func(_ *call, m *comment) { m.thread.outdated = true })
}

func (w *World) setResolved(ref forge.Ref, resolved bool) {
	w.onThread(forgetest.Owner, ref, func(c *call, m *comment) {
		m.thread.resolved = resolved
		c.emit(c.repo, "pull_request_review_thread", func() object {
			return c.itemPayload(m.item, false).with(object{"action": ifElse(resolved, "resolved", "unresolved"), "thread": object{"node_id": m.thread.nodeID}})
		})
	})
}

// DraftComment adds an inline comment to the user's pending review; submit publishes that.
func (w *World) DraftComment(as forgetest.User, number int, body string) (submit func()) {
	review := actWithResult(w, as, func(c *call) *comment { return c.draftInline(c.mustPull(number), nil, body).review })
	return func() {
		w.act(as, func(c *call) {
			if review.state.current.isDraft() {
				c.submitReview(review, commented, "")
			}
		})
	}
}

// Review submits a review, with the user's pending comments if there are any.
func (w *World) Review(as forgetest.User, number int, verdict forgetest.Verdict, body string) {
	state := map[forgetest.Verdict]string{forgetest.Approve: approved, forgetest.RequestChanges: changesRequested, forgetest.JustComment: commented}[verdict]
	w.act(as, func(c *call) {
		it := c.mustPull(number)
		c.require(state != "", "there is no verdict %q", verdict)
		c.require(state == commented || it.author != c.actor, "%s cannot judge their own pull request", as)
		c.submitReview(c.ensureReview(it), state, body)
	})
}

// DraftReview gives the user's pending review a summary, which Review replaces when it submits that.
func (w *World) DraftReview(as forgetest.User, number int, body string) {
	w.act(as, func(c *call) { c.touchComment(c.ensureReview(c.mustPull(number))).body = body })
}

// LastReview names the reviewer's newest review, for Edit and Hide.
func (w *World) LastReview(reviewer forgetest.User, number int) forge.Ref {
	return actWithResult(w, reviewer, func(c *call) forge.Ref {
		review := findLast(c.mustPull(number).pull.reviews, func(m *comment) bool { return m.author == c.actor })
		c.require(review != nil, "%s has not reviewed #%d", reviewer, number)
		return c.mustRef(review, nil)
	})
}

// Dismiss dismisses the reviewer's standing verdict.
func (w *World) Dismiss(reviewer forgetest.User, number int) {
	w.onPull(number, func(c *call, it *item) {
		review := findLast(c.latestVerdicts(it, false), func(m *comment) bool { return m.author == c.server.ensureAccount(reviewer) })
		c.require(review != nil, "%s has no verdict on #%d", reviewer, number)
		c.dismiss(review)
	})
}
