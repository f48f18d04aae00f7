package teaext

import (
	"context"

	"gh-monitor/cycle/forge"
)

// Login returns the name of the token's user. It asks the forge, because the user that tea saved may
// have been renamed, or edited by hand.
func (c *client) Login(ctx context.Context) (string, error) {
	login, err := c.credential()
	if err != nil {
		return "", err
	}
	if name := forge.LoadMemo[string](c.env.Memo, login.cacheKey("login")); name != "" {
		return name, nil
	}
	me, err := c.readIdentity(ctx, login)
	return me.login, err
}

// readIdentity finds out whose token this is, and caches the answer if it is certain.
func (c *client) readIdentity(ctx context.Context, login savedLogin) (identity, error) {
	found, _, err := fetch[user](ctx, c, getRequest(forge.Repo{}, "user"))
	me := identity{login: found.Login}
	switch {
	case err == nil:
		c.saveLimits(tokenLimits{})
	case forge.Is(err, forge.Forbidden):
		me, err = c.identify(ctx, login, err)
	}

	if err == nil && !me.provisional {
		forge.StoreMemo(c.env.Memo, login.cacheKey("login"), me.login)
	}
	return me, err
}

// Ping checks that the API answers and accepts the token. It asks for /user, which always needs a
// working token. A token that may not read that is tried on /version, where a locked account is refused
// again.
func (c *client) Ping(ctx context.Context) error {
	_, _, err := fetch[user](ctx, c, getRequest(forge.Repo{}, "user"))
	if forge.Is(err, forge.Forbidden) {
		_, _, err = fetch[serverVersion](ctx, c, getRequest(forge.Repo{}, "version"))
	}
	return err
}

type serverVersion struct {
	Version string `json:"version"`
}

func (v serverVersion) valid() bool { return v.Version != "" }

// Resolve returns the repository's current name. For a pinned name that is the
// original's, whichever repository has the name now.
func (c *client) Resolve(ctx context.Context, repo forge.Repo) (forge.RepoInfo, error) {
	c.repoHint.CompareAndSwap(nil, &repo)
	found, err := c.locate(ctx, c.target(repo))
	return found.RepoInfo, err
}

// Quota reports no quota, since neither forge has a request budget.
func (c *client) Quota(forge.Source) (forge.Quota, bool) { return forge.Quota{}, false }
