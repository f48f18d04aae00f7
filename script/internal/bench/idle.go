package main

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/teaext/teatest"
)

//go:embed recipe.sh
var recipeScript string

// byHand returns a run of the baseline: one cycle's reads, made with gh, or with tea if a login is given.
func byHand(u user, w forgetest.World, login string) timedRun {
	return func() time.Duration {
		since := time.Now().UTC().Add(-settings.MinOverlap).Format(time.RFC3339)
		took, _ := timed(u.Shell, u.Program("sh", "-c", recipeScript, "recipe.sh", w.Repo().Path(), since, login))
		return took
	}
}

// idleGitHub times a cycle that finds nothing: through cycle.sh and through gh, and each
// with the token in the environment and with the token asked of gh.
func idleGitHub(b *bench) {
	gh := forgetest.Program(b, "gh")
	w, _ := quietGitHub(b, time.Hour)
	u := newUser(b, w).caughtUp()
	install := u.Program(gh, "extension", "install", ".")
	install.Dir = filepath.Dir(cmdtest.Binary(b))
	u.Must(install)

	keyring, tokenRequests := withTokenInGH(b, u, gh, w.Server.Token(agentLogin))
	throughGH := func(u user) timedRun {
		return b.idleRun(u.Shell, func() *exec.Cmd { return u.Program(gh, "monitor", "cycle") })
	}

	var ourQuota, handQuota, askedByScript, askedThroughGH int
	charged := func() int { return w.Server.Charged() }
	medians := b.compare(
		counting(byHand(u, w, ""), charged, &handQuota),
		counting(b.idleRun(u.Shell, u.cycle), charged, &ourQuota),
		counting(b.idleRun(keyring.Shell, keyring.cycle), tokenRequests, &askedByScript),
		throughGH(u),
		counting(throughGH(keyring), tokenRequests, &askedThroughGH),
	)
	if b.perRun(askedByScript) != 1 || b.perRun(askedThroughGH) != 1 {
		b.Fatalf("gh was asked for the token %g and %g times in a cycle, not once",
			b.perRun(askedByScript), b.perRun(askedThroughGH))
	}

	hand, script := medians[0], medians[1]
	reportTime := func(work string, took time.Duration) {
		b.report(work, "%s; %.1f×", ms(took), ratio(hand, took))
	}
	b.check("Idle cycle, quota", "none", ourQuota == 0, "%g a cycle; by hand %g", b.perRun(ourQuota), b.perRun(handQuota))
	b.report("The same reads by hand with gh, token in the environment", "%s", ms(hand))
	reportTime("`gh monitor cycle`, token asked of gh (the everyday case)", medians[4])
	reportTime("`gh monitor cycle`, token in the environment", medians[3])
	reportTime("`cycle.sh`, token asked of gh", medians[2])
	b.check("`cycle.sh`, token in the environment", "at least 20× faster than by hand", ratio(hand, script) >= 20,
		"%s; %.1f×", ms(script), ratio(hand, script))
}

// withTokenInGH returns a user whose token only the real gh has, so that gh-monitor must start gh to
// fetch it, and a counter of those starts. The system's keyring is left alone, so its own time is not in the figure.
func withTokenInGH(b *bench, u user, gh, token string) (user, func() int) {
	i := slices.IndexFunc(u.Environ, func(variable string) bool { return strings.HasSuffix(variable, "="+token) })
	assignment := u.Environ[i]

	dir := b.TempDir()
	wrapper, tally := filepath.Join(dir, "gh"), filepath.Join(dir, "tally")
	script := "#!/bin/sh\necho >>" + ref.Shell(tally) + "\n" + assignment + " exec " + ref.Shell(gh) + " auth token\n"
	b.must(teatest.WriteProgram(wrapper, []byte(script)))
	b.must(os.WriteFile(tally, nil, 0o600))

	u.Shell = u.With(strings.TrimSuffix(assignment, token), "GH_PATH="+wrapper)
	return u, func() int { return b.fileSize(tally) }
}

// idleGitea times a cycle that finds nothing on a real Gitea, through tea.
func idleGitea(b *bench) {
	w := teatest.Start(b).NewRepo(b)
	openPulls(w, 20)
	u := newUser(b, w).caughtUpInRealTime()

	var ourRequests, handRequests int
	medians := b.compare(
		counting(b.idleRun(u.Shell, u.cycle), w.Requests, &ourRequests),
		counting(byHand(u, w, string(agentLogin)), w.Requests, &handRequests),
	)

	ours, hand := medians[0], medians[1]
	b.check("Idle cycle through tea", "at least 7× faster", ratio(hand, ours) >= 7,
		"%s; by hand %s; %.1f×", ms(ours), ms(hand), ratio(hand, ours))
	b.report("Idle cycle, requests", "%.3g; by hand %.3g", b.perRun(ourRequests), b.perRun(handRequests))
}

// idleHook times the hook at the end of a turn, when no read of the forge is due.
func idleHook(b *bench) {
	w, _ := quietGitHub(b, time.Hour)
	u := newUser(b, w, "--interval", "1h").caughtUp()
	startOnly := func() time.Duration {
		took, _ := timed(u.Shell, u.Command("version"))
		return took
	}

	var requests int
	medians := b.compare(counting(b.stopHook(u), w.Requests, &requests), startOnly)

	hook, start := medians[0], medians[1]
	b.check("End of a turn, no read due", "under 15 ms", hook < 15*time.Millisecond && requests == 0,
		"%s, %d requests", ms(hook), requests)
	b.report("Start of the program alone", "%s", ms(start))
}
