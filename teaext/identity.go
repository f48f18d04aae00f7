package teaext

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// A token without read:user cannot ask whose it is, and Forgejo never gives that scope to one that is
// limited to some repositories. The user that tea saved is no answer: tea refuses to add such a token,
// so it was put there by hand, perhaps over another user's. This file finds the user in a repository.

var _ forge.RepoHinter = (*client)(nil)

// HintRepo names a repository in which to look for the token's user. It makes no request.
func (c *client) HintRepo(repo forge.Repo) { c.repoHint.Store(&repo) }

// tokenLimits is the cached record of what a login's token may not do. It outlasts the token, since the
// next one is likely to be of the same kind.
type tokenLimits struct {
	NoUser bool       `json:",omitempty"` // it was refused /user
	Repo   forge.Repo `json:",omitzero"`  // where its user was last found
}

func (c *client) limitsKey() string {
	return "gitea-limits-" + forge.Digest(c.login.URL, strings.ToLower(c.login.Name))
}

func (c *client) limits() tokenLimits {
	return forge.LoadMemo[tokenLimits](c.env.Memo, c.limitsKey())
}

func (c *client) saveLimits(limits tokenLimits) {
	if limits != c.limits() {
		forge.StoreMemo(c.env.Memo, c.limitsKey(), limits)
	}
}

// identity is the user that a token belongs to.
type identity struct {
	login string
	// provisional is set if the forge could only agree with tea's record. The repository
	// then has no issue or pull request, so no comment can be taken for the wrong user's.
	provisional bool
}

// identify finds the user of a token that was refused /user. It returns forbiddenErr if it knows no
// repository to look in.
func (c *client) identify(ctx context.Context, login savedLogin, forbiddenErr error) (identity, error) {
	last := c.limits().Repo
	c.saveLimits(tokenLimits{NoUser: true, Repo: last})

	var repos []forge.Repo
	if hint := c.repoHint.Load(); hint != nil {
		repos = append(repos, *hint)
	}
	if last.Name != "" && !slices.Contains(repos, last) {
		repos = append(repos, last)
	}

	failure := forbiddenErr
	for i, repo := range repos {
		me, err := c.identifyIn(ctx, login, repo)
		if err == nil {
			c.saveLimits(tokenLimits{NoUser: true, Repo: repo})
			return me, nil
		}
		if i == 0 {
			failure = err
		}
	}
	return identity{}, failure
}

// identifyIn finds the token's user in one repository. It reads the assignees, and adds a reaction only
// if those leave the question open.
func (c *client) identifyIn(ctx context.Context, login savedLogin, repo forge.Repo) (identity, error) {
	assignees, err := readPinned(ctx, c, repo, func(name forge.Repo) ([]account, error) {
		p, err := pagedList[account]{}.fetchPage(ctx, c, getRequest(name, "assignees"))
		return p.rows, err
	})
	if err != nil {
		return identity{}, err
	}
	if name, ok := ownAccount(assignees); ok {
		return identity{login: name}, nil
	}

	name, err := c.identifyByReaction(ctx, repo)
	if !errors.Is(err, errNoItem) {
		return identity{login: name}, err
	}
	if name, ok := likelyAccount(assignees); ok && strings.EqualFold(name, login.User) {
		return identity{login: name, provisional: true}, nil
	}
	return identity{}, forge.Errorf(forge.Forbidden, "open an issue or a pull request there, then try again",
		"cannot tell whose token login %q has: it lacks the scope read:user, and %s has no issue or pull request",
		login.Name, repo.Path())
}

// account is a user with the fields that the forge shows only to that user and to site admins.
type account struct {
	user
	SiteAdmin bool      `json:"is_admin"`
	LastLogin time.Time `json:"last_login"` // zero if hidden; 1970 for never
}

// hidden reports whether the forge left out the account's private fields.
func (a account) hidden() bool { return a.LastLogin.IsZero() }

// ownAccount returns the one account that is shown in full. Another must be hidden, which rules out a
// site admin.
func ownAccount(accounts []account) (login string, ok bool) {
	shown := slices.DeleteFunc(slices.Clone(accounts), account.hidden)
	if len(shown) != 1 || len(accounts) == 1 {
		return "", false
	}
	return shown[0].Login, true
}

// likelyAccount returns the only one of the accounts that can have been shown all of them in full.
// The token may yet be that of a site admin who is not among them.
func likelyAccount(accounts []account) (login string, ok bool) {
	candidates := slices.DeleteFunc(slices.Clone(accounts), func(a account) bool {
		seesAll := len(accounts) == 1 || a.SiteAdmin
		return a.hidden() || !seesAll
	})
	if len(candidates) != 1 {
		return "", false
	}
	return candidates[0].Login, true
}

var (
	// probeReaction is not 👀, which says that a request was read.
	probeReaction = reaction{Content: "rocket"}
	errNoItem     = errors.New("the repository has no issue or pull request")
)

// identifyByReaction adds a reaction to a recent issue or pull request, reads whose it is, and takes it back.
// A reaction notifies nobody and moves no time of update.
func (c *client) identifyByReaction(ctx context.Context, repo forge.Repo) (string, error) {
	to, err := c.Resolve(ctx, repo)
	if err != nil {
		return "", err
	}

	newestReq := getRequest(to.Repo, "issues").with("state", "all").page(1, pageSize)
	newest, err := pagedList[issue]{}.fetchPage(ctx, c, newestReq)
	if err != nil {
		return "", err
	}
	if len(newest.rows) == 0 {
		return "", errNoItem
	}

	// Only a writer may react to a locked item.
	unlocked := slices.IndexFunc(newest.rows, func(i issue) bool { return !i.Locked })
	number := newest.rows[max(unlocked, 0)].Number
	req := postRequest(to, probeReaction, "issues/%d/reactions", number)
	added, r, err := fetch[reaction](ctx, c, req)
	if forge.StatusOf(err) == http.StatusForbidden {
		return "", forge.Errorf(forge.Forbidden,
			"use a token with read:user, or one with write:issue that may add a 🚀 there",
			"cannot tell whose token login %q has: it lacks the scope read:user, and was refused a reaction on %s#%d",
			c.login.Name, to.Repo.Path(), number)
	}
	if err != nil {
		return "", err
	}
	if r.status == http.StatusCreated { // with 200 it was there before, and is the user's own
		undo := deleteRequest(to, "%s", req.path)
		undo.payload = probeReaction
		_, _ = c.send(context.WithoutCancel(ctx), undo) // if this fails, agents ignore the reaction
	}
	if added.User.Login == "" {
		return "", c.notAPIError(req, r)
	}
	return added.User.Login, nil
}
