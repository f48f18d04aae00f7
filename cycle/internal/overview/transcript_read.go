package overview

import (
	"context"
	"maps"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/access"
)

// ReadTranscript reads an item of self's repository with all of its comments. It writes nothing, and self
// needs no ID.
func ReadTranscript(
	ctx context.Context, client *forge.Client, self bus.Self, local Local, number int,
) (Transcript, error) {
	page, err := readItemPage(ctx, client, self.Repo, number)
	if err != nil {
		return Transcript{}, err
	}

	comments := append([]forge.Comment{page.item.Description()}, page.comments...)
	if client.Bus == nil {
		return buildTranscript(Observer{Self: self}, page, asPlainComments(comments)), nil
	}

	// With a roster, write access decides only the outsider flag, so a failed lookup is acceptable.
	if err := flagOutsiders(ctx, client, self.Repo, comments, page.pull); err != nil && len(self.Roster) == 0 {
		return Transcript{}, err
	}

	observer := NewObserver(self, local, comments)
	parsedComments := make([]bus.ParsedComment, len(comments))
	for i, c := range comments {
		parsedComments[i] = observer.Screen(c)
	}

	parsedComments, err = checkEditors(ctx, client.Bus, observer.Self, parsedComments)
	if err != nil {
		return Transcript{}, err
	}
	return buildTranscript(observer, page, parsedComments), nil
}

// flagOutsiders corrects Outsider on the comments, and on the reviews if there is a pull request.
func flagOutsiders(
	ctx context.Context, client *forge.Client, repo forge.Repo, comments []forge.Comment, pull *forge.Pull,
) error {
	var reviews []forge.Review
	if pull != nil {
		reviews = pull.Reviews
	}
	guess := access.Guess(comments, reviews)
	outsiders, err := guess.Check(ctx, client, repo, slices.Collect(maps.Keys(guess)))
	outsiders.Flag(comments, reviews)
	return err
}

// itemPage is what the forge shows of one item.
type itemPage struct {
	item     forge.Item
	comments []forge.Comment
	// pull is nil for an issue, and otherwise has a Talk.
	pull *forge.Pull
	// pullErr is why a pull request has no snapshot. pullState is then all that is known of it.
	pullErr   error
	pullState forge.PullState
}

func readItemPage(ctx context.Context, client *forge.Client, repo forge.Repo, number int) (page itemPage, err error) {
	page.item, err = client.Threads.Item(ctx, repo, number)
	if err != nil {
		return page, err
	}
	if !page.item.Pull {
		page.comments, err = client.Threads.Thread(ctx, repo, page.item)
		return page, err
	}

	// A snapshot that is requested with no stamp includes every comment, so the thread need not be read as
	// well.
	query := forge.PullQuery{Repo: repo, Number: number}
	result := client.Pulls.Snapshots(ctx, []forge.PullQuery{query})[0]
	if result.Err == nil {
		page.pull, page.comments = &result.Pull, result.Pull.Talk.Comments
		return page, nil
	}

	outline, err := forge.OutlineInstead(ctx, client.Pulls, query, result.Err)
	if err != nil {
		return page, err
	}

	page.pullErr, page.pullState = result.Err, outline.State
	page.comments, err = readPullComments(ctx, client, repo, page.item)
	return page, err
}

// readPullComments reads a pull request's comments and the summaries of its reviews, without a snapshot.
func readPullComments(
	ctx context.Context, client *forge.Client, repo forge.Repo, item forge.Item,
) ([]forge.Comment, error) {
	comments, err := client.Threads.Thread(ctx, repo, item)
	lister, listsReviews := client.Bus.(forge.ReviewLister)
	if err != nil || !listsReviews {
		return comments, err
	}
	summaries, err := lister.ReviewSummaries(ctx, repo, []int{item.Number})
	return append(comments, summaries[item.Number]...), err
}

// asPlainComments parses the comments of a forge that cannot carry messages, ignoring any header.
func asPlainComments(comments []forge.Comment) (parsedComments []bus.ParsedComment) {
	for _, c := range comments {
		message := agentmsg.Message{Body: c.Body}
		if parsed, err := agentmsg.Parse(c.Body); err == nil {
			message = agentmsg.Message{Meta: agentmsg.Meta{By: parsed.By}, Body: parsed.Body}
		}
		parsedComments = append(parsedComments, bus.ParsedComment{Comment: c, Message: message})
	}
	return parsedComments
}

// checkEditors asks the forge who wrote the text of each possible message, and decides again whether it is
// trusted.
func checkEditors(
	ctx context.Context, forgeBus forge.Bus, self bus.Self, parsedComments []bus.ParsedComment,
) ([]bus.ParsedComment, error) {
	mayCount := func(parsed bus.ParsedComment) bool { return parsed.Verdict == bus.Trusted || parsed.ByPerson }
	var comments []forge.Comment
	for _, parsed := range parsedComments {
		if mayCount(parsed) {
			comments = append(comments, parsed.Comment)
		}
	}

	if len(comments) == 0 {
		return parsedComments, nil
	}

	authors, err := forgeBus.Verify(ctx, self.Repo, comments)
	if err != nil {
		return nil, err
	}

	parsedComments = slices.Clone(parsedComments)
	for i, parsed := range parsedComments {
		switch author, named := authors[parsed.Comment.Key()]; {
		case !mayCount(parsed):
		case named:
			parsedComments[i] = self.Vouch(parsed, author, "")
		default:
			parsedComments[i].Verdict, parsedComments[i].Reason = bus.Untrusted, "the forge does not say yet who wrote it"
		}
	}
	return parsedComments, nil
}
