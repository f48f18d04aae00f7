package teaext_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

// limitedStub is Forgejo as a token that is limited to one repository sees it. tea has saved savedUser beside it.
func limitedStub(t *testing.T, savedUser string) *stub {
	t.Helper()
	s := newStub(t)
	s.saveLogin(s.login.URL, "token: "+stubToken+", user: '"+savedUser+"'")
	s.replay(recorded(t, "repo-specific-token")[0])
	return s
}

// accounts returns a user as Forgejo shows one to itself, and one as it shows them to others.
func accounts(t *testing.T, ownLogin, otherLogin string) (own, other string) {
	t.Helper()
	own = string(recorded(t, "own-user")[0].Reply.Body)
	other = gjson.GetBytes(recorded(t, "repo-specific-token")[1].Reply.Body, "owner").Raw
	return strings.Replace(own, "user1", ownLogin, 1), strings.Replace(other, "user1", otherLogin, 1)
}

func loginIn(t *testing.T, c *forge.Client, repo forge.Repo) (string, error) {
	t.Helper()
	forge.HintRepo(c, repo)
	return c.Account.Login(t.Context())
}

func TestALimitedTokenIsNotTakenForTheUserThatTeaSaved(t *testing.T) {
	s := limitedStub(t, "former")
	own, other := accounts(t, "bot", "former")
	s.list("/assignees", other, own)
	assertEqual(t, "login", must(loginIn(t, s.client(), stubRepo))(t), "bot")

	s.saveLogin(s.login.URL, "token: renewed")
	assertEqual(t, "login of the next token, with no hint", must(s.client().Account.Login(t.Context()))(t), "bot")
}

func TestAnEmptyRepositoryNeedsTeasRecordToAgree(t *testing.T) {
	for saved, want := range map[string]string{"SOLO": "solo", "former": "", "": ""} {
		t.Run(saved, func(t *testing.T) {
			s := limitedStub(t, saved)
			own, _ := accounts(t, "solo", "")
			s.list("/assignees", own)
			s.list("/issues")
			got, err := loginIn(t, s.client(), stubRepo)
			assertEqual(t, "login", got, want)
			if want == "" {
				assertError(t, err, forge.Forbidden, "open an issue")
			}
		})
	}
}

func TestDoctorAsksALimitedTokenForNoScopeThatForgejoRefuses(t *testing.T) {
	s := limitedStub(t, "")
	own, other := accounts(t, "bot", "o")
	s.list("/assignees", own, other)
	s.answer("POST", "/issues/comments/0/reactions", http.StatusForbidden, `{"message":"no","url":""}`)
	allowed := gjson.GetBytes(recorded(t, "repo-specific-token-cannot-have-read-user")[0].Reply.Body, "message").Str

	findings := s.client().Account.Diagnose(t.Context(), stubRepo)
	i := slices.IndexFunc(findings, func(f forge.Finding) bool { return f.Check == "scopes" })
	if i < 0 || !strings.Contains(findings[i].Fix, "write:issue") {
		t.Fatalf("no scope is asked for in %+v", findings)
	}
	for word := range strings.FieldsSeq(findings[i].Fix) {
		isScope := strings.HasPrefix(word, "read:") || strings.HasPrefix(word, "write:")
		if isScope && !strings.Contains(allowed, word) {
			t.Errorf("%q asks for %s", findings[i].Fix, word)
		}
	}
}

func TestPingWithALimitedToken(t *testing.T) {
	s := limitedStub(t, "")
	s.HandleFunc("/api/v1/version", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"version":"16.0.0"}`)
	})
	noError(t, s.client().Account.(forge.Pinger).Ping(t.Context()))
}

func TestARejectedTokenIsNotRepeatedNorItsUserAssumed(t *testing.T) {
	s := newStub(t)
	dead := strings.Repeat("0", 40)
	s.saveLogin(s.login.URL, "user: me, insecure: true, default: true, token: '"+dead+"'")
	s.replay(recorded(t, "rejected-token")...)

	_, err := loginIn(t, s.client(), stubRepo)
	assertError(t, err, forge.LoginNeeded, "`tea logins delete work && tea logins add --name work --url "+s.login.URL+
		" --token TOKEN --insecure && tea logins default work`")
	if strings.Contains(fmt.Sprint(err), dead[:8]) {
		t.Errorf("%v holds the token", err)
	}
}

func TestGiteaShowsWhoseATokenWithoutReadUserIs(t *testing.T) {
	w, _ := newRepoThroughTea(t)
	for _, as := range []forgetest.User{owner, writer, reader} {
		w.SetScopes(as, "write:issue", "read:repository")
	}
	env := newEnv()
	login := func(as forgetest.User) string { return must(loginIn(t, w.Client(as, env), w.Repo()))(t) }

	assertEqual(t, "a writer", login(writer), string(writer))
	assertEqual(t, "a writer, again", login(writer), string(writer))
	assertEqual(t, "requests for both", w.Log(), []string{"GET /api/v1/user", "GET /api/v1/repos/" + w.Repo().Path() + "/assignees"})
	assertEqual(t, "a site admin in an empty repository", login(owner), string(owner))
	_, err := loginIn(t, w.Client(reader, env), w.Repo())
	assertError(t, err, forge.Forbidden, "open an issue")

	reactions := fmt.Sprintf("issues/%d/reactions", w.OpenIssue(writer, "First"))
	w.API(owner, http.MethodPost, reactions, map[string]string{"content": "rocket"})
	lift := w.Inject(teatest.Fault{Path: "reactions", Status: http.StatusBadGateway})
	_, err = loginIn(t, w.Client(owner, env), w.Repo())
	assertError(t, err, forge.Unavailable, "502") // tea's record no longer counts
	lift()

	assertEqual(t, "a site admin", login(owner), string(owner))
	assertEqual(t, "a reader", login(reader), string(reader))
	assertEqual(t, "reactions that are left", w.API(owner, http.MethodGet, reactions, nil).Get("#.user.login").Raw, `["user1"]`)
}

func TestALockedItemDoesNotHideWhoseATokenIs(t *testing.T) {
	w, _ := newRepoThroughTea(t)
	w.SetScopes(reader, "write:issue", "read:repository")
	older, newer := w.OpenIssue(writer, "Older"), w.OpenIssue(writer, "Newer")
	w.Lock(newer)
	assertEqual(t, "login", must(loginIn(t, w.Client(reader, newEnv()), w.Repo()))(t), string(reader))

	w.Lock(older)
	_, err := loginIn(t, w.Client(reader, newEnv()), w.Repo())
	assertError(t, err, forge.Forbidden, "lacks the scope read:user")
}

func TestThreadAndBoardAddNoReactionToFindTheUser(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.world.Comment(writer, u.world.OpenIssue(writer, "Work"), "<!-- agent-msg\nfrom: a\nto: b\ntype: request\n-->\nLook.")
		u.world.SetScopes(reader, "write:issue", "read:repository")
		u.saveLogins(u.login("work", "token: "+u.world.Token(reader)))
		u.Run("thread", "1")
		u.Run("board")
		writes := slices.DeleteFunc(u.world.Log(), func(request string) bool { return strings.HasPrefix(request, "GET ") })
		assertEqual(u.t, "writes", writes, nil)
	})
}
