package bbtest

import (
	"slices"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

const (
	stateApproved         = "approved"
	stateChangesRequested = "changes_requested"
)

type participant struct {
	user           forgetest.User
	state          string
	participatedAt time.Time // zero for a reviewer who has done nothing yet
	reviewer       bool
}

// activityEntry is an entry of a pull request's activity log: a comment, or else a verdict.
type activityEntry struct {
	participant
	comment *comment
}

// ensureParticipant returns the user's entry in the pull request, adding one if need be.
func (p *pull) ensureParticipant(user forgetest.User) *participant {
	for _, person := range p.participants {
		if person.user == user {
			return person
		}
	}
	added := &participant{user: user}
	p.participants = append(p.participants, added)
	return added
}

// recordParticipation sets the user's participated_on to now, as any comment or verdict does, and returns
// their entry.
func (w *World) recordParticipation(p *pull, user forgetest.User) *participant {
	person := p.ensureParticipant(user)
	person.participatedAt = w.nextTimestamp()
	return person
}

// RequestReview adds the user to the reviewers. A verdict that they have given stays.
func (w *World) RequestReview(number int, from forgetest.User) {
	w.updatePull(number, func(p *pull) { p.ensureParticipant(from).reviewer = true })
}

// ResetApprovals clears every approval, as a push does in a repository that is set up that way.
func (w *World) ResetApprovals(number int) {
	w.updatePull(number, func(p *pull) {
		for _, person := range p.participants {
			if person.state == stateApproved {
				person.state = ""
			}
		}
	})
}

// Review gives a verdict. Bitbucket has no review text, so body is a plain comment.
func (w *World) Review(as forgetest.User, number int, verdict forgetest.Verdict, body string) {
	states := map[forgetest.Verdict]string{
		forgetest.Approve:        stateApproved,
		forgetest.RequestChanges: stateChangesRequested,
	}

	state := states[verdict]
	w.updatePull(number, func(p *pull) {
		if body != "" {
			w.addComment(p, &comment{user: as, raw: body})
		}
		if state != "" {
			reviewer := w.recordParticipation(p, as)
			reviewer.state = state
			p.activity = append(p.activity, activityEntry{participant: *reviewer})
		}
	})
}

// Withdraw takes back the user's approval or change request.
func (w *World) Withdraw(as forgetest.User, number int) {
	w.updatePull(number, func(p *pull) { w.recordParticipation(p, as).state = "" })
}

func (w *World) renderParticipants(p *pull) []object {
	rows := []object{}
	for _, person := range p.participants {
		row := object{
			"type":            "participant",
			"user":            w.renderAccount(person.user),
			"role":            "PARTICIPANT",
			"approved":        person.state == stateApproved,
			"state":           nil,
			"participated_on": formatTime(person.participatedAt),
		}
		if person.state != "" {
			row["state"] = person.state
		}
		if person.reviewer {
			row["role"] = "REVIEWER"
		}
		if person.participatedAt.IsZero() {
			row["participated_on"] = nil
		}
		rows = append(rows, row)
	}
	return rows
}

func (w *World) listActivity(c call) reply {
	log := slices.DeleteFunc(slices.Clone(c.pull.activity), func(e activityEntry) bool {
		return e.comment == nil && w.quirks.NoVerdictActivity
	})
	slices.Reverse(log)
	maxLength := 50
	if w.quirks.LongActivityPages {
		maxLength = 100
	}

	return paginate(w, c, maxLength, log, func(e activityEntry) object {
		row := object{"pull_request": object{"type": "pullrequest", "id": c.pull.number}}
		verdict := object{"date": formatTime(e.participatedAt), "user": w.renderAccount(e.user)}
		switch e.state {
		case stateApproved:
			row["approval"] = verdict
		case stateChangesRequested:
			row[stateChangesRequested] = verdict
		default:
			row["comment"] = w.renderComment(c.pull, e.comment)
		}
		return row
	})
}
