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

// errSeveralLogins means that tea has more than one login for a host, and none has been chosen.
var errSeveralLogins = errors.New("tea has several logins")

// client returns the client through which an agent reaches a host.
func (w *Workspace) client(agent settings.Agent, host string) (*forge.Client, error) {
	client, err := w.adapter(agent, host)
	if err != nil {
		return nil, err
	}

	if host == agent.Repository.Repo.Host {
		pinNames(client, agent.Repository)
		forge.HintRepo(client, agent.Repository.Repo)
	}
	return client, nil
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

// adapter returns the client for a host, which agents with the same login share. On the agent's own host it
// uses the agent's login.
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
		found, err := teaLoginForHost(login, host)
		if err != nil {
			return nil, err
		}
		w.clients[key] = teaext.New(found, w.env, teaext.Options{})
	case Bitbucket:
		w.clients[key] = bbext.New(w.env, bbext.Options{})
	case GitHub:
		w.clients[key] = ghext.New(host, w.env, ghext.Options{})
	default:
		return nil, fmt.Errorf("%s: %q is not a forge; use github, gitea or bitbucket",
			w.Store.Path(agent.Repository.Scope()), kind)
	}
	return w.clients[key], nil
}

// forgeForHost returns the kind of forge on a host and, for Gitea, the name of the tea login to
// use. login is the value of --login, if any. It refuses a host that nothing is set up for, so
// that no URL can draw a token to it.
func (w *Workspace) forgeForHost(host, login, agentID string) (kind, teaName string, err error) {
	if login != "" {
		found, err := teaLoginForHost(login, host)
		return Gitea, found.Name, err
	}

	if host == bbext.Host {
		return Bitbucket, "", nil
	}
	all, err := teaext.Logins(teaext.Options{})
	logins := filter(all, func(l teaext.Login) bool { return l.Host == host })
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

// forgeForAgent is forgeForHost for an agent's own host. Where tea has several logins for it, a
// derived agent inherits one.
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
// Several logins count even if none is chosen, so that the session is told to choose and its
// pull requests are kept.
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

// rememberedLogin returns the login that an agent with that id already uses on the host, or "".
func (w *Workspace) rememberedLogin(host, agentID string) string {
	for _, a := range w.lastRegistry().Agents {
		if a.ID == agentID && a.Repository.Repo.Host == host && a.Login != "" {
			return a.Login
		}
	}
	return ""
}

// teaLogin finds a tea login by its name. host may be empty, and is used only for the advice in the error.
func teaLogin(name, host string) (teaext.Login, error) {
	logins, err := teaext.Logins(teaext.Options{})
	for _, login := range logins {
		if strings.EqualFold(login.Name, name) {
			return login, nil
		}
	}
	return teaext.Login{}, cmp.Or(err, unknownLoginError(name, host, logins))
}

// teaLoginForHost finds a tea login by its name, and returns an error if it is for another host.
func teaLoginForHost(name, host string) (teaext.Login, error) {
	login, err := teaLogin(name, host)
	if err == nil && login.Host != host {
		return login, wrongHostError(login, host)
	}
	return login, err
}

// SourceHost returns the host that a value of --source stands for, for a reference that names none. own is
// the agent's repository, if there is one.
func (w *Workspace) SourceHost(source string, own settings.Repository) (string, error) {
	source = strings.ToLower(source)
	isOwnForge := source == own.Forge || (source == "forgejo" && own.Forge == Gitea)
	if source == "" || isOwnForge {
		return own.Repo.Host, nil
	}

	switch source {
	case Bitbucket:
		return bbext.Host, nil
	case GitHub:
		return ghext.DefaultHost(), nil
	case Gitea, "forgejo":
		return onlyTeaHost()
	}
	return "", fmt.Errorf("%q is not a forge; give --source github, gitea, forgejo or bitbucket", source)
}

// onlyTeaHost returns the host that all of tea's logins are for, or an error if there is not exactly one.
func onlyTeaHost() (string, error) {
	logins, err := teaext.Logins(teaext.Options{})
	onOtherHost := func(l teaext.Login) bool { return l.Host != logins[0].Host }
	if len(logins) == 0 || slices.ContainsFunc(logins, onOtherHost) {
		return "", cmp.Or(err, errors.New("tea's logins do not point to one host; "+
			"write the reference as HOST/OWNER/REPO#12"))
	}
	return logins[0].Host, nil
}
