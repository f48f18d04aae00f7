package ghtest

import (
	"slices"

	"gh-monitor/cycle/forge/forgetest"
)

// reviewRequest asks either an account or a team for a review.
type reviewRequest struct {
	user *account
	team string
}

// RequestReview asks a user for a review, or for another. Their next review answers it.
func (w *World) RequestReview(number int, reviewer forgetest.User) {
	w.onPull(number, func(c *call, it *item) {
		user := c.server.ensureAccount(reviewer)
		it.pull.dropRequest(user)
		c.requestReview(it, &reviewRequest{user: user})
	})
}

// RequestTeamReview asks a team, named as ORG/SLUG, for a review.
func (w *World) RequestTeamReview(number int, team string) {
	w.onPull(number, func(c *call, it *item) { c.requestReview(it, &reviewRequest{team: team}) })
}

func (c *call) requestReview(it *item, request *reviewRequest) {
	it.pull.requests = append(it.pull.requests, request)
	c.touchItem(it)
	c.emitItem(it, "review_requested")
}

func (p *pull) reviewRequestedFrom(user *account) bool {
	return slices.ContainsFunc(p.requests, func(r *reviewRequest) bool { return r.user == user })
}

func (p *pull) dropRequest(user *account) {
	p.requests = slices.DeleteFunc(p.requests, func(r *reviewRequest) bool { return r.user == user })
}

// node returns the request for GraphQL. An App or a fine-grained token gets an error in place of a team.
func (r *reviewRequest) node(q *query) any {
	var reviewer any
	switch {
	case r.user != nil:
		reviewer = r.user
	case q.token.isClassic():
		reviewer = newNode("Team", object{"combinedSlug": r.team})
	default:
		reviewer = graphError{Type: "FORBIDDEN", Message: q.missingPermission("").message()}
	}
	return newNode("ReviewRequest", object{"requestedReviewer": reviewer})
}
