package watching

import (
	"context"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/access"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// findOutsiders looks up who lacks write access, among the authors in a snapshot's new notices and in the
// undelivered notices that it revises. It makes no request if there is no such notice.
func findOutsiders(
	ctx context.Context, a *agent.Agent, client *forge.Client, repo forge.Repo, pull forge.Pull, notices []watch.Notice,
) access.Outsiders {
	var comments []forge.Comment
	var authors []string
	for _, n := range notices {
		authors = append(authors, access.Authors(n.Event)...)
		// A notice lists the open threads even if the snapshot has no discussion.
		for _, thread := range n.Event.Details.Threads {
			comments = append(comments, forge.Comment{
				Author:   thread.Author,
				Outsider: thread.Outsider,
				Bot:      strings.HasSuffix(thread.Author, "[bot]"),
			})
		}
	}

	if pull.Talk != nil {
		comments = append(comments, pull.Talk.Comments...)
		key := store.SubjectKey(ref.Ref{Repo: repo, Number: pull.Number})
		if waiting := undeliveredQuotes(a.View(), key); len(waiting) > 0 {
			for _, revision := range watch.Revise(waiting, *pull.Talk) {
				// Only a thread can get another author, or lose its flag.
				if len(revision.Event.Details.Threads) > 0 {
					authors = append(authors, access.Authors(revision.Event)...)
				}
			}
		}
	}

	// These lookups use the same quota as runs and logs.
	if len(authors) == 0 || schedule.AllowanceFor(a, forge.SourceRuns, repo).CheckReserve() != nil {
		return nil
	}

	// A failure must not delay a notice. Check returns a cautious answer even then.
	outsiders, _ := access.Guess(comments, pull.Reviews).Check(ctx, client, repo, authors)
	return outsiders
}
