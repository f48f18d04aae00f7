package board

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/overview"
)

// Source is a repository, with what this machine knows of it.
type Source struct {
	Repo forge.Repo
	// Connect returns the client for the repository.
	Connect func() (*forge.Client, error)
	// Roster and People are empty where nothing is set up.
	Roster bus.Roster
	People bus.People
	// Local is what its agents on this machine know, and Watches are the pull requests that they follow.
	Local   overview.Local
	Watches []Watch
	// Pending holds the items on which their logs have an open request.
	Pending []int
}

func (s Source) lacksRoster() bool { return len(s.Roster) == 0 }

// Read makes one repository's board from its limit most recently active items. What fails becomes a Gap.
func Read(ctx context.Context, source Source, limit int) Board {
	source.Connect = sync.OnceValues(source.Connect)
	r := reader{source: source, board: Board{Repos: []string{source.Repo.String()}}}
	err := r.readRequests(ctx, limit)
	if err != nil {
		r.fail(err)
	}
	r.readPulls(ctx, err != nil)
	return r.board
}

// reader fills in one repository's board.
type reader struct {
	source Source
	trust  trust
	board  Board
	// handedOff holds the pull requests whose threads name a holder.
	handedOff []Pull
}

func (r *reader) fail(err error) { r.board.AddFailure(r.source.Repo.String(), err) }

// readRequests adds the open requests and questions. A forge that carries no messages has none.
func (r *reader) readRequests(ctx context.Context, limit int) error {
	client, err := r.source.Connect()
	if err != nil || client.Bus == nil {
		return err
	}

	lister, ok := client.Bus.(forge.OpenThreadLister)
	if !ok {
		return fmt.Errorf("cannot list the conversations on %s; read one with `gh monitor thread`", client.Can.Name)
	}

	query := forge.OpenThreadsQuery{Limit: limit, Label: bus.AwaitingLabel, CheckAccess: r.source.lacksRoster()}
	open, err := lister.OpenThreads(ctx, r.source.Repo, query)
	if errors.Is(err, forge.ErrPartialAPI) {
		return fmt.Errorf("open requests are not listed, but `gh monitor thread` shows those of one item: %w", err)
	}
	if err != nil {
		return err
	}

	r.trust = newTrust(r.source, open.Threads)
	surveys, err := r.survey(ctx, client.Bus, open.Threads)
	if err != nil {
		return err
	}

	var untouched []untouchedRequest
	for i, thread := range open.Threads {
		untouched = append(untouched, r.addThread(thread.Item, surveys[i])...)
	}

	r.addGaps(open, surveys)
	r.readReactions(ctx, lister, untouched)
	return nil
}

// survey finds the requests in each thread. It first asks the forge who edited the comments that may be
// messages.
func (r *reader) survey(ctx context.Context, client forge.Bus, threads []forge.OpenThread) ([]bus.Survey, error) {
	parsedComments := make([][]bus.ParsedComment, len(threads))
	var edited []forge.Comment
	for i, thread := range threads {
		for _, c := range thread.Comments {
			parsed := r.trust.Screen(c)
			parsedComments[i] = append(parsedComments[i], parsed)
			if c.Edited && (parsed.Verdict == bus.Trusted || parsed.ByPerson) {
				edited = append(edited, c)
			}
		}
	}

	authors, err := client.Verify(ctx, r.source.Repo, edited)
	if err != nil {
		return nil, err
	}

	surveys := make([]bus.Survey, len(threads))
	for i := range threads {
		for j, parsed := range parsedComments[i] {
			if authorship, found := authors[parsed.Comment.Key()]; found {
				parsedComments[i][j] = r.trust.Vouch(parsed, authorship, "")
			}
		}
		surveys[i] = r.trust.Survey(parsedComments[i])
	}
	return surveys, nil
}

// addGaps records the places that may have a request which the board does not list.
func (r *reader) addGaps(open forge.OpenThreads, surveys []bus.Survey) {
	isRefused := func(parsed bus.ParsedComment) bool {
		return parsed.Verdict == bus.Untrusted && parsed.Message.Type.Asks()
	}
	var long, untrusted, unknown []int
	unread := slices.Compact(slices.Sorted(slices.Values(r.source.Pending)))
	for i, thread := range open.Threads {
		unread = slices.DeleteFunc(unread, func(number int) bool { return number == thread.Item.Number })
		if thread.Partial {
			long = append(long, thread.Item.Number)
		}
		if slices.ContainsFunc(surveys[i].Comments, isRefused) {
			untrusted = append(untrusted, thread.Item.Number)
		}
		if slices.ContainsFunc(surveys[i].Comments, r.trust.mayAskUnknownAgent) {
			unknown = append(unknown, thread.Item.Number)
		}
	}

	add := func(kind GapKind, count int, numbers []int) {
		if count > 0 {
			slices.Sort(numbers)
			r.board.Gaps = append(r.board.Gaps, Gap{
				Repo:    r.source.Repo.String(),
				Kind:    kind,
				Count:   count,
				Numbers: numbers,
			})
		}
	}
	add(OverLimit, open.Omitted, nil)
	add(KnownLocally, len(unread), unread)
	add(LongThreads, len(long), long)
	add(Untrusted, len(untrusted), untrusted)
	add(UnknownNames, len(unknown), unknown)
}

// readReactions reads the 👀 reactions on the requests, and sets each to Seen or NeverPickedUp. If the read fails
// they stay Waiting.
func (r *reader) readReactions(ctx context.Context, lister forge.OpenThreadLister, untouched []untouchedRequest) {
	var comments []forge.Comment
	for _, request := range untouched {
		comments = append(comments, request.comment)
	}

	// A person's comment is a request to each agent that it names.
	comments = slices.CompactFunc(comments, func(x, y forge.Comment) bool { return x.Ref == y.Ref })
	if len(comments) == 0 {
		return
	}

	marks, err := lister.MarksOn(ctx, r.source.Repo, comments)
	if err != nil {
		r.fail(err)
		return
	}

	for _, request := range untouched {
		row := &r.board.Requests[request.row]
		row.State = overview.NeverPickedUp
		if r.trust.pickedUp(request.message, marks[request.message.Key()]) {
			row.State = overview.Seen
		}
	}
}
