package forge

import "context"

// UserFinder is an optional extension of Account that checks whether a login exists.
type UserFinder interface {
	// FindUser makes one request. The error is of class NotFound if no account has that login, in any letter case.
	FindUser(ctx context.Context, login string) (User, error)
}

// User is an account on a forge.
type User struct {
	// Login is its present name, which differs from the one asked for if the forge followed a rename.
	Login string
	// Person is false where the forge says that it is an organization or a bot.
	Person bool
}
