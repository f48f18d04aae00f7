package serve

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func expectRefusal(t *testing.T, result cmdtest.Result, parts ...string) {
	t.Helper()
	equal(t, "exit code, with "+result.Stderr, result.Code, 1)
	expectContains(t, result.Stderr, parts...)
}

// secretFiles lists the files under a home that hold a webhook's secret.
func secretFiles(home string) (paths []string) {
	_ = filepath.WalkDir(home, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(filepath.Dir(path)) == ".webhooks" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestWebhookCommands(t *testing.T) {
	for name, world := range map[string]func(*testing.T) forgetest.World{
		"github":    func(t *testing.T) forgetest.World { return ghtest.New(t, forge.SystemClock{}) },
		"gitea":     func(t *testing.T) forgetest.World { return gitea.NewRepo(t) },
		"bitbucket": func(t *testing.T) forgetest.World { return bbtest.New(t, forge.SystemClock{}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, shell, address := world(t), cmdtest.NewShell(t), discardAddress(t)
			var printed string
			webhook := func(as forgetest.User, args ...string) cmdtest.Result {
				result := shell.With(w.Environ(as)...).With("GH_DEBUG=1").Try(append(append([]string{"webhook", "-R", w.Repo().String()}, w.Flags(as)...), args...)...)
				printed += result.Stdout + result.Stderr
				return result
			}
			admin := w.Client(forgetest.Owner, forgetest.NewEnv(forge.SystemClock{})).Hooks
			count := func() int {
				hooks, err := admin.Hooks(t.Context(), w.Repo())
				equal(t, "listing", err, nil)
				return len(hooks)
			}
			other, err := admin.AddHook(t.Context(), w.Repo(), address+"/other", "theirs")
			equal(t, "another's hook", err, nil)

			expectRefusal(t, webhook(forgetest.Writer, "add", "--url", address), "admin")
			expectRefusal(t, webhook(forgetest.Owner, "add", "--url", "hooks.example.com"), "https://")
			equal(t, "left behind", len(secretFiles(shell.Home))+count(), 1)

			id := strings.TrimSpace(webhook(forgetest.Owner, "add", "--url", address).Stdout)
			path := secretFiles(shell.Home)[0]
			first, _ := readRecord(path)
			for _, again := range []string{address, address + "/moved"} {
				result := webhook(forgetest.Owner, "add", "--url", again)
				equal(t, "a second add", result.Stdout, id+"\n")
				expectContains(t, result.Stderr, "Nothing was changed")
			}
			second, _ := readRecord(path)
			equal(t, "the record is unchanged", first == second, true)
			if info, _ := os.Stat(path); runtime.GOOS != "windows" {
				equal(t, "mode", info.Mode().Perm(), 0o600)
			}
			equal(t, "list", webhook(forgetest.Owner, "list").Stdout, id+"\t"+address+"\tactive\n")
			equal(t, "list as JSON", webhook(forgetest.Owner, "list", "--json", "state").Stdout, `[{"state":"active"}]`+"\n")

			expectRefusal(t, webhook(forgetest.Owner, "rm", other.ID), "this machine has no webhook")
			equal(t, "hooks", count(), 2)
			equal(t, "rm", webhook(forgetest.Owner, "rm", strings.Trim(id, "{}")).Code, 0)
			equal(t, "left behind", len(secretFiles(shell.Home))+count(), 1)
			equal(t, "list", webhook(forgetest.Owner, "list").Stdout, "")
			equal(t, "the secret was shown", strings.Contains(printed, first.Secret), false)
		})
	}
}

// daemon is the built program's serve.
type daemon struct {
	*exec.Cmd
	t   *testing.T
	log string
}

func startDaemon(t *testing.T, shell cmdtest.Shell, args ...string) daemon {
	return startDaemonAt(t, shell, cmdtest.Binary(t), args...)
}

func startDaemonAt(t *testing.T, shell cmdtest.Shell, program string, args ...string) daemon {
	d := daemon{shell.Program(program, append([]string{"serve"}, args...)...), t, filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(d.log)
	equal(t, "creating the log", err, nil)
	defer log.Close()
	d.Stderr = log
	equal(t, "starting serve", d.Start(), nil)
	t.Cleanup(func() {
		_ = d.Process.Signal(syscall.SIGTERM)
		_ = d.Wait()
		if text, _ := os.ReadFile(d.log); t.Failed() {
			t.Logf("serve said:\n%s", text)
		}
	})
	return d
}

// await returns the first match of a pattern in what serve has said.
func (d daemon) await(pattern string) (match string) {
	d.t.Helper()
	waitUntil(d.t, "serve says "+pattern, func() bool {
		text, _ := os.ReadFile(d.log)
		match = string(regexp.MustCompile(pattern).Find(text))
		return match != ""
	})
	return match
}

func TestACommentOnGiteaWakesTheAgentThroughItsWebhook(t *testing.T) {
	needShell(t)
	t.Parallel()
	w, shell := gitea.NewRepo(t), cmdtest.NewShell(t)
	issue, path := w.OpenIssue(forgetest.Owner, "Work"), filepath.Join(shell.Home, "events")
	// With this interval only a delivery can bring a second read.
	shell = shell.Init(w, "worker", forgetest.Owner, "--trust", "user3=peer", "--interval", "1h")
	shell.Run("config", "set", "wake_command", "cat >> "+path)
	shell.Run("cycle")
	address := startDaemon(t, shell, "--listen", "0").await(`http://127\.0\.0\.1:\d+`)
	shell.Run("webhook", "add", "--url", address)
	comment := w.Comment(forgetest.Reviewer, issue, messageHeader("worker", "request")+"Please look.")
	waitUntil(t, "the wake command has run", func() bool { return len(readRecordedEvents(t, path)) > 0 })
	equal(t, "events", cycletest.Brief(readRecordedEvents(t, path)), "message.request")
	equal(t, "URL", readRecordedEvents(t, path)[0].URL, comment.URL)
	equal(t, "a cycle's output", shell.Run("cycle"), "")
}

func TestWakeTimersNeedServeAndAKilledServeLosesNothing(t *testing.T) {
	needShell(t)
	t.Parallel()
	w := ghtest.New(t, forge.SystemClock{})
	parent := cmdtest.NewShell(t).Init(w, "parent", forgetest.Owner)
	path := filepath.Join(parent.Home, "events")
	timer := []string{"watch", "--in", "1s", "--wake", "--notify", "parent"}
	expectRefusal(t, parent.Try(timer[:4]...), "serve` to be running")

	d := startDaemon(t, parent)
	d.await("Serving parent")
	expectRefusal(t, parent.Try("serve"), "already running")
	child := parent.Init(w, "child", forgetest.Owner, "--parent", "parent")
	child.Run("config", "set", "--agent", "wake_command", "true")
	expectRefusal(t, child.Try(timer...), "no way to wake parent")

	// The first wake kills serve before it can record a delivery.
	parent.Run("config", "set", "--agent", "wake_command", "cat >> "+path+"; test -e "+path+".once || { touch "+path+".once; kill -9 $PPID; }")
	d.await("Serving child")
	child.Run(timer...)
	_ = d.Wait()
	expectRefusal(t, child.Try(timer...), "serve` to be running")
	startDaemon(t, parent)
	waitUntil(t, "the wake is repeated", func() bool { return len(readRecordedEvents(t, path)) == 2 })
	events := readRecordedEvents(t, path)
	equal(t, "events", cycletest.Brief(events), "time.fired time.fired")
	equal(t, "id", events[1].ID, events[0].ID)
	equal(t, "for", events[1].For, "child")
}
