package ghext

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

func loginKey(cred credential) string { return "github-login-" + cred.digest }

// Login returns the login that the token belongs to. The answer is cached for each token.
func (a *adapter) Login(ctx context.Context) (string, error) {
	cred, err := a.credential(ctx, "")
	if err != nil {
		return "", err
	}
	if login := forge.LoadMemo[string](a.env.Memo, loginKey(cred)); login != "" {
		return login, nil
	}

	login, err := a.readViewer(ctx)
	if err != nil {
		return "", err
	}
	// The request may have replaced a rejected token, and the answer is the new one's.
	if cred, err := a.credential(ctx, ""); err == nil {
		forge.StoreMemo(a.env.Memo, loginKey(cred), login)
	}
	return login, nil
}

// readViewer asks GitHub whose token this is. It tries GraphQL first, because REST's /user refuses the
// token of an App.
func (a *adapter) readViewer(ctx context.Context) (string, error) {
	const text = "query Viewer { viewer { login } }"
	got, err := queryData[struct{ Viewer actor }](ctx, a, "read the login", text, nil, nil)
	if graphQLUnavailable(err) {
		got.Viewer, err = a.viewerByREST(ctx, err)
	}
	if err == nil && got.Viewer.Login == "" {
		err = forge.Errorf(forge.Unavailable, adviceCheckProxy, "%s did not name the login", a.host)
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

// currentName returns the repository's present name, which differs from the one asked for after a rename.
func (r restRepo) currentName(host string) forge.Repo {
	return forge.Repo{Host: host, Owner: r.Owner.Login, Name: r.Name}
}

// readRepo reads a repository, by its id if it is pinned and otherwise by name.
func (a *adapter) readRepo(ctx context.Context, repo forge.Repo) (restRepo, response, error) {
	read := a.readNamed
	if a.pinnedID(repo) != "" {
		read = a.readPinned
	}
	r, err := read(ctx, repo)
	if err != nil {
		return restRepo{}, r, err
	}
	found, err := decodeRepo(repoRequest(repo, namedRoot(repo)), r)
	return found, r, err
}

// decodeRepo decodes a repository, and fails if the response does not describe one.
func decodeRepo(req request, r response) (restRepo, error) {
	found, err := decode[restRepo](req, r)
	if err == nil && (found.ID == 0 || found.Name == "") {
		err = notAPIError(req, r)
	}
	return found, err
}

// Resolve returns the repository's present name and its id.
func (a *adapter) Resolve(ctx context.Context, repo forge.Repo) (forge.RepoInfo, error) {
	found, r, err := a.readRepo(ctx, repo)
	if err != nil {
		return forge.RepoInfo{}, err
	}
	return forge.RepoInfo{Repo: found.currentName(repo.Host), ID: strconv.FormatInt(found.ID, 10), Now: r.date}, nil
}

var _ forge.Pinger = (*adapter)(nil)

// Ping checks that the API answers. It asks for the rate limit, which takes every kind of token and
// costs no quota.
func (a *adapter) Ping(ctx context.Context) error {
	req := request{action: "reach the API", path: "rate_limit"}
	r, err := a.send(ctx, req)
	if r.status == http.StatusNotFound && strings.HasPrefix(r.message(), "Rate limiting is not enabled") {
		return nil // This is an Enterprise Server's default.
	}
	if err == nil && !gjson.GetBytes(r.body, "resources").IsObject() {
		return notAPIError(req, r)
	}
	return err
}

// Quota returns the last known quota that pays for a source, if it has not been reset since. It makes
// no request.
func (a *adapter) Quota(source forge.Source) (forge.Quota, bool) {
	cred, err := a.credential(context.Background(), "")
	if err != nil {
		return forge.Quota{}, false
	}

	resource := coreResource
	if source == forge.SourcePulls {
		resource = graphQLResource
	}
	quota := forge.LoadMemo[rateLimitState](a.env.Memo, a.rateLimiter(cred, resource).key).Quota
	if !quota.Reset.After(a.env.Clock.Now()) {
		return forge.Quota{}, false
	}
	return quota, true
}
