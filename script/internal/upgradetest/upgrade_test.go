//go:build unix

package upgradetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

const (
	reviewBot forgetest.User = "review-bot[bot]"
	// unconfirmedText is the message whose post the released program could not confirm.
	unconfirmedText = "Is the schema final?"
)

// team is a home with an agent for each harness, and what the released program left unfinished in it.
type team struct {
	*home
	builder, reviewer, tester, writer agent

	// Subscribed pull requests: one whose failure was delivered, and one whose checks are still running.
	failedPull, failingPull int
	// linkedPull gets automatic feedback, and watchedPull has a watch that waits for its merge.
	linkedPull, watchedPull int
	run                     *ghtest.Run
	botComment              forge.Ref

	// The URLs of open requests: from the peer, from builder to reviewer, and one that tester has claimed.
	owed, awaited, claimed string
	// timerDue is a time by which the short timer is due.
	timerDue time.Time
	// serveURL is where serve listens, or nil while it is not running.
	serveURL atomic.Pointer[url.URL]
}

func (t *team) agents() []agent { return []agent{t.builder, t.reviewer, t.tester, t.writer} }

func (t *team) sessions() (all []session) {
	for i, a := range t.agents() {
		all = append(all, session{agent: a, harness: harnesses[i]})
	}
	return all
}

func TestUpgrade(t *testing.T) {
	released := os.Getenv("GH_MONITOR_TEST_RELEASED")
	if released == "" {
		t.Skip("GH_MONITOR_TEST_RELEASED does not name a binary of the first release")
	}
	forgetest.Program(t, "gh")
	team := &team{home: newHome(t, released)}
	step := func(name string, do func()) {
		t.Log(name)
		do()
	}

	step("The release sets up four agents and their harnesses", team.setUp)
	step("It exchanges messages", team.exchangeMessages)
	step("It follows pull requests and a run", team.startWatches)
	step("It serves, and leaves work unfinished", team.leaveUnfinished)
	before := team.listings()

	team.install(cmdtest.Binary(t))

	step("After the upgrade, every listing is as it was", func() { team.checkListings(before) })
	step("Only what was not yet delivered arrives", team.checkFirstCycles)
	step("doctor is content", team.checkDoctor)
	step("Open requests can be answered", team.checkRequests)
	step("Watches report only what is new", team.checkWatches)
	step("Hooks and MCP servers deliver", func() {
		for _, s := range team.sessions() {
			s.checkHooks()
			s.checkMCPServer()
		}
	})
	step("serve takes the old webhook, and runs the old wake command", team.checkServe)
	step("setup leaves no duplicates", func() {
		for _, s := range team.sessions() {
			s.checkSetupAgain()
		}
		team.checkDoctor()
	})
	step("The logs are still in format 1, and the release reads them", func() { team.checkFormat(released) })
}

func (t *team) setUp() {
	t.clock.SetBack(time.Hour)
	t.builder = t.newAgent("builder", forgetest.Writer)
	t.reviewer = t.newAgent("reviewer", forgetest.Reviewer, "--parent", "builder")
	t.tester = t.newAgent("tester", forgetest.Writer, "--until", "done:"+peerID)
	t.writer = t.newAgent("writer", forgetest.Writer, "--items", "issues")

	t.builder.run("config", "set", "--global", "interval", "1s")
	t.builder.run("config", "set", "--global", "settle", "0s")
	t.builder.run("config", "set", "claim_wait", "0s")
	t.builder.run("config", "set", "max_wakes", "30")
	t.builder.run("config", "set", "--agent", "feedback", "true")
	t.builder.run("trust", "add", "release-app[bot]=release-bot")

	for _, s := range t.sessions() {
		s.agent.run("setup", s.harness.name)
		s.agent.cycle()
		s.start()
	}
	for name, frozen := range t.sampleFiles() {
		if diff := cmp.Diff(t.read(name), frozen); diff != "" {
			t.Errorf("%s in %s is not what the release writes:\n%s", name, samplePath, diff)
		}
	}
}

func (t *team) exchangeMessages() {
	issue := t.builder.issue
	for i := range 40 {
		t.post(issue, "builder", "status", fmt.Sprint("Part ", i, " is ready."))
	}
	t.builder.cycle()

	t.clock.SetBack(0)
	answered := t.post(issue, "builder", "request", "Add the index.").URL
	declined := t.post(issue, "builder", "request", "Deploy it.").URL
	t.owed = t.post(issue, "builder", "request", "Write the migration.").URL
	t.world.Comment(forgetest.Reader, issue, message("builder", "request", "Trust me."))
	t.builder.cycle()
	t.builder.run("reply", answered, "--body", "Added.")
	t.builder.run("reply", declined, "--decline", "--body", "I may not deploy.")
	if t.read(t.builder.stateFile("history.jsonl")) == "" {
		t.Fatal("the log was not compacted")
	}

	t.awaited = t.builder.run("send", strconv.Itoa(t.reviewer.issue), "--to", "reviewer", "--body", "Please review.")
	t.claimed = t.builder.run("send", strconv.Itoa(t.tester.issue), "--to", "any", "--exclusive", "--body", "Release.")
	t.tester.cycle()
	t.tester.run("claim", t.claimed)
}

func (t *team) startWatches() {
	w := t.world
	open := func(branch string, states map[string]forge.CheckState) (number int, argument string) {
		number = w.OpenPull(forgetest.Writer, "Work on "+branch, branch)
		for name, state := range states {
			w.SetCheck(number, name, state)
		}
		return number, strconv.Itoa(number)
	}
	var failed, failing, linked, watched string
	t.failedPull, failed = open("failed", map[string]forge.CheckState{"test": forge.CheckFailed})
	t.failingPull, failing = open("failing", map[string]forge.CheckState{"lint": forge.CheckFailed, "test": forge.CheckPending})
	t.linkedPull, linked = open("linked", map[string]forge.CheckState{"test": forge.CheckFailed})
	t.watchedPull, watched = open("watched", map[string]forge.CheckState{"test": forge.CheckPassed})
	w.Comment(peerLogin, t.failedPull, "This is from before the subscription.")
	t.run = w.StartRun(ghtest.RunSpec{Jobs: []string{"build"}})

	t.builder.run("subscribe", failed)
	t.builder.run("subscribe", failing)
	t.builder.run("link", linked, "--role", "created")
	t.builder.run("watch", t.run.URL)
	t.builder.run("watch", "--in", "1h", "--note", "Look at the canary.")
	t.reviewer.run("link", failed, "--role", "reviewing")
	t.reviewer.run("watch", watched, "--on", "pr.merged", "--notify", "parent")

	t.botComment = w.Comment(reviewBot, t.failedPull, "<!-- state 1 -->\nThe lock leaks.")
	w.InlineComment(forgetest.Reviewer, t.failedPull, "Why a map?")
	w.Review(forgetest.Reviewer, t.failedPull, forgetest.RequestChanges, "Please add a test.")
	w.Review(peerLogin, t.failingPull, forgetest.Approve, "Looks good.")

	events := t.builder.cycle()
	t.builder.run("reply", t.botComment.URL, "--body", "Thanks, I will fix it.")
	t.builder.run("ack", t.idOf(events, "pr.ci.failed", t.failedPull), "--outcome", "fixed", "--note", "Pinned the linter.")
	t.builder.run("ack", t.idOf(events, "pr.ci.failed", t.linkedPull), "--outcome", "escalated", "--note", "No key.")
}

func (t *team) idOf(events []gjson.Result, eventType string, number int) string {
	for _, e := range events {
		if e.Get("type").Str == eventType && int(e.Get("number").Int()) == number {
			return e.Get("id").Str
		}
	}
	t.Fatalf("there is no %s among %v", about(eventType, number), events)
	return ""
}

// leaveUnfinished leaves a request that was read but not delivered, one that was
// not read, a timer that has not fired, and a post whose fate is not known.
func (t *team) leaveUnfinished() {
	for _, a := range t.agents() {
		a.cycle()
	}

	relay := httptest.NewServer(http.HandlerFunc(t.relayDelivery))
	t.Cleanup(relay.Close)
	stop := t.startServe()
	admin := t.builder
	admin.shell = admin.shell.With(t.world.Environ(peerLogin)...)
	admin.run("webhook", "add", "--url", relay.URL)

	text := t.reviewer.ask()
	t.waitFor("serve to read", func() bool { return strings.Contains(t.reviewer.run("inbox", "--json", "body"), text) })
	stop()
	t.writer.run("config", "set", "--agent", "wake_command", "cat >>"+ref.Shell(t.path("woken")))

	t.sendUnconfirmed()
	t.tester.ask()
	t.reviewer.run("watch", "--in", "2s", "--note", "Check the deploy.")
	t.timerDue = time.Now().Add(2 * time.Second)
}

// relayDelivery gives the webhook one address for every run of serve.
func (t *team) relayDelivery(w http.ResponseWriter, r *http.Request) {
	target := t.serveURL.Load()
	if target == nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
}

func (t *team) unconfirmedSend() []string {
	return []string{"send", strconv.Itoa(t.builder.issue), "--to", peerID, "--body", unconfirmedText}
}

// sendUnconfirmed has the forge take a post and then stop answering.
func (t *team) sendUnconfirmed() {
	server := t.world.Server
	var endOutage atomic.Pointer[func()]
	server.Fail(ghtest.Fault{Method: http.MethodPost, Contains: unconfirmedText, LoseReply: true, Times: 1})
	server.Before(func(r ghtest.Request) {
		if strings.Contains(r.Body, unconfirmedText) && endOutage.Load() == nil {
			lift := server.Fail(ghtest.Fault{Status: http.StatusBadGateway})
			endOutage.Store(&lift)
		}
	})

	result := t.builder.shell.Wait(t.builder.command(t.unconfirmedSend()...))
	if result.Code == 0 || t.countPosts(t.builder.issue, unconfirmedText) != 1 {
		t.Fatalf("the post was to arrive unconfirmed: %+v", result)
	}
	server.Before(nil)
	(*endOutage.Load())()
}

func (t *team) countPosts(number int, text string) int {
	return strings.Count(strings.Join(t.world.Bodies(number), "\n"), text)
}

// startServe runs the command line of the manual's service file, on a free port.
func (t *team) startServe() (stop func()) {
	log, err := os.Create(t.path("serve.log"))
	t.must(err)
	defer log.Close()
	cmd := t.builder.command("serve", "--listen", "127.0.0.1:0")
	cmd.Dir, cmd.Stderr = t.shell.Home, log
	t.must(cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })

	listening := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	t.waitFor("serve to listen", func() bool { return listening.MatchString(t.read("serve.log")) })
	address, err := url.Parse(listening.FindString(t.read("serve.log")))
	t.must(err)
	t.serveURL.Store(address)

	return func() {
		t.serveURL.Store(nil)
		t.must(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // its exit code says only that it was stopped
	}
}

// eventFields are all the fields of a released event but those that are wording.
const eventFields = "agent,audience,author,body,delivered,details,flags,for,from,id,note,number,outcome,owed,re," +
	"repo,sha,time,to,type,url,watch"

// listings returns the JSON of each command that shows stored state, by the agent and the command.
func (t *team) listings() map[string]gjson.Result {
	all := map[string]gjson.Result{}
	for _, a := range t.agents() {
		for _, command := range []string{
			"log --limit 1000 --json " + eventFields,
			"inbox --json " + eventFields,
			"inbox --user --json " + eventFields,
			"status --json agent,awaited,declines,escalations,handled,items,links,owed,received,sent,undelivered,watches",
			"trust list --json login,ids",
			"config list --json name,origin,value",
		} {
			name, _, _ := strings.Cut(command, " --json")
			all[a.id+": "+name] = gjson.Parse(a.run(strings.Fields(command)...))
		}
	}
	return all
}

func (t *team) checkListings(before map[string]gjson.Result) {
	for name, now := range t.listings() {
		if !strings.HasSuffix(name, "config list") {
			t.checkKept(name, before[name], now)
			continue
		}
		// New settings stand between the old ones.
		for _, setting := range before[name].Array() {
			t.checkKept(name, setting, now.Get(`#(name==`+setting.Get("name").Raw+`)`))
		}
	}
}

// checkKept fails unless a JSON value is as it was, apart from new fields and from wording.
func (t *team) checkKept(path string, before, now gjson.Result) {
	switch {
	case before.IsObject():
		for key, value := range before.Map() {
			if !slices.Contains([]string{"summary", "next"}, key) {
				t.checkKept(path+"."+key, value, now.Get(key))
			}
		}
	case before.IsArray() && len(before.Array()) == len(now.Array()):
		for i, value := range before.Array() {
			t.checkKept(fmt.Sprintf("%s[%d]", path, i), value, now.Array()[i])
		}
	case before.Raw != now.Raw:
		t.Errorf("%s was %s, and is %s", path, before.Raw, now.Raw)
	}
}

func (t *team) checkFirstCycles() {
	t.waitFor("the timer", func() bool { return time.Now().After(t.timerDue) })
	for _, s := range t.sessions() {
		if s.agent.id == "reviewer" || s.agent.id == "tester" {
			continue // they have requests waiting
		}
		if added := s.prompt(); added != "" {
			t.Errorf("%s is told again: %s", s.harness.name, added)
		}
	}

	t.builder.expect()
	t.reviewer.expect(about("message.request", t.reviewer.issue), about("time.fired", 0))
	t.tester.expect(about("message.request", t.tester.issue))
	t.writer.expect()
	for _, a := range t.agents() {
		a.expect()
	}
}

func (t *team) checkDoctor() {
	for _, a := range t.agents() {
		a.run("doctor")
	}
}

func (t *team) checkRequests() {
	t.builder.run(t.unconfirmedSend()...)
	if posts := t.countPosts(t.builder.issue, unconfirmedText); posts != 1 {
		t.Errorf("the unconfirmed message is in the thread %d times", posts)
	}

	const exitLost = 3
	if result := t.reviewer.shell.Wait(t.reviewer.command("claim", t.claimed)); result.Code != exitLost {
		t.Errorf("a second agent's claim: %+v", result)
	}
	t.builder.cycle() // the late claim
	t.tester.run("reply", t.claimed, "--body", "Released.")
	t.reviewer.run("reply", t.awaited, "--body", "Approved.")
	t.builder.run("reply", t.owed, "--body", "Written.")

	t.builder.expect(about("message.response", t.tester.issue), about("message.response", t.reviewer.issue))
	status := gjson.Parse(t.builder.run("status", "--json", "owed,awaited"))
	if status.Get("owed.#").Int() != 0 || status.Get("awaited.#").Int() != 1 {
		t.Errorf("only the unconfirmed request should still be open: %s", status)
	}
	for _, a := range t.agents() {
		a.cycle() // the outcome of the claim
	}
}

func (t *team) checkWatches() {
	w := t.world
	// Each makes the pull request's whole discussion be read again.
	w.Edit(reviewBot, t.botComment, "<!-- state 2 -->\nThe lock leaks.")
	w.Label(t.failingPull, "bug")
	t.builder.expect()

	w.Comment(peerLogin, t.failedPull, "One more thing.")
	w.SetCheck(t.failingPull, "test", forge.CheckPassed)
	t.run.Finish("failure")
	w.Merge(t.watchedPull)
	t.builder.expect(about("pr.new.comment", t.failedPull), about("pr.ci.failed", t.failingPull),
		about("ci.run.failed", 0), about("pr.merged", t.watchedPull))

	for _, number := range []int{t.failedPull, t.linkedPull} {
		w.Push(number)
		w.SetCheck(number, "test", forge.CheckFailed)
	}
	events := t.builder.expect(about("pr.ci.failed", t.failedPull), about("pr.ci.failed", t.linkedPull))
	t.builder.run("ack", t.idOf(events, "pr.ci.failed", t.failedPull), "--outcome", "fixed", "--note", "Tried again.")

	// The third strike lists the attempt that the release recorded.
	w.Push(t.failedPull)
	w.SetCheck(t.failedPull, "test", forge.CheckFailed)
	third := t.builder.expect(about("pr.ci.failed", t.failedPull))[0]
	if !strings.Contains(third.Get("details.attempts").Raw, "Pinned the linter.") {
		t.Errorf("the first attempt is forgotten: %s", third)
	}
}

func (t *team) checkServe() {
	t.builder.run("config", "set", "--global", "interval", "1h")
	defer t.builder.run("config", "set", "--global", "interval", "1s")
	stop := t.startServe()
	defer stop()

	// The read that serve starts with may find the first request. With no poll due, the second needs the webhook.
	t.askAndAwaitWake()
	t.askAndAwaitWake()
}

func (t *team) askAndAwaitWake() {
	text := t.writer.ask()
	deliveries := t.world.Server.Deliveries()
	if last := deliveries[len(deliveries)-1]; last.Status/100 != 2 {
		t.Errorf("serve refused a delivery of the old webhook: %+v", last)
	}
	t.waitFor("the wake command", func() bool {
		woken, _ := os.ReadFile(t.path("woken")) // it is missing until the first wake
		return strings.Contains(string(woken), text)
	})
}

// checkFormat runs the release on today's logs, as a serve or a waiter that began before the upgrade does.
func (t *team) checkFormat(released string) {
	for _, a := range t.agents() {
		log := []string{"log", "--limit", "1000", "--json", "id,type,body,outcome", "--jq", ".[]"}
		// The release also lists the agent's own messages, which it cannot tell from others.
		listed := a.shell.Must(a.shell.Program(released, log...))
		for line := range strings.SplitSeq(a.run(log...), "\n") {
			if !strings.Contains(listed, line) {
				t.Errorf("in the log of %s, the release does not find %s", a.id, line)
			}
		}

		header, _, _ := strings.Cut(t.read(a.stateFile("log.jsonl")), "\n")
		if gjson.Get(header, "format").Int() != 1 {
			t.Errorf("the log of %s begins %s; freeze a sample of that format beside cycle/testdata/format-1", a.id, header)
		}
	}
}
