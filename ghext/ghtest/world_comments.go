package ghtest

import (
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// mustRef returns a comment's Ref, or fails the test if there is a refusal. The Ref has no Place, because
// only the adapter sets that.
func (c *call) mustRef(comment *comment, refusal *reply) forge.Ref {
	c.requireSuccess(refusal)
	return forge.Ref{Number: comment.item.number, Kind: comment.kind, ID: comment.id, URL: c.commentWebURL(comment)}
}

// onComment runs f on a comment or description as that user. It fails the test if there is none.
func (w *World) onComment(as forgetest.User, ref forge.Ref, f func(*call, *comment)) {
	w.act(as, func(c *call) {
		comment := c.repo.comments[commentKey{kind: ref.Kind, id: ref.ID}]
		if ref.Kind == forge.Description {
			comment = c.mustItem(ref.Number).description
		}
		c.require(comment != nil && comment.state.current.exists, "there is no %s comment %d", ref.Kind, ref.ID)
		f(c, comment)
	})
}

// Comment adds a comment to an item's conversation. A login that ends in [bot] comments as an App.
func (w *World) Comment(as forgetest.User, number int, body string) forge.Ref {
	return actWithResult(w, as, func(c *call) forge.Ref {
		return c.mustRef(c.addConversationComment(c.mustItem(number), body))
	})
}

// Edit replaces a comment's text and enters the editor in its history.
func (w *World) Edit(as forgetest.User, ref forge.Ref, body string) {
	w.onComment(as, ref, func(c *call, comment *comment) { c.requireSuccess(c.editComment(comment, body)) })
}

// Delete removes a comment.
func (w *World) Delete(ref forge.Ref) { w.onComment(forgetest.Owner, ref, (*call).removeComment) }

// Hide minimises a comment, which stays readable.
func (w *World) Hide(ref forge.Ref) {
	w.onComment(forgetest.Owner, ref, func(c *call, comment *comment) {
		if c.server.switches.HidingUpdates {
			c.touchComment(comment)
		}
		comment.state.forWrite(c.server).hidden = true
	})
}

// Bodies lists the text of an item's published comments and reviews, oldest first.
func (w *World) Bodies(number int) (bodies []string) {
	w.onItem(number, func(_ *call, it *item) {
		for _, comment := range it.comments {
			if state := comment.state.current; state.exists && !state.isDraft() && state.body != "" {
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
		for _, comment := range it.comments {
			if state := comment.state.current; state.exists && comment.kind == forge.Conversation {
				comments = append(comments, forge.Comment{
					Ref:       c.mustRef(comment, nil),
					Body:      state.body,
					CreatedAt: comment.createdAt,
				})
			}
		}
	})
	return comments
}

// React adds a 👀.
func (w *World) React(as forgetest.User, ref forge.Ref) {
	w.onComment(as, ref, func(c *call, comment *comment) { c.requireSuccess(c.react(comment, "eyes")) })
}

// Eyes lists who has put a 👀 on the comment.
func (w *World) Eyes(ref forge.Ref) (users []forgetest.User) {
	w.onComment(forgetest.Owner, ref, func(c *call, comment *comment) {
		for _, r := range c.reactionsOf(comment, "eyes") {
			users = append(users, forgetest.User(r.user.login))
		}
	})
	return users
}

// InlineComment opens a review thread on the next line of the pull request's file.
func (w *World) InlineComment(as forgetest.User, number int, body string) forge.Ref {
	return actWithResult(w, as, func(c *call) forge.Ref {
		return c.mustRef(c.addInlineComment(c.mustPull(number), nil, body))
	})
}

func (w *World) onThread(as forgetest.User, ref forge.Ref, f func(*call, *comment)) {
	w.onComment(as, ref, func(c *call, comment *comment) {
		c.require(comment.thread != nil, "%s is in no review thread", ref.URL)
		f(c, comment)
	})
}

// InlineReply answers in a review thread.
func (w *World) InlineReply(as forgetest.User, to forge.Ref, body string) (ref forge.Ref) {
	w.onThread(as, to, func(c *call, comment *comment) {
		ref = c.mustRef(c.addInlineComment(comment.item, comment.thread, body))
	})
	return ref
}

// ResolveThread resolves the thread that first opened. It does not change the pull request's updated_at.
func (w *World) ResolveThread(first forge.Ref) { w.setResolved(first, true) }

// UnresolveThread undoes ResolveThread.
func (w *World) UnresolveThread(first forge.Ref) { w.setResolved(first, false) }

// OutdateThread marks a thread as being about a line that has since changed.
func (w *World) OutdateThread(first forge.Ref) {
	w.onThread(forgetest.Owner, first, func(_ *call, comment *comment) { comment.thread.outdated = true })
}

func (w *World) setResolved(ref forge.Ref, resolved bool) {
	w.onThread(forgetest.Owner, ref, func(c *call, comment *comment) {
		comment.thread.resolved = resolved
		c.emit(c.repo, "pull_request_review_thread", func() object {
			return c.itemPayload(comment.item, false).with(object{
				"action": ifElse(resolved, "resolved", "unresolved"),
				"thread": object{"node_id": comment.thread.nodeID},
			})
		})
	})
}

// DraftComment adds an inline comment to the user's pending review; submit publishes that.
func (w *World) DraftComment(as forgetest.User, number int, body string) (submit func()) {
	review := actWithResult(w, as, func(c *call) *comment {
		return c.draftInline(c.mustPull(number), nil, body).review
	})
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
	states := map[forgetest.Verdict]string{
		forgetest.Approve:        approved,
		forgetest.RequestChanges: changesRequested,
		forgetest.JustComment:    commented,
	}
	state := states[verdict]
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

// LastReview returns the Ref of the reviewer's newest review, for Edit and Hide.
func (w *World) LastReview(reviewer forgetest.User, number int) forge.Ref {
	return actWithResult(w, reviewer, func(c *call) forge.Ref {
		review := findLast(c.mustPull(number).pull.reviews, func(comment *comment) bool {
			return comment.author == c.actor
		})
		c.require(review != nil, "%s has not reviewed #%d", reviewer, number)
		return c.mustRef(review, nil)
	})
}

// Dismiss dismisses the reviewer's standing verdict.
func (w *World) Dismiss(reviewer forgetest.User, number int) {
	w.onPull(number, func(c *call, it *item) {
		review := findLast(c.latestVerdicts(it, false), func(comment *comment) bool {
			return comment.author == c.server.ensureAccount(reviewer)
		})
		c.require(review != nil, "%s has no verdict on #%d", reviewer, number)
		c.dismiss(review)
	})
}
