package ghext

import (
	"context"
	"strconv"

	"gh-monitor/cycle/forge"
)

func loginKey(cred credential) string { return "github-login-" + cred.digest }

func (a *adapter) Login(ctx context.Context) (string, error) {
	cred, err := a.credential(ctx, "")
	if err != nil {
		return "", err
	}
	if login := forge.Recall[string](a.env.Memo, loginKey(cred)); login != "" {
		return login, nil
	}
	login, err := a.viewer(ctx)
	if err != nil {
		return "", err
	}
	// The request may have replaced a rejected token, and the answer is the new one's.
	if cred, err := a.credential(ctx, ""); err == nil {
		_ = forge.Revise(a.env.Memo, loginKey(cred), func(note *string) { *note = login })
	}
	return login, nil
}

// viewer asks GraphQL, because REST's /user refuses the token of an App.
func (a *adapter) viewer(ctx context.Context) (string, error) {
	got, err := queryWhole[struct{ Viewer actor }](ctx, a, "read the login", "query Viewer { viewer { login } }", nil, nil)
	if err == nil && got.Viewer.Login == "" {
		err = forge.Errorf(forge.Unavailable, checkProxy, "%s did not name the login", a.host)
	}
	return got.Viewer.Login, err
}

type restRepo struct {
	ID          int64
	Name        string
	Owner       actor
	Private     bool
	Archived    bool
	Permissions *struct{ Admin, Push, Triage, Pull bool }
}

func (a *adapter) repository(ctx context.Context, repo forge.Repo) (restRepo, reply, error) {
	root, r, err := a.locate(ctx, repo)
	req := repoRequest(repo, root)
	if err == nil && r.redirected() {
		r, err = a.send(ctx, req)
	}
	if err != nil {
		return restRepo{}, r, err
	}
	found, err := decode[restRepo](req, r)
	if err == nil && (found.ID == 0 || found.Name == "") {
		err = notTheAPI(req, r)
	}
	return found, r, err
}

func (a *adapter) Resolve(ctx context.Context, repo forge.Repo) (forge.RepoInfo, error) {
	found, r, err := a.repository(ctx, repo)
	if err != nil {
		return forge.RepoInfo{}, err
	}
	return forge.RepoInfo{
		Repo: forge.Repo{Host: repo.Host, Owner: found.Owner.Login, Name: found.Name},
		ID:   strconv.FormatInt(found.ID, 10),
		Now:  r.date,
	}, nil
}

func (a *adapter) Quota(source forge.Source) (forge.Quota, bool) {
	cred, err := a.credential(context.Background(), "")
	if err != nil {
		return forge.Quota{}, false
	}
	resource := coreResource
	if source == forge.SourcePulls {
		resource = graphQLResource
	}
	quota := forge.Recall[meterNote](a.env.Memo, a.meter(cred, resource).key).Quota
	if !quota.Reset.After(a.env.Clock.Now()) {
		return forge.Quota{}, false
	}
	return quota, true
}
