package bbtest

import (
	"slices"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

const (
	stateApproved = "approved"
	stateChanges  = "changes_requested"
)

type participant struct {
	user  forgetest.User
	state string
	at    time.Time
}

// event is an entry of the activity log: a comment, or else a verdict.
type event struct {
	participant
	comment *comment
}

// participate moves participated_on, as any comment or verdict does.
func (w *World) participate(p *pull, user forgetest.User) *participant {
	i := slices.IndexFunc(p.participants, func(x *participant) bool { return x.user == user })
	if i < 0 {
		i, p.participants = len(p.participants), append(p.participants, &participant{user: user})
	}
	p.participants[i].at = w.stamp()
	return p.participants[i]
}

// Review gives a verdict. Bitbucket has no review text, so body is a plain comment.
func (w *World) Review(as forgetest.User, number int, verdict forgetest.Verdict, body string) {
	state := map[forgetest.Verdict]string{forgetest.Approve: stateApproved, forgetest.RequestChanges: stateChanges}[verdict]
	w.update(number, func(p *pull) {
		if body != "" {
			w.addComment(p, &comment{user: as, raw: body})
		}
		if state != "" {
			judge := w.participate(p, as)
			judge.state = state
			p.activity = append(p.activity, event{participant: *judge})
		}
	})
}

// Withdraw takes back the user's approval or change request.
func (w *World) Withdraw(as forgetest.User, number int) {
	w.update(number, func(p *pull) { w.participate(p, as).state = "" })
}

func (w *World) renderParticipants(p *pull) []object {
	rows := []object{}
	for _, x := range p.participants {
		row := object{
			"type": "participant", "user": w.account(x.user), "role": "PARTICIPANT",
			"approved": x.state == stateApproved, "state": nil, "participated_on": format(x.at),
		}
		if x.state != "" {
			row["state"] = x.state
		}
		rows = append(rows, row)
	}
	return rows
}

func (w *World) listActivity(c call) reply {
	log := slices.DeleteFunc(slices.Clone(c.pull.activity), func(e event) bool { return e.comment == nil && w.quirks.NoVerdictActivity })
	slices.Reverse(log)
	longest := 50
	if w.quirks.LongActivityPages {
		longest = 100
	}
	return paginate(w, c, longest, log, func(e event) object {
		row := object{"pull_request": object{"type": "pullrequest", "id": c.pull.number}}
		verdict := object{"date": format(e.at), "user": w.account(e.user)}
		switch e.state {
		case stateApproved:
			row["approval"] = verdict
		case stateChanges:
			row[stateChanges] = verdict
		default:
			row["comment"] = w.renderComment(c.pull, e.comment)
		}
		return row
	})
}
