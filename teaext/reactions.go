package teaext

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

var _ forge.MarkLister = (*client)(nil)

type reaction struct {
	Content string `json:"content"`
	User    user   `json:"user,omitzero"`
}

func (r reaction) valid() bool  { return r.Content != "" }
func (r reaction) rowID() int64 { return r.User.ID }

var eyes = reaction{Content: "eyes"}

// Verify returns the comments' texts as given. It makes no request, because the API never tells who
// edited a comment.
func (c *client) Verify(
	_ context.Context, _ forge.Repo, comments []forge.Comment,
) (map[string]forge.Authorship, error) {
	found := make(map[string]forge.Authorship, len(comments))
	for _, comment := range comments {
		found[comment.Key()] = forge.Authorship{Body: comment.Body, Edited: comment.Edited}
	}
	return found, nil
}

// Marked reports which of the comments bear this login's 👀, by key. It costs a request for each
// comment, since listings do not count reactions.
func (c *client) Marked(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string]bool, error) {
	marked := map[string]bool{}
	if len(comments) == 0 {
		return marked, nil
	}

	me, err := c.Login(ctx)
	if err != nil {
		return nil, err
	}
	marks, err := c.MarksOn(ctx, repo, comments)
	if err != nil {
		return nil, err
	}

	isMe := func(login string) bool { return strings.EqualFold(login, me) }
	for key, logins := range marks {
		if slices.ContainsFunc(logins, isMe) {
			marked[key] = true
		}
	}
	return marked, nil
}

// MarkedBy lists the logins that have put a 👀 on a comment. It reads one list, however many reactions
// the comment has.
func (c *client) MarkedBy(ctx context.Context, repo forge.Repo, comment forge.Ref) ([]string, error) {
	return readPinned(ctx, c, repo, func(name forge.Repo) ([]string, error) {
		return c.eyesLogins(ctx, name, comment)
	})
}

// eyesLogins lists the logins that have put a 👀 on a comment of any kind.
func (c *client) eyesLogins(ctx context.Context, repo forge.Repo, comment forge.Ref) (logins []string, err error) {
	// A comment's list ignores paging, and an item's is whole as long as no page is asked for.
	p, err := pagedList[reaction]{}.fetchPage(ctx, c, getRequest(repo, "%s", reactionsPath(comment)))
	for _, r := range p.rows {
		if r.Content == eyes.Content {
			logins = append(logins, r.User.name())
		}
	}
	return logins, err
}

// Mark adds this login's 👀 to a comment.
func (c *client) Mark(ctx context.Context, repo forge.Repo, comment forge.Ref) error {
	to, err := c.Resolve(ctx, repo)
	if err != nil {
		return err
	}
	_, _, err = fetch[reaction](ctx, c, postRequest(to, eyes, "%s", reactionsPath(comment)))
	return err
}

// reactionsPath returns the path of a comment's reactions, below its repository. Those of a description
// are its item's.
func reactionsPath(comment forge.Ref) string {
	if comment.Kind == forge.Description {
		return fmt.Sprintf("issues/%d/reactions", comment.Number)
	}
	return fmt.Sprintf("issues/comments/%d/reactions", comment.ID)
}

// MarksOn lists the logins that have put a 👀 on each of the comments, by key. It costs a request for
// each comment.
func (c *client) MarksOn(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string][]string, error) {
	logins, err := readPinned(ctx, c, repo, func(name forge.Repo) ([][]string, error) {
		return mapParallel(comments, func(comment forge.Comment) ([]string, error) {
			logins, err := c.eyesLogins(ctx, name, comment.Ref)
			if forge.Is(err, forge.NotFound) { // deleted since it was listed
				return nil, nil
			}
			return logins, err
		})
	})
	if err != nil {
		return nil, err
	}

	marks := map[string][]string{}
	for i, comment := range comments {
		marks[comment.Key()] = logins[i]
	}
	return marks, nil
}
