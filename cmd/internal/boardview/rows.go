package boardview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/ref"
)

// unverifiedMark follows the name of a sender or holder that no roster vouches for.
const unverifiedMark = "?"

func (v view) userRow(item cycle.BoardUserItem) row {
	who := v.name(item.From, item.Unverified)
	text := item.Summary
	switch {
	case item.To != "":
		who += " → " + v.name(item.To, false)
		text = cmp.Or(item.Text, item.Title)
	case item.Text != "":
		text += `: "` + item.Text + `"`
	}
	return row{repo: item.Repo, cells: []cell{
		v.number(item.Item), {text: who, color: render.Yellow}, {text: render.OneLine(text)}, v.age(item.Since),
	}}
}

func (v view) requestRow(request cycle.BoardRequest) row {
	title := render.OneLine(request.Title)
	if request.Type == string(agentmsg.Handoff) {
		title = "handoff: " + title
	}
	if request.Closed {
		title = "(closed) " + title
	}
	who := v.name(request.From, request.Unverified) + " → " + v.name(request.To, false)
	return row{repo: request.Repo, cells: []cell{
		v.number(request.Item), {text: title}, {text: who}, v.state(request), v.age(request.Since),
	}}
}

// state returns a request's state, with who is working on it or how much of its estimate is left.
func (v view) state(request cycle.BoardRequest) cell {
	state := cell{text: request.State.Words()}
	switch request.State {
	case cycle.RequestBlocked, cycle.RequestAbandoned:
		state.color = render.Red
	case cycle.RequestNeverPickedUp:
		state.color = render.Yellow
	}

	switch {
	case request.To == agentmsg.Any && request.By != "":
		state.text += " (" + v.name(request.By, false) + ")"
	case request.Until.After(v.now):
		state.text += ", " + ref.Roughly(request.Until.Sub(v.now)) + " left"
	}
	if !request.Until.IsZero() && !request.Until.After(v.now) {
		state = cell{state.text + ", late", render.Yellow}
	}
	return state
}

func (v view) pullRow(pull cycle.BoardPull) row {
	holder := v.name(pull.Holder, pull.Unverified)
	others := slices.DeleteFunc(slices.Clone(pull.Followers), func(id string) bool { return id == pull.Holder })
	if len(others) > 0 {
		holder += fmt.Sprintf(" +%d", len(others))
	}
	return row{repo: pull.Repo, cells: []cell{
		v.number(pull.Item), {text: render.OneLine(pull.Title)}, {text: holder}, checksCell(pull), v.blockers(pull),
	}}
}

// checksCell counts the failed checks or, if none has failed, the passed ones, out of all the checks.
func checksCell(pull cycle.BoardPull) cell {
	counts := pull.Checks
	total := counts.Passed + counts.Failed + counts.Pending + counts.Held + counts.Missing
	switch {
	case pull.Unread || slices.Contains(pull.Blockers, cycle.PullChecksUnknown):
		return cell{"-", render.Dim}
	case total == 0:
		return cell{"no checks", render.Dim}
	case counts.Failed > 0:
		return cell{fmt.Sprintf("%d/%d failed", counts.Failed, total), render.Red}
	case counts.Passed < total:
		return cell{fmt.Sprintf("%d/%d passed", counts.Passed, total), render.Yellow}
	}
	return cell{fmt.Sprintf("%d/%d passed", total, total), render.Green}
}

// blockers names as many of a pull request's blockers as fit in a third of the screen, and counts the rest.
func (v view) blockers(pull cycle.BoardPull) cell {
	switch {
	case pull.Unread:
		return cell{"could not be read", render.Red}
	case len(pull.Blockers) == 0:
		return cell{"nothing blocks it", render.Green}
	}

	var words []string
	for _, blocker := range pull.Blockers {
		// The count of checks shows a failure already, so the room goes to the others.
		if blocker != cycle.PullChecksFailed || len(pull.Blockers) == 1 {
			words = append(words, blocker.Words())
		}
	}
	text := strings.Join(words, ", ")
	tooWide := func() bool { return v.style.Width > 0 && len(text) > v.style.Width/3 }
	for shown := len(words) - 1; shown > 0 && tooWide(); shown-- {
		text = fmt.Sprintf("%s +%d", strings.Join(words[:shown], ", "), len(words)-shown)
	}
	return cell{text, render.Yellow}
}

// number returns an item's number, padded to the board's longest so that the sections line up.
func (v view) number(item cycle.BoardItem) cell {
	text := "-"
	if item.Number > 0 {
		text = fmt.Sprint("#", item.Number)
	}
	return cell{fmt.Sprintf("%-*s", v.numberWidth, text), render.Cyan}
}

func numberWidth(board cycle.Board) int {
	highest := 0
	for _, item := range board.ForUser {
		highest = max(highest, item.Number)
	}
	for _, request := range board.Requests {
		highest = max(highest, request.Number)
	}
	for _, pull := range board.Pulls {
		highest = max(highest, pull.Number)
	}
	return len(fmt.Sprint("#", highest))
}

// name returns an agent's id, shortened to a sixth of the screen and marked if it is unverified.
func (v view) name(id string, unverified bool) string {
	room := 0
	if v.style.Width > 0 {
		room = max(v.style.Width/6, narrowestCut)
	}
	name := shortName(render.OneLine(id), room)
	if unverified {
		name += unverifiedMark
	}
	return name
}

func (v view) age(since time.Time) cell {
	return cell{text: ref.Roughly(v.now.Sub(since)), color: render.Dim}
}
