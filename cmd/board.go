package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/internal/boardview"
	"gh-monitor/cycle"
)

// defaultBoardLimit is how many issues and pull requests of a repository the board reads.
const defaultBoardLimit = 100

var boardCommand = command{
	name:  "board",
	short: "Show who needs you, and who waits on whom",
	long: `Show what waits for a person, each unanswered request, and each pull request that
an agent follows, with its checks and what blocks it. The board is read from the
forge, so it works on any machine, and it changes nothing. A closed issue or pull
request is read only while it has the label agent/awaiting-reply.

Without --repo, it covers every repository that is set up on this machine or, if
there is none, the one in the current directory. Where you have no roster of
trusted logins, messages from anyone with write access count, and "?" marks their
senders as unverified.

The board says what it has left out. If something cannot be read, it shows the
rest and then fails.`,
	examples: `$ gh monitor board
$ gh monitor board -R octo/app --limit 300
$ gh monitor board --json requests --jq '.requests[] | [.state, .url] | @tsv'`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		limit := flags.IntP("limit", "L", defaultBoardLimit, fmt.Sprintf(
			"Read the `n` most recently active issues and pull requests of each repository (default %d)", defaultBoardLimit))
		export := newExporter[cycle.Board](a, flags)
		return func(ctx context.Context, _ []string) error { return a.board(ctx, *limit, export) }
	},
}

func (a *app) board(ctx context.Context, limit int, export *exporter[cycle.Board]) error {
	if err := export.validate(); err != nil {
		return err
	}
	if limit < 1 {
		return fmt.Errorf("--limit is %d; give a number of items from 1 up", limit)
	}
	board, err := a.space.Board(ctx, a.selector, limit)
	if err != nil {
		return err
	}

	if export.enabled() {
		err = export.printOne(board)
		// The fields that were asked for may not include the gaps.
		for _, note := range boardview.GapNotes(board, a.style()) {
			a.note("%s", note)
		}
	} else {
		style := a.style()
		style.Width = a.width() // in a pipe too, since its likely reader is a pager
		err = a.print(boardview.Render(board, style, a.space.Machine.Clock.Now()))
	}
	if err != nil {
		return err
	}
	return a.reportUnreadable(board)
}

// reportUnreadable prints the error of each read that failed, and returns the exit code for them.
func (a *app) reportUnreadable(board cycle.Board) error {
	var failures []error
	for _, gap := range board.Gaps {
		if gap.Err == nil {
			continue
		}
		failures = append(failures, gap.Err)
		if len(board.Repos) > 1 {
			a.printError(gap.Repo+": ", gap.Err)
		} else {
			a.printError("", gap.Err)
		}
	}

	if len(failures) == 0 {
		return nil
	}
	return exitCodeFor(errors.Join(failures...))
}
