package teaext_test

import (
	"net/http"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext"
	"gh-monitor/teaext/teatest"
)

func TestDiagnoseNamesWhatIsMissing(t *testing.T) {
	w, c := newRepoThroughTea(t)
	problems := func(c *forge.Client, repo forge.Repo) string {
		var all []string
		for _, f := range c.Account.Diagnose(t.Context(), repo) {
			if f.Fix != "" {
				all = append(all, f.Check+": "+f.Detail)
			}
		}
		return strings.Join(all, "\n")
	}
	for lacking, scopes := range map[string][]string{
		"write:issue":     {"read:issue", "read:repository", "read:user"},
		"read:repository": {"write:issue", "read:user"},
	} {
		w.SetScopes(writer, scopes...)
		assertEqual(t, "problems", problems(c, w.Repo()), "scopes: the token lacks the scope "+lacking)
	}
	w.SetScopes(writer, "write:issue", "read:repository")
	assertEqual(t, "problems with enough scopes", problems(c, w.Repo()), "")

	starts := func(got, want string) {
		t.Helper()
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q…", got, want)
		}
	}
	starts(problems(w.Client(reader, newEnv()), w.Repo()), "repository: read access")
	absent := forge.Repo{Owner: w.Repo().Owner, Name: "absent"}
	starts(problems(c, absent), "repository: the repository "+absent.Path()+" was not found on ")
	starts(problems(teaext.New(w.Login(writer), newEnv(), teaext.Options{Tea: t.TempDir() + "/tea"}), w.Repo()), "tea: ")
	w.API(owner, http.MethodPatch, "", map[string]bool{"archived": true})
	starts(problems(c, w.Repo()), "repository: "+w.Repo().Path()+" is archived")
}

func TestLeastScopesCarryTheBus(t *testing.T) {
	w, c := newRepoThroughTea(t)
	w.SetScopes(writer, "write:issue", "read:repository", "read:user")
	number := w.OpenPull(owner, "change", "work")
	first := w.InlineComment(reviewer, number, "why?")
	noError(t, c.Bus.Mark(t.Context(), w.Repo(), first))
	noError(t, c.Bus.AddLabel(t.Context(), w.Repo(), number, "agent/a"))
	posted := must(c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: "because", ReplyTo: &first}))(t)
	assertEqual(t, "kind of a reply without write:repository", posted.Kind, forge.Conversation)
	assertEqual(t, "comments", len(snapshot(t, c, w.Repo(), number).Talk.Comments), 2)
}

func TestLoginIsRememberedForEachCredential(t *testing.T) {
	w, _ := newRepoThroughTea(t)
	env := newEnv()
	for _, as := range []forgetest.User{writer, reader, writer} {
		assertEqual(t, "login", must(w.Client(as, env).Account.Login(t.Context()))(t), string(as))
	}
	assertEqual(t, "requests", w.Requests(), 2)
	w.SetScopes(writer, "all")
	must(w.Client(writer, env).Account.Login(t.Context()))(t)
	assertEqual(t, "requests after a new token", w.Requests(), 3)
}

func TestEnvironmentLoginBesideSavedOnes(t *testing.T) {
	w, _ := newRepoThroughTea(t)
	opts := w.Options()
	opts.Environ = append(opts.Environ, "GITEA_INSTANCE_URL="+w.Login(reader).URL, "GITEA_TOKEN="+w.Token(reader))
	logins := must(teaext.Logins(opts))(t)
	assertEqual(t, "first login", logins[0], w.Login(owner))
	assertEqual(t, "its user", must(teaext.New(logins[0], newEnv(), opts).Account.Login(t.Context()))(t), string(owner))
	assertEqual(t, "the environment's user", must(teaext.New(logins[len(logins)-1], newEnv(), opts).Account.Login(t.Context()))(t), string(reader))

	opts.Environ = append(opts.Environ, "GITEA_TOKEN="+strings.Repeat("0", 40))
	_, err := teaext.New(logins[len(logins)-1], newEnv(), opts).Account.Login(t.Context())
	assertError(t, err, forge.LoginNeeded, "set GITEA_TOKEN")
}

func TestPingSucceedsOnlyIfTheAPIAnswers(t *testing.T) {
	w, c := newRepoThroughTea(t)
	w.SetScopes(writer, "write:issue", "read:repository", "read:user")
	w.DeleteRepo()
	pinger := c.Account.(forge.Pinger)
	for range 2 {
		noError(t, pinger.Ping(t.Context()))
	}
	assertEqual(t, "requests", w.Requests(), 2)

	for _, fault := range []teatest.Fault{
		{Status: http.StatusForbidden, Body: `{"message":"no","url":""}`},
		{Status: http.StatusNotFound, Body: `{"message":"no","url":""}`},
		{Body: teatest.HTMLPage},
	} {
		lift := w.Inject(fault)
		if pinger.Ping(t.Context()) == nil {
			t.Errorf("Ping succeeded with the answer %d %s", fault.Status, fault.Body)
		}
		lift()
	}
}
