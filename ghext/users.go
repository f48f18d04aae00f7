package ghext

import (
	"context"
	"net/url"

	"gh-monitor/cycle/forge"
)

var _ forge.UserFinder = (*adapter)(nil)

// FindUser looks up a login. It asks REST, because GraphQL does not tell an organization's login from
// an unknown one.
func (a *adapter) FindUser(ctx context.Context, login string) (forge.User, error) {
	req := request{action: "look up the login " + login, path: "users/" + url.PathEscape(login)}
	r, err := a.send(ctx, req)
	if err != nil {
		return forge.User{}, err
	}
	found, err := decode[actor](req, r)
	if err != nil || found.Login == "" {
		return forge.User{}, notAPIError(req, r)
	}
	return forge.User{Login: found.Login, Person: found.Type == "User"}, nil
}
