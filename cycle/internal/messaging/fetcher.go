package messaging

import (
	"context"
	"slices"

	"gh-monitor/cycle/forge"
)

// How many comments are asked about at a time. Where each costs its own request
// the batches are small, so that running out of time loses few answers.
const (
	lookupBatch      = 100
	smallLookupBatch = 16
)

// fetcher reads one repository under one login, for one agent or several. It caches the responses, so that
// nothing is read twice in an operation.
type fetcher struct {
	client *forge.Client
	repo   forge.Repo

	info    forge.RepoInfo
	items   map[int]forge.Item
	threads map[int][]forge.Comment
	lookups *lookups
	// reacted holds the comments that were given a 👀. A reaction belongs to the login, so its agents need
	// only one.
	reacted map[string]bool
	// writers caches, by login, whether it has write access.
	writers map[string]bool
	// timeout is set once a request has timed out. Further requests would only cost another wait.
	timeout error
}

// lookups caches what listings do not show about comments: who wrote their text, and whether they have this
// login's 👀.
type lookups struct {
	// Authors is keyed by commentVersion, and Marked by comment key.
	Authors map[string]forge.Authorship `json:"authors,omitempty"`
	Marked  map[string]bool             `json:"marked,omitempty"`
}

func (l *lookups) size() int { return len(l.Authors) + len(l.Marked) }

// commentVersion returns a key for a comment that changes whenever the comment is edited.
func commentVersion(c forge.Comment) string {
	return forge.Digest(c.Key(), c.UpdatedAt.UTC().String(), c.Body)
}

func newFetcher(client *forge.Client, repo forge.Repo) *fetcher {
	return &fetcher{
		client:  client,
		repo:    repo,
		lookups: &lookups{},
		items:   map[int]forge.Item{},
		threads: map[int][]forge.Comment{},
		reacted: map[string]bool{},
		writers: map[string]bool{},
	}
}

// unlessTimedOut makes a request. If an earlier request has timed out, it returns that error instead.
func unlessTimedOut[T any](f *fetcher, request func() (T, error)) (answer T, err error) {
	if f.timeout != nil {
		return answer, f.timeout
	}
	answer, err = request()
	if forge.TimedOut(err) {
		f.timeout = err
	}
	return answer, err
}

func (f *fetcher) repoInfo(ctx context.Context) (info forge.RepoInfo, err error) {
	if f.info.ID == "" {
		f.info, err = f.client.Account.Resolve(ctx, f.repo)
	}
	return f.info, err
}

func (f *fetcher) item(ctx context.Context, number int) (forge.Item, error) {
	if item, ok := f.items[number]; ok {
		return item, nil
	}
	item, err := unlessTimedOut(f, func() (forge.Item, error) { return f.client.Threads.Item(ctx, f.repo, number) })
	if err == nil {
		f.items[number] = item
	}
	return item, err
}

func (f *fetcher) thread(ctx context.Context, item forge.Item) ([]forge.Comment, error) {
	comments, err := unlessTimedOut(f, func() ([]forge.Comment, error) {
		return wholeThread(ctx, f.client, f.repo, item)
	})
	if err == nil {
		f.threads[item.Number] = comments
	}
	return comments, err
}

// invalidate drops an item and its thread from the cache, because they are known to have changed.
func (f *fetcher) invalidate(number int) {
	delete(f.items, number)
	delete(f.threads, number)
}

// lookUpAuthors adds the authors of the comments to lookups.Authors. A comment that the forge does not show
// yet gets no entry.
func (f *fetcher) lookUpAuthors(ctx context.Context, comments []forge.Comment) error {
	if f.lookups.Authors == nil {
		f.lookups.Authors = map[string]forge.Authorship{}
	}

	for batch := range slices.Chunk(notLookedUp(comments, f.lookups.Authors, commentVersion), lookupBatch) {
		authors, err := unlessTimedOut(f, func() (map[string]forge.Authorship, error) {
			return f.client.Bus.Verify(ctx, f.repo, batch)
		})
		if err != nil {
			return err
		}
		for _, c := range batch {
			if author, shown := authors[c.Key()]; shown {
				f.lookups.Authors[commentVersion(c)] = author
			}
		}
	}
	return nil
}

// lookUpReactions adds to lookups.Marked whether each of the comments has this login's 👀.
func (f *fetcher) lookUpReactions(ctx context.Context, comments []forge.Comment) error {
	if f.lookups.Marked == nil {
		f.lookups.Marked = map[string]bool{}
	}

	size := lookupBatch
	if f.client.Can.Parallel {
		size = smallLookupBatch
	}

	for batch := range slices.Chunk(notLookedUp(comments, f.lookups.Marked, forge.Comment.Key), size) {
		marked, err := unlessTimedOut(f, func() (map[string]bool, error) {
			return f.client.Bus.Marked(ctx, f.repo, batch)
		})
		if err != nil {
			return err
		}
		for _, c := range batch {
			f.lookups.Marked[c.Key()] = marked[c.Key()]
		}
	}
	return nil
}

// notLookedUp returns the comments whose key is not in answers, without duplicates.
func notLookedUp[T any](
	comments []forge.Comment, answers map[string]T, keyOf func(forge.Comment) string,
) (missing []forge.Comment) {
	listed := map[string]bool{}
	for _, c := range comments {
		key := keyOf(c)
		if _, answered := answers[key]; !answered && !listed[key] {
			missing = append(missing, c)
			listed[key] = true
		}
	}
	return missing
}

// react adds the 👀 to a comment.
func (f *fetcher) react(ctx context.Context, comment forge.Ref) error {
	if f.reacted[comment.Key()] {
		return nil
	}
	err := f.client.Bus.Mark(ctx, f.repo, comment)
	f.reacted[comment.Key()] = err == nil
	return err
}
