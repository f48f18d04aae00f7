package workspace

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/ssh"

	"gh-monitor/bbext"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext"
	"gh-monitor/teaext"
)

// A Forgejo or Gitea may serve SSH under a name that tea does not know, since `tea logins add` saves the web
// host for both. --login says which server such a remote is on. The remote's name for the repository then
// becomes one of its aliases, so that later commands and hooks find it without the flag and without a request.

// onWebHost returns a repository's name on its forge's web host. If only --login has
// said where that is, it also returns the alias that is yet to be recorded.
func onWebHost(ctx context.Context, repo forge.Repo, sel Selector, registry settings.Registry) (forge.Repo, string) {
	if repo.Host == "" {
		return repo, ""
	}
	for _, known := range registry.Repositories {
		hasSSHAlias := known.Forge == Gitea && known.Repo.Host != repo.Host && known.Named(repo)
		if hasSSHAlias && !isForgeHost(repo.Host) {
			return known.Repo, ""
		}
	}

	if sel.Login == "" || isForgeHost(repo.Host) {
		return repo, ""
	}
	login, err := teaLogin(sel.Login, "") // choosing the agent reports a login that is missing
	if err != nil || !isSSHRemote(ctx, Checkout(sel.Dir), repo) {
		return repo, ""
	}
	return forge.Repo{Host: login.Host, Owner: repo.Owner, Name: repo.Name}, repo.Key()
}

// withAlias gives a place the alias that onWebHost returned, if any. A new place also takes over the
// directory of what was set up under that name, since a roster or a timer needs no forge and may be there.
func (p Place) withAlias(alias string, registry settings.Registry) Place {
	if alias == "" {
		return p
	}
	p.newAlias = alias
	p.Aliases = append(slices.Clone(p.Aliases), alias)

	for _, r := range registry.Repositories {
		if !p.Known && isUnderSSHName(r, p.Repository) {
			p.Dir = r.Dir
		}
	}
	return p
}

// isUnderSSHName reports whether a record that no forge has confirmed is stored under the name
// of repo's SSH remote.
func isUnderSSHName(record, repo settings.Repository) bool {
	return record.ID == "" && record.Repo.Host != repo.Repo.Host && slices.Contains(repo.Aliases, record.Repo.Key())
}

// learnSSHAliases gives a repository the names that another record of it has on other hosts.
func learnSSHAliases(repo *settings.Repository, from settings.Repository) {
	for _, alias := range from.Aliases {
		if !strings.HasPrefix(alias, from.Repo.Host+"/") && !slices.Contains(repo.Aliases, alias) {
			repo.Aliases = append(repo.Aliases, alias)
		}
	}
}

// isForgeHost reports whether a host is a forge's web host, and so is no SSH name for another.
func isForgeHost(host string) bool {
	logins, _ := teaext.Logins(teaext.Options{})
	hasLogin := slices.ContainsFunc(logins, func(l teaext.Login) bool { return l.Host == host })
	return hasLogin || host == bbext.Host || ghext.Knows(host)
}

// isSSHRemote reports whether one of a checkout's remotes reaches the repository over SSH.
func isSSHRemote(ctx context.Context, checkout string, repo forge.Repo) bool {
	return slices.ContainsFunc(remotes(ctx, checkout), func(r remote) bool {
		if r.repo.Key() != repo.Key() {
			return false
		}
		address := git(ctx, checkout, "remote", "get-url", r.name)
		return !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://")
	})
}

// webHostOfSSH returns the web host behind the host of an SSH remote. The SSH host lacks the port, and may be
// another name for the server or an alias in the user's SSH settings.
func webHostOfSSH(host string) string {
	if webHost, known := knownWebHost(host); known {
		return webHost
	}
	unaliased := ssh.NewTranslator().Translate(&url.URL{Scheme: "ssh", Host: host}).Hostname()
	webHost, _ := knownWebHost(unaliased)
	return webHost
}

// knownWebHost returns the web host for an SSH host, and whether that is a forge which this machine knows.
func knownWebHost(sshHost string) (webHost string, known bool) {
	logins, _ := teaext.Logins(teaext.Options{})
	for _, login := range logins {
		withoutPort, _, _ := strings.Cut(login.Host, ":")
		if sshHost == withoutPort || sshHost == login.SSHHost {
			return login.Host, true
		}
	}
	return strings.TrimPrefix(sshHost, "ssh."), sshHost == bbext.Host || ghext.Knows(sshHost)
}
