package teaext

import (
	"context"
	"errors"
	"slices"

	"gh-monitor/cycle/forge"
)

// maxFindWindows bounds a search, at two requests a window.
const maxFindWindows = 40

// FindComments confirms conversation comments by reading the repository's feed around
// the times of their last updates. It leaves out review comments, which have no feed,
// and may leave out one that was edited since.
func (c *client) FindComments(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string]bool, error) {
	wanted := slices.DeleteFunc(slices.Clone(comments), func(c forge.Comment) bool {
		return c.Kind != forge.Conversation || c.UpdatedAt.Unix() <= 0
	})
	if len(wanted) == 0 {
		return map[string]bool{}, nil
	}
	slices.SortFunc(wanted, func(a, b forge.Comment) int { return a.UpdatedAt.Compare(b.UpdatedAt) })

	return readPinned(ctx, c, repo, func(name forge.Repo) (map[string]bool, error) {
		return c.findInFeed(ctx, commentsRequest(name), wanted)
	})
}

// findInFeed returns the keys of the wanted comments that the feed still has. wanted must be sorted by
// update time.
func (c *client) findInFeed(ctx context.Context, feed request, wanted []forge.Comment) (map[string]bool, error) {
	found := map[string]bool{}
	latest := wanted[len(wanted)-1].UpdatedAt
	for range maxFindWindows {
		w, crowded, err := c.planWindow(ctx, feed.before(latest), wanted[0].UpdatedAt, largestWindow)
		if err != nil {
			return nil, err
		}
		count := slices.IndexFunc(wanted, func(c forge.Comment) bool {
			return !w.To.IsZero() && c.UpdatedAt.Unix() > w.To.Unix()
		})
		if count < 0 {
			count = len(wanted)
		}

		if !crowded {
			if err := c.confirmInWindow(ctx, feed, wanted[:count], found); err != nil {
				return nil, err
			}
		}
		wanted = wanted[count:]
		if len(wanted) == 0 {
			break
		}
	}
	return found, nil
}

// confirmInWindow reads the feed from the first comment's time to the last one's, and adds
// those that it holds to found.
func (c *client) confirmInWindow(
	ctx context.Context, feed request, wanted []forge.Comment, found map[string]bool,
) error {
	span := window{From: wanted[0].UpdatedAt, To: wanted[len(wanted)-1].UpdatedAt}
	p, err := pagedList[comment]{}.fetchPage(ctx, c, feed.within(span))
	if err != nil && !errors.Is(err, errTooLarge) {
		return err
	}

	listed := map[string]bool{}
	for _, r := range p.rows {
		// A comment without a URL belongs to an item that was just deleted.
		if key := forge.CommentKey(r.URL); key != "" {
			listed[key] = true
		}
	}

	for _, comment := range wanted {
		if listed[comment.Key()] {
			found[comment.Key()] = true
		}
	}
	return nil
}
