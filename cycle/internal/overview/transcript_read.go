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

// ReadTranscript reads an item of self's repository whole. It only reads, and self needs no ID.
func ReadTranscript(ctx context.Context, client *forge.Client, self bus.Self, local Local, number int) (Transcript, error) {
	page, err := readItemPage(ctx, client, self.Repo, number)
	if err != nil {
		return Transcript{}, err
	}
	comments := append([]forge.Comment{page.item.Description()}, page.comments...)
	if client.Bus == nil {
		return transcribe(Onlooker{Self: self}, page, asPlainComments(comments)), nil
	}

	// With a roster, write access decides nothing but a flag, for which a cautious answer will do.
	if err := flagOutsiders(ctx, client, self.Repo, comments, page.pull); err != nil && len(self.Roster) == 0 {
		return Transcript{}, err
	}
	onlooker := NewOnlooker(self, local, comments)
	sightings := make([]bus.ParsedComment, len(comments))
	for i, c := range comments {
		sightings[i] = onlooker.Screen(c)
	}
	sightings, err = checkEditors(ctx, client.Bus, onlooker.Self, sightings)
	if err != nil {
		return Transcript{}, err
	}
	return transcribe(onlooker, page, sightings), nil
}

// flagOutsiders corrects Outsider on the comments, and on the reviews if there is a pull request.
func flagOutsiders(ctx context.Context, client *forge.Client, repo forge.Repo, comments []forge.Comment, pull *forge.Pull) error {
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
	if page.item, err = client.Threads.Item(ctx, repo, number); err != nil {
		return page, err
	}
	if !page.item.Pull {
		page.comments, err = client.Threads.Thread(ctx, repo, page.item)
		return page, err
	}

	// A snapshot that is asked for with no stamp has every comment, so the thread need not be read as well.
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
func readPullComments(ctx context.Context, client *forge.Client, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	comments, err := client.Threads.Thread(ctx, repo, item)
	lister, listsReviews := client.Bus.(forge.ReviewLister)
	if err != nil || !listsReviews {
		return comments, err
	}
	summaries, err := lister.ReviewSummaries(ctx, repo, []int{item.Number})
	return append(comments, summaries[item.Number]...), err
}

// asPlainComments reads the comments of a forge that carries no messages, where a header means nothing.
func asPlainComments(comments []forge.Comment) (sightings []bus.ParsedComment) {
	for _, c := range comments {
		message := agentmsg.Message{Body: c.Body}
		if parsed, err := agentmsg.Parse(c.Body); err == nil {
			message = agentmsg.Message{Meta: agentmsg.Meta{By: parsed.By}, Body: parsed.Body}
		}
		sightings = append(sightings, bus.ParsedComment{Comment: c, Message: message})
	}
	return sightings
}

// checkEditors asks the forge who wrote each text that may count as a message, and judges it again.
func checkEditors(ctx context.Context, forgeBus forge.Bus, self bus.Self, sightings []bus.ParsedComment) ([]bus.ParsedComment, error) {
	mayCount := func(seen bus.ParsedComment) bool { return seen.Verdict == bus.Trusted || seen.ByPerson }
	var comments []forge.Comment
	for _, seen := range sightings {
		if mayCount(seen) {
			comments = append(comments, seen.Comment)
		}
	}
	if len(comments) == 0 {
		return sightings, nil
	}
	authors, err := forgeBus.Verify(ctx, self.Repo, comments)
	if err != nil {
		return nil, err
	}

	sightings = slices.Clone(sightings)
	for i, seen := range sightings {
		switch author, named := authors[seen.Comment.Key()]; {
		case !mayCount(seen):
		case named:
			sightings[i] = self.Vouch(seen, author, "")
		default:
			sightings[i].Verdict, sightings[i].Reason = bus.Untrusted, "the forge does not say yet who wrote it"
		}
	}
	return sightings, nil
}
