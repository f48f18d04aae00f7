package hook_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

func TestMain(m *testing.M) {
	if os.Getenv(launcherVariable) != "" {
		serveLauncher()
		return
	}
	cmdtest.DetectRaces()
	defer cmdtest.RemoveBinary()
	m.Run()
}

// fixture plays a harness, in a checkout that has the agent builder.
type fixture struct {
	cmdtest.Shell
	t       *testing.T
	world   *ghtest.World
	agent   *cycle.Engine // enough of one to see its session and to make reads due
	pull    int
	harness string
	session string
}

// newBareFixture has not run init.
func newBareFixture(t *testing.T, name string) fixture {
	t.Parallel()
	r := fixture{t: t, world: ghtest.New(t, forge.SystemClock{}), harness: name, session: "s1"}
	r.Shell = cmdtest.NewShell(t).With(r.world.Environ(forgetest.Writer)...)
	r.pull = r.world.OpenPull(forgetest.Writer, "Feature", "feature")
	r.agent = &cycle.Engine{
		Machine: &cycle.Machine{StateDir: filepath.Join(r.Home, "state", "gh-monitor"), CacheDir: filepath.Join(r.Home, "cache", "gh-monitor"), Clock: forge.SystemClock{}},
		Agent:   settings.Agent{Repository: settings.NewRepository(r.world.Repo()), ID: "builder"},
	}
	return r
}

func newFixture(t *testing.T, name string) fixture {
	r := newBareFixture(t, name)
	r.init()
	return r
}

func (r fixture) init() {
	r.Run("init", "--as", "builder", "-R", r.world.Repo().String(), "--trust", string(forgetest.Reviewer)+"=reviewer")
}

func (r fixture) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// comment posts, and stands in for the passing of the polling interval.
func (r fixture) comment(body string) {
	r.world.Comment(forgetest.Reviewer, r.pull, body)
	r.must(r.agent.Poke(r.world.Repo()))
}

func (r fixture) sendRequest(text string) {
	r.comment("<!-- agent-msg\nfrom: reviewer\nto: builder\ntype: request\n-->\n" + text)
}

// input is a hook's JSON; each of more is a member.
func (r fixture) input(event string, more ...string) string {
	return "{" + strings.Join(append(more, fmt.Sprintf(`"hook_event_name":%q,"session_id":%q,"cwd":%q`, event, r.session, r.Dir)), ",") + "}\n"
}

// command runs from elsewhere, so only the input can say where the session is.
func (r fixture) command(input string, flags ...string) *exec.Cmd {
	cmd := r.Command(append([]string{"hook", r.harness}, flags...)...)
	cmd.Dir, cmd.Stdin = r.Home, strings.NewReader(input)
	return cmd
}

// runHook runs a hook and returns the text for the model, from the one form that the event allows.
func (r fixture) runHook(event string, more ...string) string {
	r.t.Helper()
	got := r.Wait(r.command(r.input(event, more...)))
	if got.Code != 0 || got.Stderr != "" {
		r.t.Fatalf("%s: %+v", event, got)
	}
	reply := gjson.Parse(got.Stdout)
	text, right := reply.Get("hookSpecificOutput.additionalContext").Str, reply.Get("hookSpecificOutput.hookEventName").Str == event && len(reply.Map()) == 1
	if event == "Stop" || event == "AfterAgent" {
		text, right = reply.Get("reason").Str, reply.Get("decision").Str == "block" && len(reply.Map()) == 2
	}
	if got.Stdout != "" && (!right || text == "" || !gjson.Valid(got.Stdout)) {
		r.t.Fatalf("%s: the reply is %s", event, got.Stdout)
	}
	return text
}

func (r fixture) expectDelivery(event string, texts ...string) {
	r.t.Helper()
	got := r.runHook(event)
	for _, text := range texts {
		if strings.Count(got, text) != 1 {
			r.t.Fatalf("%s does not tell %q once:\n%s", event, text, got)
		}
	}
}

func (r fixture) expectSilence(event string, more ...string) {
	r.t.Helper()
	if got := r.runHook(event, more...); got != "" {
		r.t.Fatalf("%s tells:\n%s", event, got)
	}
}

func (r fixture) expectState(want harness.State) {
	r.t.Helper()
	if got := harness.StateOf(r.agent); got != want {
		r.t.Fatalf("the session is %s, want %s", got, want)
	}
}

func (r fixture) waitUntil(what string, holds func() bool) {
	r.t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			r.t.Fatalf("waited in vain until %s", what)
		}
	}
}

func (r fixture) read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(append([]string{r.Home}, path...)...))
	return string(data)
}
