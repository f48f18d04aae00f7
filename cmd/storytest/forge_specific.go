package storytest

import (
	"net/http"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

// onSpecificForge runs the verbs that differ from forge to forge.
func (c call) onSpecificForge(verb string) {
	var known bool
	switch w := c.world.(type) {
	case *ghtest.World:
		known = c.onGitHub(w, verb)
	case *teatest.World:
		known = c.onGitea(w, verb)
	case *bbtest.World:
		known = onBitbucket(w, verb)
	}
	if !known {
		c.ts.Fatalf("this forge has no verb %q", verb)
	}
}

func (c call) onGitHub(hub *ghtest.World, verb string) bool {
	switch verb {
	case "fail":
		c.lift = c.github.Fail(ghtest.Fault{Path: c.args[0], Status: http.StatusBadGateway})
	case "pull-requests":
		hub.SetPullRequests(c.args[0] == "on")
	case "revoke":
		c.github.RevokeToken(forgetest.Writer)
	case "scopes":
		c.github.NewToken(forgetest.Writer, ghtest.Credential{Scopes: c.args})
		c.logIn(c.ts.Setenv, forgetest.Writer)
	case "start-run":
		hub.StartRun(ghtest.RunSpec{Workflow: c.args[0], Jobs: []string{"test"}}).Finish("failure")
	case "fork-run":
		pull := hub.OpenForkPull("stranger", "From a fork", c.args[1])
		hub.StartRun(ghtest.RunSpec{Workflow: c.args[0], Pull: pull, Jobs: []string{"test"}}).Finish("failure")
	case "fork-pull":
		c.items = append(c.items, hub.OpenForkPull(forgetest.User(c.args[0]), "Work on "+c.args[1], c.args[1]))
	case "refuse-graphql":
		c.github.Set(func(all *ghtest.Switches) { all.NoGraphQL = true })
	case "sibling":
		other := c.github.NewRepo(c.args[0])
		other.OpenPull(forgetest.Owner, "Elsewhere", "topic")
		c.sibling = other
	default:
		return false
	}
	return true
}

func (c call) onGitea(gitea *teatest.World, verb string) bool {
	switch verb {
	case "fail":
		c.lift = gitea.Inject(teatest.Fault{Path: c.args[0], Status: http.StatusBadGateway})
	case "pull-requests":
		gitea.API(forgetest.Owner, http.MethodPatch, "", map[string]bool{"has_pull_requests": c.args[0] == "on"})
	case "revoke":
		c.lift = gitea.Inject(teatest.Fault{
			Status: http.StatusUnauthorized,
			Header: http.Header{"Content-Type": {"application/json"}},
			Body:   `{"message":"user does not exist"}`,
		})
	case "scopes":
		gitea.SetScopes(forgetest.Writer, c.args...)
		c.logIn(c.ts.Setenv, forgetest.Writer)
	default:
		return false
	}
	return true
}

func onBitbucket(bucket *bbtest.World, verb string) bool {
	switch verb {
	case "start-run":
		bucket.FinishPipeline(bucket.StartPipeline(bbtest.Pipeline{}), bbtest.Failed, "test")
	case "pause-run":
		bucket.PausePipeline(bucket.StartPipeline(bbtest.Pipeline{}))
	default:
		return false
	}
	return true
}
