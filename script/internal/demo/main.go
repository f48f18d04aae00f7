// Command demo is what script/demo plays. It runs the built program against a
// forge on loopback, in a home that is removed afterwards.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/term"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

func main() {
	gitea := flag.Bool("gitea", false, "use a real Gitea")
	flag.Parse()
	// An interrupt ends the demo at its next step, which leaves time to clean up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := cmdtest.Outside(func(t forgetest.TB) {
		t.Cleanup(cmdtest.RemoveBinary)
		d := begin(ctx, t, *gitea)
		d.conversation()
		d.person()
		d.pullRequest()
	})
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	ctx   context.Context
	t     forgetest.TB
	world forgetest.BusWorld
	shell cmdtest.Shell
	pull  int
}

func begin(ctx context.Context, t forgetest.TB, gitea bool) *demo {
	d := &demo{ctx: ctx, t: t, shell: cmdtest.NewShell(t)}
	fmt.Println("Building gh-monitor. Installed as an extension, it is `gh monitor`.")
	path := filepath.Dir(cmdtest.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	if gitea {
		fmt.Println("Starting a real Gitea.")
		w := teatest.Start(t).NewRepo(t)
		w.WriteTeaConfig(filepath.Join(d.shell.Home, "config"), forgetest.Writer)
		d.world = w
	} else {
		fmt.Println("Starting the stand-in for GitHub.")
		d.world = ghtest.New(t, forge.SystemClock{})
		d.shell = d.shell.With(d.world.Environ(forgetest.Writer)...)
	}
	if d.shell = d.shell.With("PATH="+path, "GH_FORCE_TTY=100"); !term.FromEnv().IsColorEnabled() {
		d.shell = d.shell.With("NO_COLOR=1")
	}
	d.shell.Must(d.shell.Program("git", "init", "-q"))
	d.shell.Must(d.shell.Program("git", "remote", "add", "origin", "http://"+d.world.Repo().String()+".git"))
	d.pull = d.world.OpenPull(forgetest.Writer, "Rework the session handling", "sessions")
	return d
}

func (d *demo) say(text string) { fmt.Printf("\n# %s\n", text) }

// run shows a command and its output, which must match want. It returns the
// pattern's last group.
func (d *demo) run(want string, args ...string) string {
	fmt.Println("$ gh-monitor", ref.Shell(args...))
	r := d.shell.Try(args...)
	fmt.Print(r.Stdout, r.Stderr)
	m := regexp.MustCompile(want).FindStringSubmatch(colour.ReplaceAllString(r.Stdout, ""))
	switch {
	case d.ctx.Err() != nil:
		d.t.Fatalf("interrupted")
	case r.Code != 0 || m == nil:
		d.t.Fatalf("that should have exited 0 and printed %s; it exited %d", want, r.Code)
	}
	return m[len(m)-1]
}

var colour = regexp.MustCompile(`\x1b\[[\d;]*m`)

const nothing = `^$`

func (d *demo) conversation() {
	d.say("Two agents share a checkout.")
	d.run(`builder`, "init", "--as", "builder")
	d.run(`builder,reviewer`, "init", "--as", "reviewer")
	d.say("The builder asks for a review.")
	url := d.run(`http\S+`, "send", fmt.Sprint(d.pull), "--as", "builder", "--to", "reviewer", "--body", "Please review the session handling.")
	d.say("The reviewer gets the request once.")
	id := d.run(`^(\w+) message.request`, "cycle", "--as", "reviewer")
	d.run(nothing, "cycle", "--as", "reviewer")
	comment := forge.Ref{Number: d.pull, Kind: forge.Conversation}
	_, _ = fmt.Sscan(url[strings.LastIndex(url, "-")+1:], &comment.ID)
	if !slices.Contains(d.world.Eyes(comment), forgetest.Writer) {
		d.t.Fatalf("%s has no 👀", url)
	}
	d.say("The comment now has a 👀, and the request is owed until it is answered.")
	d.run(id+` .* owed`, "inbox", "--as", "reviewer")
	d.run(`http`, "reply", id, "--as", "reviewer", "--body", "Approved.")
	d.run(`(?s)message.response.*Approved`, "cycle", "--as", "builder")
}

func (d *demo) person() {
	login, item := string(forgetest.Owner), fmt.Sprint(d.pull)
	d.say("A person supervises the agents, and is opted in.")
	d.run(nothing, "trust", "add", login, "--person")
	d.say("They write to the builder from the web page.")
	d.comment("builder: please expire idle sessions too.")
	id := d.run(`^(\w+) message.request.*person`, "cycle", "--as", "builder")
	d.say("The builder asks back, which mentions them, and gives the reviewer more work.")
	d.run(`http`, "reply", id, "--as", "builder", "--question", "--body", "After how many minutes?")
	d.run(`http`, "send", item, "--as", "builder", "--to", "reviewer", "--body", "Please check the cookie flags.")
	d.say("The board shows who waits on whom.")
	d.run(`(?s)builder → @`+login+`.*builder → reviewer`, "board")
	d.say("The person's next comment is the answer.")
	d.comment("Thirty.")
	d.run(`(?s)message.response.*Thirty`, "cycle", "--as", "builder")
	d.run(`http`, "reply", id, "--as", "builder", "--body", "Idle sessions now expire after 30 minutes.")
	d.say("Anyone can catch up on the conversation.")
	d.run(`(?s)review the session.*expire idle sessions.*Thirty.*30 minutes`, "thread", item)
}

// comment posts as the person, and shows what they wrote.
func (d *demo) comment(text string) {
	fmt.Printf("%s comments: %s\n", forgetest.Owner, text)
	d.world.Comment(forgetest.Owner, d.pull, text)
}

func (d *demo) pullRequest() {
	d.say("The builder follows its pull request. Finished checks need not settle here.")
	d.run(nothing, "config", "set", "settle", "0")
	d.world.SetCheck(d.pull, "lint", forge.CheckPending)
	d.run(`^w\w+`, "subscribe", fmt.Sprint(d.pull), "--as", "builder")
	d.say("A check fails, which is reported to the builder once.")
	d.world.SetCheck(d.pull, "lint", forge.CheckFailed)
	id := d.run(`^(\w+) pr.ci.failed`, "cycle", "--as", "builder")
	d.run(nothing, "cycle", "--as", "builder")
	d.run(nothing, "ack", id, "--as", "builder", "--outcome", "fixed", "--note", "Removed the unused import.")
	d.say("The fix passes, the pull request is merged, and the subscription ends.")
	d.world.Push(d.pull)
	d.world.SetCheck(d.pull, "lint", forge.CheckPassed)
	d.world.Merge(d.pull)
	d.run(`(?s)pr.merged.*has ended`, "cycle", "--as", "builder")
	d.run(`not subscribed`, "status", "--as", "builder")
}
