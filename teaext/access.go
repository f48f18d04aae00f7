package teaext

import (
	"context"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

var _ forge.OutsiderFlagger = (*client)(nil)

// CanWrite reports whether a login can push to the repository. It costs one request, unless the writers
// have been read lately.
func (c *client) CanWrite(ctx context.Context, repo forge.Repo, login string) (bool, error) {
	writers, err := c.writers(ctx, repo)
	return slices.Contains(writers, strings.ToLower(login)), err
}

// FlagOutsiders sets Outsider on the comments whose author cannot push. It costs as much as CanWrite,
// and one more request if a listed writer's comment is already flagged, as that of an unofficial review
// is. If the writers cannot be read, only the owner counts as one.
func (c *client) FlagOutsiders(ctx context.Context, repo forge.Repo, comments []forge.Comment) error {
	if !slices.ContainsFunc(comments, func(comment forge.Comment) bool { return !byBot(comment) }) {
		return nil
	}
	writers, err := c.writers(ctx, repo)
	if err != nil {
		writers = []string{strings.ToLower(repo.Owner)}
	}
	c.flagNonWriters(ctx, repo, writers, comments)
	return err
}

// flagNonWriters sets Outsider on the comments that are by neither a writer nor a bot.
func (c *client) flagNonWriters(ctx context.Context, repo forge.Repo, writers []string, comments []forge.Comment) {
	// Only an organization has teams, and it is not among its own writers.
	mayHaveTeams := !slices.Contains(writers, strings.ToLower(repo.Owner))
	for i, comment := range comments {
		listed := slices.Contains(writers, strings.ToLower(comment.Author))
		mayOnlyRead := listed && comment.Outsider && mayHaveTeams && c.mayHaveReadOnlyTeam(ctx, repo)
		comments[i].Outsider = !byBot(comment) && (!listed || mayOnlyRead)
	}
}

func byBot(comment forge.Comment) bool { return comment.Bot || user{Login: comment.Author}.isBot() }

// writers lists the logins with write access, in lower case. It asks for the possible assignees, since only
// an administrator may ask for another login's permission, and that is "none" for a team that may push.
// The list also holds the members of read-only teams.
func (c *client) writers(ctx context.Context, repo forge.Repo) ([]string, error) {
	return cachedAccess(ctx, c, repo, "writers", func(name forge.Repo) ([]string, error) {
		// This list ignores paging.
		p, err := pagedList[user]{}.fetchPage(ctx, c, getRequest(name, "assignees"))
		return forge.MapSlice(p.rows, func(u user) string { return strings.ToLower(u.Login) }), err
	})
}

// teamAccess is what a team may do in a repository.
type teamAccess struct {
	record
	Units map[string]string `json:"units_map"`
}

func (t teamAccess) readOnly() bool {
	return !slices.Contains([]string{"write", "admin", "owner"}, t.Units["repo.code"])
}

// mayHaveReadOnlyTeam reports whether a team may have less than write access. It is false only if every
// team of the repository is known to have that. Who is in a team is shown only to its members and the
// organization's owners.
func (c *client) mayHaveReadOnlyTeam(ctx context.Context, repo forge.Repo) bool {
	found, err := cachedAccess(ctx, c, repo, "read-only-team", func(name forge.Repo) (bool, error) {
		// This list ignores paging.
		p, err := pagedList[teamAccess]{}.fetchPage(ctx, c, getRequest(name, "teams"))
		if forge.Is(err, forge.Forbidden, forge.NotFound, forge.Refused) {
			return true, nil
		}
		return slices.ContainsFunc(p.rows, teamAccess.readOnly), err
	})
	return found || err != nil
}

// cachedAccess returns a fact about who has access to a repository, from the cache or else by calling read.
func cachedAccess[T any](
	ctx context.Context, c *client, repo forge.Repo, fact string, read func(name forge.Repo) (T, error),
) (T, error) {
	login, err := c.credential()
	if err != nil {
		var zero T
		return zero, err
	}
	key := login.cacheKey(fact + "-" + forge.Digest(repo.Key(), c.target(repo).id))
	return forge.Cached(c.env, key, forge.AccessMaxAge, func() (T, error) { return readPinned(ctx, c, repo, read) })
}

// flagOutsidersIn sets Outsider on the comments in the threads whose author cannot push.
func (c *client) flagOutsidersIn(ctx context.Context, repo forge.Repo, threads []forge.OpenThread) error {
	writers, err := c.writers(ctx, repo)
	if err != nil {
		return err
	}
	for _, thread := range threads {
		c.flagNonWriters(ctx, repo, writers, thread.Comments)
	}
	return nil
}
