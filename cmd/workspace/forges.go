package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/bbext"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext"
	"gh-monitor/teaext"
)

// The forges, as their adapters name themselves.
const (
	GitHub    = "github"
	Gitea     = "gitea"
	Bitbucket = "bitbucket"
)

// errSeveralLogins is why a host cannot be reached when it is open which of its tea logins to use.
var errSeveralLogins = errors.New("tea has several logins")

// client returns the client through which an agent reaches a host.
func (w *Workspace) client(agent settings.Agent, host string) (*forge.Client, error) {
	client, err := w.adapter(agent, host)
	if err == nil && host == agent.Repository.Repo.Host {
		pinNames(client, agent.Repository)
		forge.HintRepo(client, agent.Repository.Repo)
	}
	return client, err
}

// pinNames ties every name of a repository to its id, where the adapter can do
// that. Another repository that takes one of the names is then left alone.
func pinNames(client *forge.Client, repo settings.Repository) {
	pinner, ok := client.Account.(forge.RepoPinner)
	if !ok || repo.ID == "" {
		return
	}
	pinner.PinRepo(repo.Repo, repo.ID)
	for _, alias := range repo.Aliases {
		host, path, _ := strings.Cut(alias, "/")
		owner, name, _ := strings.Cut(path, "/")
		pinner.PinRepo(forge.Repo{Host: host, Owner: owner, Name: name}, repo.ID)
	}
}

// adapter finds the adapter for a host. On the agent's own host it uses the
// agent's login.
func (w *Workspace) adapter(agent settings.Agent, host string) (*forge.Client, error) {
	kind, login := agent.Repository.Forge, agent.Login
	var err error
	switch {
	case host != agent.Repository.Repo.Host:
		kind, login, err = w.forgeForHost(host, "", agent.ID)
	case kind == "", kind == Gitea && login == "":
		kind, login, err = w.forgeForAgent(agent, "")
	}
	if err != nil {
		return nil, err
	}

	key := strings.ToLower(kind + " " + host + " " + login)
	w.mu.Lock()
	defer w.mu.Unlock()
	if client, ok := w.clients[key]; ok {
		return client, nil
	}
	switch kind {
	case Gitea:
		found, err := teaLogin(login, host)
		if err != nil {
			return nil, err
		}
		if found.Host != host {
			return nil, wrongHostError(found, host)
		}
		w.clients[key] = teaext.New(found, w.env, teaext.Options{})
	case Bitbucket:
		w.clients[key] = bbext.New(w.env, bbext.Options{})
	case GitHub:
		w.clients[key] = ghext.New(host, w.env, ghext.Options{})
	default:
		return nil, fmt.Errorf("%s: %q is not a forge; use github, gitea or bitbucket", w.Store.Path(agent.Repository.Scope()), kind)
	}
	return w.clients[key], nil
}

// forgeForHost decides which forge a host is, and for tea which login. It refuses a
// host that nothing is set up for, so that no URL can draw a token to it.
func (w *Workspace) forgeForHost(host, login, agentID string) (kind, teaName string, err error) {
	if login != "" {
		found, err := teaLogin(login, host)
		if err == nil && found.Host != host {
			err = wrongHostError(found, host)
		}
		return Gitea, found.Name, err
	}
	if host == bbext.Host {
		return Bitbucket, "", nil
	}
	all, err := teaext.Logins(teaext.Options{})
	logins := slices.DeleteFunc(slices.Clone(all), func(l teaext.Login) bool { return l.Host != host })
	remembered := w.rememberedLogin(host, agentID)
	switch {
	case len(logins) == 1:
		return Gitea, logins[0].Name, nil
	case len(logins) > 1 && remembered != "":
		return Gitea, remembered, nil
	case len(logins) > 1:
		return "", "", fmt.Errorf("%w for %s (%s); choose one with --login", errSeveralLogins, host, loginNames(logins))
	case ghext.Knows(host):
		return GitHub, "", nil
	case err != nil:
		return "", "", err
	}
	return "", "", noLoginError(host, all)
}

// forgeForAgent is route for an agent's own host. Where tea has several logins for it, a derived agent inherits one.
func (w *Workspace) forgeForAgent(agent settings.Agent, login string) (kind, teaName string, err error) {
	host := agent.Repository.Repo.Host
	kind, teaName, err = w.forgeForHost(host, login, agent.ID)
	if err == nil || login != "" || !agent.Derived() {
		return kind, teaName, err
	}
	if inherited := w.inheritedLogin(agent); inherited != "" {
		return w.forgeForHost(host, inherited, agent.ID)
	}
	if errors.Is(err, errSeveralLogins) {
		// Nobody can give a hook a flag.
		err = fmt.Errorf("%w, or for every session with `tea logins default NAME`", err)
	}
	return kind, teaName, err
}

// hasLogin reports whether this machine has a login for an agent's forge. It makes no request.
// Several logins count even if none is chosen, so that the session is told to choose and its pull requests are kept.
func (w *Workspace) hasLogin(agent settings.Agent) bool {
	kind, _, err := w.forgeForAgent(agent, agent.Login)
	switch kind {
	case GitHub:
		return ghext.HasLogin(agent.Repository.Repo.Host)
	case Bitbucket:
		return bbext.HasLogin()
	}
	return err == nil || errors.Is(err, errSeveralLogins)
}

// rememberedLogin is the login that an agent of that id already uses on the host.
func (w *Workspace) rememberedLogin(host, agentID string) string {
	for _, a := range w.lastRegistry().Agents {
		if a.ID == agentID && a.Repository.Repo.Host == host && a.Login != "" {
			return a.Login
		}
	}
	return ""
}

// teaLogin finds a login by its name. host is the one to be reached, if that is known, and serves only the advice.
func teaLogin(name, host string) (teaext.Login, error) {
	logins, err := teaext.Logins(teaext.Options{})
	if i := slices.IndexFunc(logins, func(l teaext.Login) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
		return logins[i], nil
	}
	return teaext.Login{}, cmp.Or(err, unknownLoginError(name, host, logins))
}

// SourceHost is the host that a value of --source stands for, where a reference
// names none. own is the agent's repository, if there is one.
func (w *Workspace) SourceHost(source string, own settings.Repository) (string, error) {
	switch source = strings.ToLower(source); {
	case source == "" || source == own.Forge || source == "forgejo" && own.Forge == Gitea:
		return own.Repo.Host, nil
	case source == Bitbucket:
		return bbext.Host, nil
	case source == GitHub:
		return ghext.DefaultHost(), nil
	case source != Gitea && source != "forgejo":
		return "", fmt.Errorf("%q is not a forge; give --source github, gitea, forgejo or bitbucket", source)
	}
	logins, err := teaext.Logins(teaext.Options{})
	if len(logins) == 0 || slices.ContainsFunc(logins, func(l teaext.Login) bool { return l.Host != logins[0].Host }) {
		return "", cmp.Or(err, errors.New("tea's logins do not point to one host; write the reference as HOST/OWNER/REPO#12"))
	}
	return logins[0].Host, nil
}
