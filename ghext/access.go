package ghext

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

var (
	_ forge.AccessChecker   = (*adapter)(nil)
	_ forge.OutsiderFlagger = (*adapter)(nil)
)

const (
	// maxAccessLookups bounds the requests of one call, so that a crowded thread cannot drain the quota.
	maxAccessLookups = 20
	// accessRefusalTTL is how long a token is not asked again after a refusal.
	accessRefusalTTL = time.Hour
)

var errTooManyLookups = errors.New("too many logins to look up at once")

// CanWrite reports whether a login can push to the repository. It asks for the login's permission,
// since an author association says nothing of write access.
func (a *adapter) CanWrite(ctx context.Context, repo forge.Repo, login string) (bool, error) {
	lookup := accessLookup{adapter: a, repo: repo}
	return lookup.canWrite(ctx, login)
}

// FlagOutsiders sets Outsider on the comments whose author cannot push. It costs a request for each
// author that has not been looked up lately. An author who cannot be looked up keeps the flag that came
// from the author association, which is set for every stranger.
func (a *adapter) FlagOutsiders(ctx context.Context, repo forge.Repo, comments []forge.Comment) error {
	writes, err := a.lookUpAuthors(ctx, repo, comments)
	applyOutsiderFlags(writes, comments)
	return err
}

// flagOutsidersIn is FlagOutsiders for several threads, with one bound on the requests.
func (a *adapter) flagOutsidersIn(ctx context.Context, repo forge.Repo, threads []forge.OpenThread) error {
	var comments []forge.Comment
	for _, thread := range threads {
		comments = append(comments, thread.Comments...)
	}
	writes, err := a.lookUpAuthors(ctx, repo, comments)
	for _, thread := range threads {
		applyOutsiderFlags(writes, thread.Comments)
	}
	return err
}

// applyOutsiderFlags sets Outsider on the comments whose author is in writes, and leaves the others alone.
func applyOutsiderFlags(writes map[string]bool, comments []forge.Comment) {
	for i, c := range comments {
		if can, known := writes[c.Author]; known {
			comments[i].Outsider = !can
		}
	}
}

// lookUpAuthors reports which of the authors can write, as far as that can be found out. A refusal is
// not an error: GitHub refuses every login that cannot push, such as a contributor from a fork.
func (a *adapter) lookUpAuthors(
	ctx context.Context, repo forge.Repo, comments []forge.Comment,
) (map[string]bool, error) {
	lookup := accessLookup{adapter: a, repo: repo}
	writes := map[string]bool{}
	for _, login := range authorsToLookUp(repo, comments) {
		can, err := lookup.canWrite(ctx, login)
		switch {
		case err == nil:
			writes[login] = can
		case !errors.Is(err, errTooManyLookups) && !forge.Is(err, forge.Forbidden):
			return writes, err
		}
	}
	return writes, nil
}

// authorsToLookUp lists each author once, except Apps and the repository's owner. Those who appear to
// be writers come first, since a mistake about them does more harm.
func authorsToLookUp(repo forge.Repo, comments []forge.Comment) []string {
	var unflagged, flagged []string
	for _, c := range comments {
		isApp := c.Bot || strings.HasSuffix(c.Author, "[bot]")
		isOwner := strings.EqualFold(c.Author, repo.Owner) && !c.Outsider
		switch {
		case isApp, isOwner, slices.Contains(unflagged, c.Author), slices.Contains(flagged, c.Author):
		case c.Outsider:
			flagged = append(flagged, c.Author)
		default:
			unflagged = append(unflagged, c.Author)
		}
	}
	return append(unflagged, flagged...)
}

// accessLookup reads permissions in one repository, and counts its requests.
type accessLookup struct {
	adapter  *adapter
	repo     forge.Repo
	requests int
}

// canWrite returns a login's write access from the cache, or else from GitHub. It makes no request if
// this token was refused lately or the lookup has reached maxAccessLookups.
func (l *accessLookup) canWrite(ctx context.Context, login string) (bool, error) {
	a := l.adapter
	cred, err := a.credential(ctx, "")
	if err != nil {
		return false, err
	}
	asker := forge.Digest(cred.digest, l.repo.Key(), a.pinnedID(l.repo))
	answerKey := "github-access-" + forge.Digest(asker, strings.ToLower(login))
	refusalKey := "github-access-refused-" + asker

	return forge.Cached(a.env, answerKey, forge.AccessMaxAge, func() (bool, error) {
		now := a.env.Clock.Now()
		refusedAt := forge.LoadMemo[time.Time](a.env.Memo, refusalKey)
		if now.Sub(refusedAt).Abs() < accessRefusalTTL {
			return false, forge.Errorf(forge.Forbidden, "use a login that can push there",
				"cannot read a login's access to %s: %s refused that within the last hour", l.repo.Path(), a.host)
		}
		if l.requests >= maxAccessLookups {
			return false, errTooManyLookups
		}

		l.requests++
		writes, err := a.readAccess(ctx, l.repo, login)
		if forge.Is(err, forge.Forbidden) {
			forge.StoreMemo(a.env.Memo, refusalKey, now)
		}
		return writes, err
	})
}

// readAccess asks GitHub whether a login can push. An unknown login cannot.
func (a *adapter) readAccess(ctx context.Context, repo forge.Repo, login string) (bool, error) {
	action := "read a login's access to " + repo.Path()
	req := request{action: action, path: "collaborators/" + url.PathEscape(login) + "/permission"}
	r, err := a.sendToRepo(ctx, repo, req)
	if forge.Is(err, forge.NotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}

	// A maintainer's permission is given as write, and a triager's as read.
	var access struct{ Permission string }
	if json.Unmarshal(r.body, &access) != nil || access.Permission == "" {
		return false, forge.Cannot(forge.Unavailable, adviceTryLater, action, "the answer names no permission")
	}
	return access.Permission == "admin" || access.Permission == "write", nil
}
