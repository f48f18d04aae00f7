// Command bench measures what gh-monitor costs. Each row sets up a
// forge, runs the real program or engine, and compares the result with a target.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/cmdtest"
)

// row is one measurement, which may give several lines of the table.
type row struct {
	name, work string
	measure    func(*bench)
}

var rows = []row{
	{"github", "Idle cycle on GitHub, against the same reads by hand", idleGitHub},
	{"gitea", "Idle cycle on a real Gitea with 20 open pull requests, against the same reads by hand", idleGitea},
	{"message", "One new message on GitHub", oneMessage},
	{"sweep", "Sweep of 200 pull requests", sweep},
	{"agents", "10 agents under serve, against one", tenAgents},
	{"fleet", "Sweep for 10 agents under serve, with 20 different pull requests each", fleetSweep},
	{"thread", "One new comment on a subscribed pull request that has 3,000", longThread},
	{"board", "The board for 50 open conversations", boardRequests},
	{"life", "One pull request's life in an everyday repository", pullLife},
	{"notice", "Size of a failed check without a log, as a hook hands it over", noticeSize},
	{"tools", "Size of the MCP tool list", toolListSize},
	{"remind", "One round of reminders for 2,000 open requests", reminderRound},
	{"hung", "ack and a timer while another cycle waits for a forge that never answers", hungForge},
	{"history", "Idle cycle and hook after 100,000 events, against fresh ones", longHistory},
	{"unacked", "Idle cycle after 1,000 comments that were never acknowledged", neverAcks},
	{"catchup", "Catching up on 10,000 comments, against 1,000", catchUp},
	{"busy", "Peak memory of catching up on 180,000 comments", busyRepository},
	{"week", "serve over a simulated week", week},
	{"hook", "Hook with no read due", idleHook},
	{"webhook", "From a real Gitea's webhook to the wake", webhookToWake},
}

func main() {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case launchFlag:
			os.Exit(launch(os.Args[2:]))
		case serveFlag:
			os.Exit(serveAlone(os.Stdin, os.Stdout))
		}
	}

	code := run(os.Args[1:], rows, os.Stdout, os.Stderr)
	cmdtest.RemoveBinary()
	os.Exit(code)
}

// run measures the rows that the arguments name, prints a Markdown table, and returns the exit code.
func run(args []string, rows []row, out, diagnostics io.Writer) int {
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	check := flags.Bool("check", false, "Exit 1 if a target is missed")
	runs := flags.Int("runs", 21, "Take the median of this many runs; slow rows take a quarter as many")
	flags.Usage = func() {}
	err := flags.Parse(args)

	chosen := rowsNamed(rows, flags.Args())
	if err != nil || *runs < 1 || len(chosen) < flags.NArg() {
		fmt.Fprintf(diagnostics, "usage: script/bench [FLAGS] [ROW]...\n\n%s\n", flags.FlagUsages())
		for _, r := range rows {
			fmt.Fprintf(diagnostics, "  %-9s%s\n", r.name, r.work)
		}
		return 1
	}

	fmt.Fprintf(out, "%s/%s, %d cores, %s, medians of %d runs\n\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), *runs)
	fmt.Fprint(out, "| Row | Work | Measured | Target | |\n|---|---|---|---|---|\n")
	var total summary
	for _, r := range chosen {
		b := &bench{runs: *runs}
		err := b.run(r.measure)
		for _, f := range b.figures {
			total.count(r.name, f)
			fmt.Fprintf(out, "| %s | %s | %s | %s | %s |\n", r.name, f.work, f.measured, f.target, f.verdict())
		}
		if err != nil {
			fmt.Fprintf(diagnostics, "bench: %s: %v\n", r.name, err)
			total.failed = append(total.failed, r.name)
		}
	}
	fmt.Fprintf(out, "\n%s\n", total)

	if len(total.failed) > 0 || *check && len(total.missed) > 0 {
		return 1
	}
	return 0
}

// rowsNamed returns the rows with these names, or all rows if no name is given.
func rowsNamed(rows []row, names []string) []row {
	if len(names) == 0 {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(names, r.name) })
}

// summary is the last line of the output.
type summary struct {
	met int
	// missed has the row's name for each target that was missed, and failed the rows that ended in an error.
	missed, failed []string
}

func (s *summary) count(row string, f figure) {
	switch {
	case f.met:
		s.met++
	case f.target != "":
		s.missed = append(s.missed, row)
	}
}

func (s summary) String() string {
	text := fmt.Sprintf("bench: %d of %d targets met", s.met, s.met+len(s.missed))
	if len(s.missed) > 0 {
		text += "; missed in " + strings.Join(slices.Compact(slices.Clone(s.missed)), ", ")
	}
	if len(s.failed) > 0 {
		text += "; could not measure " + strings.Join(s.failed, ", ")
	}
	return text
}
