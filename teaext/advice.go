package teaext

import (
	"fmt"
	"strings"

	"gh-monitor/cycle/forge"
)

// This file builds the advice on what to do about a login. Each command in it can be pasted, once TOKEN is filled in.

const (
	neededScopes = "write:issue and read:repository"
	// scopesForTea adds the scope without which `tea logins add` refuses a token.
	scopesForTea = "write:issue, read:repository and read:user"
)

// AddLoginCommand returns the command that saves a token as a tea login. If name is empty, tea chooses one.
func AddLoginCommand(name, url string) string {
	words := []string{"tea", "logins", "add"}
	if name != "" {
		words = append(words, "--name", name)
	}
	return forge.Shell(append(words, "--url", url, "--token", "TOKEN")...)
}

// loginCommand returns a subcommand of `tea logins` for one login.
func loginCommand(verb, name string) string {
	if strings.HasPrefix(name, "-") {
		return forge.Shell("tea", "logins", verb, "--", name)
	}
	return forge.Shell("tea", "logins", verb, name)
}

// replaceCommand returns the commands that give a login a new token. It is deleted
// first, because `tea logins add` refuses a name that is taken.
func replaceCommand(login savedLogin, url string) string {
	command := loginCommand("delete", login.Name) + " && " + AddLoginCommand(login.Name, url)
	if login.Insecure {
		command += " --insecure"
	}
	if login.Default {
		command += " && " + loginCommand("default", login.Name)
	}
	return command
}

// adviseCreateToken says where to get a token.
func (c *client) adviseCreateToken(scopes string) string {
	return fmt.Sprintf("create a token with %s at %s/user/settings/applications", scopes, c.login.URL)
}

// adviseMissingLogin says how to bring back a login that tea no longer has.
func (c *client) adviseMissingLogin() string {
	if c.login.Name == EnvLogin {
		return c.adviseNewToken(savedLogin{Name: EnvLogin})
	}
	return c.adviseCreateToken(scopesForTea) + ", then run `" + AddLoginCommand(c.login.Name, c.login.URL) + "`"
}

// adviseNewToken says how to give a login a working token. A login that tea could not add
// again as it is, with a limited token or an SSH host of its own, is edited instead.
func (c *client) adviseNewToken(login savedLogin) string {
	plainToken := login.Token != "" && login.RefreshToken == ""
	switch {
	case login.Name == EnvLogin:
		return c.adviseCreateToken(neededScopes) + ", then set GITEA_TOKEN to it"
	case plainToken && (c.limits().NoUser || login.hasOwnSSHHost()):
		return fmt.Sprintf("%s, then make it the token of login %q in %s",
			c.adviseCreateToken(neededScopes), login.Name, login.file)
	}
	return c.adviseCreateToken(scopesForTea) + ", then run `" + replaceCommand(login, c.login.URL) + "`"
}

// adviseRejected says what to do about a 401. An OAuth token expires within the hour,
// and only `tea api` refreshes it by itself.
func (c *client) adviseRejected(tea teaProgram, login savedLogin) string {
	if tea.support != noAPICommand || login.RefreshToken == "" {
		return c.adviseNewToken(login)
	}
	return fmt.Sprintf("this tea does not renew an OAuth token by itself, so run `%s`, or for a lasting fix %s",
		loginCommand("oauth-refresh", login.Name), c.adviseNewToken(login))
}
