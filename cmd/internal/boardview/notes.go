package boardview

import (
	"fmt"
	"slices"
	"strings"

	ghtext "github.com/cli/go-gh/v2/pkg/text"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
)

// maxNumbers is how many items a note names.
const maxNumbers = 8

// GapNotes returns a sentence for each thing that a board has left out on purpose. It does not cover reads
// that failed, which are errors.
func GapNotes(board cycle.Board, style render.Style) (notes []string) {
	for _, gap := range board.Gaps {
		var note string
		switch gap.Kind {
		case cycle.GapOverLimit:
			note = fmt.Sprintf("Not read: %s, the least recently active. Raise --limit.", ghtext.Pluralize(gap.Count, "item"))
		case cycle.GapKnownLocally:
			note = fmt.Sprintf("Not read: %s, where an agent here has an open request. See `%s thread`.",
				numbers(gap.Numbers), style.ProgramWords())
		case cycle.GapLongThreads:
			note = fmt.Sprintf("Not read: the oldest comments of %s. See `%s thread`.", numbers(gap.Numbers), style.ProgramWords())
		case cycle.GapUntrusted:
			note = fmt.Sprintf("Not listed: untrusted requests on %s. See `%s thread`.", numbers(gap.Numbers), style.ProgramWords())
		case cycle.GapUnknownNames:
			note = fmt.Sprintf("Not listed: comments on %s that may address an agent unknown here.", numbers(gap.Numbers))
		default:
			continue
		}
		if len(board.Repos) > 1 {
			note = gap.Repo + ": " + note
		}
		notes = append(notes, note)
	}
	return notes
}

// numbers lists the first few item numbers, and counts the rest.
func numbers(items []int) string {
	var names []string
	for _, number := range items[:min(len(items), maxNumbers)] {
		names = append(names, fmt.Sprint("#", number))
	}
	text := strings.Join(names, ", ")
	if len(items) > maxNumbers {
		text += fmt.Sprintf(" and %d more", len(items)-maxNumbers)
	}
	return text
}

// hints explains the marks that the board uses, and says how to act on what waits for the user.
func (v view) hints() (hints []string) {
	board := v.board
	hasUnverified := slices.ContainsFunc(board.ForUser, func(item cycle.BoardUserItem) bool { return item.Unverified }) ||
		slices.ContainsFunc(board.Requests, func(request cycle.BoardRequest) bool { return request.Unverified }) ||
		slices.ContainsFunc(board.Pulls, func(pull cycle.BoardPull) bool { return pull.Unverified })
	if hasUnverified {
		hints = append(hints, unverifiedMark+" is unverified: no roster on this machine vouches for that name.")
	}

	hasQuestion := slices.ContainsFunc(board.ForUser, func(item cycle.BoardUserItem) bool { return item.To != "" })
	hasEntry := slices.ContainsFunc(board.ForUser, func(item cycle.BoardUserItem) bool { return item.ID != "" })
	switch {
	case hasQuestion && hasEntry:
		hints = append(hints, fmt.Sprintf("Answer with a comment on the item, or see `%s inbox --user`.", v.style.ProgramWords()))
	case hasQuestion:
		hints = append(hints, "Answer with a comment on the item.")
	case hasEntry:
		hints = append(hints, fmt.Sprintf("To answer or clear what waits for you, see `%s inbox --user`.", v.style.ProgramWords()))
	}
	return hints
}

// emptyState returns the lines for a board with no rows. They never claim that all is clear in something that
// was not read.
func (v view) emptyState() []string {
	board := v.board
	command := v.style.ProgramWords()
	switch {
	case slices.ContainsFunc(board.Gaps, func(gap cycle.BoardGap) bool { return gap.Kind == cycle.GapUnreadable }):
		return nil
	case len(board.Repos) == 0:
		return []string{
			"No repository is set up here, and this directory is not a checkout of one.",
			fmt.Sprintf("Look at one:     %s board -R OWNER/REPO", command),
			fmt.Sprintf("Set an agent up: %s init -R OWNER/REPO --as ID", command),
		}
	}

	where := strings.Join(board.Repos, ", ")
	if len(board.Gaps) > 0 {
		where = "what was read of " + where
	}
	return []string{
		"Nothing waits for you, and no request is open in " + where + ".",
		fmt.Sprintf("Ask an agent:          %s send ITEM --to ID --body TEXT", command),
		fmt.Sprintf("Follow a pull request: %s subscribe PR", command),
	}
}
