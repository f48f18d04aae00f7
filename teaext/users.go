package teaext

import (
	"context"
	"net/url"

	"gh-monitor/cycle/forge"
)

var _ forge.UserFinder = (*client)(nil)

// FindUser looks up a login. An organization counts as a person, since the API shows no type of user. A
// token without read:user cannot look anybody up, so it takes the login as given.
func (c *client) FindUser(ctx context.Context, login string) (forge.User, error) {
	found, _, err := fetch[user](ctx, c, getRequest(forge.Repo{}, "users/%s", url.PathEscape(login)))
	if forge.Is(err, forge.Forbidden) {
		found.Login = login
	} else if err != nil {
		return forge.User{}, err
	}
	return forge.User{Login: found.Login, Person: !found.isBot()}, nil
}
