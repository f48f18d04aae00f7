package cycle

import (
	"cmp"
	"context"
	"sync"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/board"
	"gh-monitor/cycle/internal/overview"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

// The types of a board and its rows.
type (
	// Board is what is open in some repositories.
	Board = board.Board
	// BoardItem is the issue or pull request that a row is about.
	BoardItem = board.Item
	// BoardUserItem is something that waits for a person.
	BoardUserItem = board.UserItem
	// BoardRequest is a request to an agent whose sender is still waiting.
	BoardRequest = board.Request
	// BoardPull is an open pull request that an agent follows.
	BoardPull = board.Pull
	// BoardGap is a reason that a board may be incomplete.
	BoardGap = board.Gap
)

// The kinds of BoardGap.
const (
	GapUnreadable   = board.Unreadable
	GapOverLimit    = board.OverLimit
	GapKnownLocally = board.KnownLocally
	GapLongThreads  = board.LongThreads
	GapUntrusted    = board.Untrusted
	GapUnknownNames = board.UnknownNames
)

// The states of a BoardRequest that will not move on unless someone steps in.
const (
	RequestNeverPickedUp = overview.NeverPickedUp
	RequestBlocked       = overview.Blocked
	RequestAbandoned     = overview.Abandoned
)

// The blockers of a BoardPull that affect how its count of checks is shown.
const (
	PullChecksFailed  = overview.ChecksFailed
	PullChecksUnknown = overview.ChecksUnknown
)

// BoardRepo is a repository for a board. It need not be set up.
type BoardRepo struct {
	Repo forge.Repo
	// Connect returns the client for the repository.
	Connect func() (*forge.Client, error)
	// Profile is the repository's own, which its agents may add to.
	Profile settings.Profile
	Agents  []*Engine
}

// ReadBoard returns what waits for the user, the open requests between agents, and the pull requests that
// they follow. It reads the limit most recently active items of each repository, and adds the given entries
// of the user's inbox. It changes nothing. A read that fails is listed in the board's Gaps, and does not
// affect the rest.
func ReadBoard(ctx context.Context, repos []BoardRepo, entries []Entry, limit int) Board {
	parts := make([]Board, len(repos))
	var reads sync.WaitGroup
	for i, repo := range repos {
		reads.Go(func() { parts[i] = repo.read(ctx, limit) })
	}
	reads.Wait()

	var all Board
	for _, part := range parts {
		all.Merge(part)
	}

	for _, en := range entries {
		all.AddEntry(userItemOf(en))
	}

	all.Sort()
	return all
}

func userItemOf(en Entry) BoardUserItem {
	item := BoardUserItem{
		Item:    BoardItem{Repo: en.Repo, Number: en.Number},
		URL:     en.URL,
		From:    en.Agent,
		Summary: en.Summary,
		Since:   en.Time,
		ID:      en.ID,
		Type:    en.Type,
		Next:    en.Next,
	}
	switch {
	case en.Details.Question != "":
		item.Summary = "asks: " + en.Details.Question
	case en.Outcome == string(bus.Declined) || en.Outcome == watch.Escalated:
		// The event's own summary does not say why it is in the user's inbox.
		item.Summary = en.Outcome + ": " + cmp.Or(en.Note, en.Summary)
	case en.Type != event.Untrusted && en.Type != event.Malformed: // a rejected header's text is not shown
		item.Text = board.Excerpt(en.Body)
	}
	return item
}

func (r BoardRepo) read(ctx context.Context, limit int) Board {
	source := board.Source{Repo: r.Repo, Connect: r.Connect, Roster: bus.Roster{}}
	addTrusted := func(profile settings.Profile) {
		for login, ids := range profile.Roster {
			source.Roster.Add(login, ids...)
		}
		for _, login := range profile.People {
			source.People = source.People.With(login)
		}
	}

	addTrusted(r.Profile)
	var logErrs []error
	for _, e := range r.Agents {
		addTrusted(e.Profile)
		a, err := e.open()
		if err != nil {
			logErrs = append(logErrs, err)
			continue
		}
		addLog(&source, a)
	}

	part := board.Read(ctx, source, limit)
	for _, err := range logErrs {
		part.AddFailure(r.Repo.String(), err)
	}
	return part
}

// addLog adds an agent's watches and open requests to a source.
func addLog(source *board.Source, a *agent.Agent) {
	source.Local.Add(a)
	for w := range a.View().Watches.Values() {
		if w.Number == 0 {
			continue
		}
		source.Watches = append(source.Watches, board.Watch{
			Agent:   a.ID,
			Repo:    a.CurrentName(w.Repo),
			Number:  w.Number,
			Holds:   w.Kind != watch.Plain,
			Connect: func() (*forge.Client, error) { return a.Client(w.Repo.Host) },
		})
	}

	for _, request := range openRequests(a) {
		source.Pending = append(source.Pending, request.Number)
	}
}
