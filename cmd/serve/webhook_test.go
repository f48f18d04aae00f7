package serve

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

func webhooksOf(m *cycletest.Machine) Webhooks {
	w := m.Worlds[0]
	return Webhooks{m.Machine, settings.NewRepository(w.Repo()), w.Client(forgetest.Owner, forgetest.NewEnv(m.Clock)).Hooks}
}

// discardAddress is an address for a hook whose deliveries do not matter.
func discardAddress(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.URL
}

func addWebhook(t *testing.T, hooks Webhooks, address string) Webhook {
	t.Helper()
	hook, added, err := hooks.Add(t.Context(), address)
	if err != nil || !added {
		t.Fatalf("added %v: %v", added, err)
	}
	return hook
}

func newWebhookFixture(t *testing.T) *fixture {
	t.Parallel()
	r := newFixture(t)
	r.agent("worker")
	r.setState("worker", harness.Idle)
	listener, err := Listen("0")
	r.must(err)
	r.opts.Listener = listener
	r.start()
	addWebhook(t, webhooksOf(r.machine), "http://"+listener.Addr().String()+"/any/path")
	r.runFor(45 * time.Second)
	return r
}

func TestADeliveryWakesBeforeTheNextPoll(t *testing.T) {
	r := newWebhookFixture(t)
	r.postStatus("worker", "Hello.")
	r.runFor(0)
	equal(t, "wakes", r.wakes(), "worker")
}

func TestADeliveryThatOutrunsTheReadsIsFollowedUp(t *testing.T) {
	r := newWebhookFixture(t)
	r.Server.Set(func(s *ghtest.Switches) { s.ReadLag = 20 * time.Second })
	r.postStatus("worker", "Hello.")
	r.runFor(time.Second)
	equal(t, "wakes on the delivery's word", r.wakes(), "")
	r.runFor(29 * time.Second)
	equal(t, "wakes", r.wakes(), "worker")
}

func TestADeliveryUnderAnotherSpellingOfTheHostReachesOtherRepositoriesWatches(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	spelled := r.Repo()
	spelled.Host = "work." + spelled.Host

	// No agent lives in the repository, and every watch on it has the usual spelling.
	(&server{machine: r.machine.Machine}).invalidateAllNames(spelled)
	equal(t, "the delivery", r.machine.Poked(r.Repo()), r.clock.Now())
}

func TestAFloodOfDeliveriesIsCoalesced(t *testing.T) {
	r := newWebhookFixture(t)
	r.Server.ResetLog()
	for range 300 {
		r.SetCheck(r.pr, "test", forge.CheckPassed)
		r.runFor(200 * time.Millisecond)
	}
	rounds := 0
	for _, req := range r.Server.Log() {
		if strings.HasSuffix(req.Path, "/issues/comments") {
			rounds++
		}
	}
	equal(t, "rounds in a minute", rounds, defaultRateLimit.burst+int(time.Minute/defaultRateLimit.interval))
	r.postStatus("worker", "The last word.")
	r.runFor(defaultRateLimit.interval)
	equal(t, "wakes", r.wakes(), "worker")
}

func TestTheReceiverChecksEveryDelivery(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	addWebhook(t, webhooksOf(r.machine), discardAddress(t))
	secret, body := allRecords(r.machine.Machine)[0].Secret, []byte("not even JSON")
	sign := func(secret string, body []byte) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		return fmt.Sprintf("%x", mac.Sum(nil))
	}
	largest := make([]byte, maxDelivery)
	const github = "X-Hub-Signature-256"
	for name, c := range map[string]struct {
		method, header, signature string
		body                      io.Reader
		want                      int
	}{
		"GitHub":            {"POST", github, "sha256=" + sign(secret, body), bytes.NewReader(body), 202},
		"Gitea":             {"POST", "X-Gitea-Signature", sign(secret, body), bytes.NewReader(body), 202},
		"Forgejo":           {"POST", "X-Forgejo-Signature", sign(secret, body), bytes.NewReader(body), 202},
		"the largest body":  {"POST", github, "sha256=" + sign(secret, largest), bytes.NewReader(largest), 202},
		"GET":               {"GET", github, "sha256=" + sign(secret, body), bytes.NewReader(body), 405},
		"unsigned":          {"POST", github, "", bytes.NewReader(body), 401},
		"another secret":    {"POST", github, "sha256=" + sign("other", body), bytes.NewReader(body), 401},
		"an empty secret":   {"POST", github, "sha256=" + sign("", body), bytes.NewReader(body), 401},
		"another body":      {"POST", github, "sha256=" + sign(secret, nil), bytes.NewReader(body), 401},
		"half a signature":  {"POST", github, "sha256=" + sign(secret, body)[:32], bytes.NewReader(body), 401},
		"too large":         {"POST", github, "", bytes.NewReader(append(largest, 0)), 413},
		"too large, untold": {"POST", github, "sha256=" + sign(secret, body), io.MultiReader(bytes.NewReader(largest), bytes.NewReader(body)), 413},
		"cut short":         {"POST", github, "sha256=" + sign(secret, nil), iotest.ErrReader(os.ErrDeadlineExceeded), 408},
	} {
		request, reply := httptest.NewRequest(c.method, "/", c.body), httptest.NewRecorder()
		request.Header.Set(c.header, c.signature)
		var delivered forge.Repo
		receiver{machine: r.machine.Machine, onDelivery: func(repo forge.Repo) { delivered = repo }}.ServeHTTP(reply, request)
		equal(t, name, reply.Code, c.want)
		equal(t, name+" makes a poll due", delivered == r.Repo(), c.want == http.StatusAccepted)
	}
}

func TestTheReceiverTakesBitbucketsSignature(t *testing.T) {
	clock := forgetest.NewClock(time.Now())
	w := bbtest.New(t, clock)
	m := cycletest.New(t, clock, w)
	addWebhook(t, webhooksOf(m), discardAddress(t))
	var delivered forge.Repo
	receiver{machine: m.Machine, onDelivery: func(repo forge.Repo) { delivered = repo }}.ServeHTTP(httptest.NewRecorder(), w.Delivery(w.Hooks()[0], "repo:push", 0))
	equal(t, "the delivery", delivered, w.Repo())
}

func TestListenDefaultsToLoopback(t *testing.T) {
	for _, address := range []string{"0", ":0", "127.0.0.1:0"} {
		listener, err := Listen(address)
		equal(t, address, err, nil)
		expectContains(t, listener.Addr().String(), "127.0.0.1:")
		_, err = Listen(listener.Addr().String())
		expectContains(t, fmt.Sprint(err), "choose another address")
		listener.Close()
	}
	for _, address := range []string{"localhost", "99999", "http://localhost:1", "localhost:"} {
		_, err := Listen(address)
		expectContains(t, fmt.Sprint(err), "use a port such as 8787")
	}
}

func TestAddSurvivesTheForgesFailures(t *testing.T) {
	for name, c := range map[string]struct {
		faults []ghtest.Fault
		// What is left after the first try.
		works   bool
		secrets int
	}{
		"lost reply":            {[]ghtest.Fault{{Method: "POST", LoseReply: true}}, true, 1},
		"lost reply and outage": {[]ghtest.Fault{{Method: "POST", LoseReply: true}, {Method: "GET", Path: "/hooks", Skip: 1, Status: 502}}, false, 1},
		"502":                   {[]ghtest.Fault{{Method: "POST", Status: 502}}, false, 0},
		"refusal":               {[]ghtest.Fault{{Method: "POST", Status: 422}}, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r, address := newFixture(t), discardAddress(t)
			hooks := webhooksOf(r.machine)
			var lifts []func()
			for _, fault := range c.faults {
				lifts = append(lifts, r.Server.Fail(fault))
			}
			_, _, err := hooks.Add(t.Context(), address)
			equal(t, fmt.Sprint("success, with ", err), err == nil, c.works)
			equal(t, "secrets kept", len(allRecords(r.machine.Machine)), c.secrets)
			for _, lift := range lifts {
				lift()
			}
			hook, _, err := hooks.Add(t.Context(), address)
			r.must(err)
			onForge, err := hooks.Forge.Hooks(t.Context(), r.Repo())
			r.must(err)
			equal(t, "hooks on the forge", len(onForge), 1)
			equal(t, "id kept", allRecords(r.machine.Machine)[0].ID, hook.ID)
		})
	}
}

func TestAHookDeletedOnTheForgeIsMissingAndCanBeAddedAgain(t *testing.T) {
	r, address := newFixture(t), discardAddress(t)
	hooks := webhooksOf(r.machine)
	first := addWebhook(t, hooks, address)
	r.must(hooks.Forge.RemoveHook(t.Context(), r.Repo(), first.ID))
	list, err := hooks.List(t.Context())
	r.must(err)
	equal(t, "listed", list[0], Webhook{first.ID, address, "missing"})
	equal(t, "the same id", addWebhook(t, hooks, address).ID == first.ID, false)

	r.must(hooks.deleteRecord())
	_, _, err = hooks.Add(t.Context(), address)
	expectContains(t, fmt.Sprint(err), "whose secret this machine does not hold")
}
