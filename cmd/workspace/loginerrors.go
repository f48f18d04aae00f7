package workspace

import (
	"fmt"
	"net"
	"net/url"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/teaext"
)

// noLoginError returns the error for a host that nothing is set up for. logins are tea's, which
// are all for other hosts.
func noLoginError(host string, logins []teaext.Login) error {
	next := fmt.Sprintf("run `%s` for Forgejo or Gitea, or `%s` for GitHub",
		teaext.AddLoginCommand("", webAddress(host, logins)), ref.Shell("gh", "auth", "login", "--hostname", host))
	if len(logins) > 0 {
		flags := make([]string, len(logins))
		for i, l := range logins {
			flags[i] = fmt.Sprintf("`%s` (%s)", ref.Shell("--login", l.Name), l.Host)
		}
		next = fmt.Sprintf("if that is the SSH host of a remote, name its server once with %s; otherwise %s",
			strings.Join(flags, " or "), next)
	}
	return forge.Errorf(forge.LoginNeeded, next, "there is no login for %s", host)
}

// unknownLoginError returns the error for a name that is none of tea's logins. host is the one
// to be reached, or "".
func unknownLoginError(name, host string, logins []teaext.Login) error {
	next := "add it with `" + teaext.AddLoginCommand(name, webAddress(host, logins)) + "`"
	if name == teaext.EnvLogin {
		next = fmt.Sprintf("set %s to %s and GITEA_TOKEN to a token", teaext.EnvLogin, webAddress(host, logins))
	}
	if len(logins) > 0 {
		next += ", or use one of " + loginNames(logins)
	}
	return forge.Errorf(forge.LoginNeeded, next, "tea has no login named %q", name)
}

// webAddress returns the likely URL of the forge on a host, or a placeholder if there is no host.
func webAddress(host string, logins []teaext.Login) string {
	for _, l := range logins {
		if l.Host == host {
			return l.URL
		}
	}

	name := (&url.URL{Host: host}).Hostname()
	switch {
	case host == "":
		return "URL"
	case name == "localhost" || net.ParseIP(name).IsLoopback():
		return "http://" + host
	}
	return "https://" + host
}

func wrongHostError(login teaext.Login, host string) error {
	return fmt.Errorf("the tea login %s is for %s, not %s; "+
		"choose another with --login, or name the repository with --repo",
		ref.Shell(login.Name), login.Host, host)
}

// loginNames lists logins as they are typed in a shell.
func loginNames(logins []teaext.Login) string {
	names := make([]string, len(logins))
	for i, l := range logins {
		names[i] = ref.Shell(l.Name)
	}
	return strings.Join(names, ", ")
}
