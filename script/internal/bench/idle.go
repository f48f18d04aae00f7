package main

import (
	_ "embed"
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

func recipe(u user, w forgetest.World, login string) side {
	return func() time.Duration {
		since := time.Now().UTC().Add(-settings.MinOverlap).Format(time.RFC3339)
		took, _ := timed(u.Shell, u.Program("sh", "-c", recipeScript, "recipe.sh", w.Repo().Path(), since, login))
		return took
	}
}

// counting adds to sum what a counter gains while the side runs.
func counting(run side, counter func() int, sum *int) side {
	return func() time.Duration {
		before := counter()
		took := run()
		*sum += counter() - before
		return took
	}
}

func (b *bench) perRun(sum int) float64 { return ratio(sum, b.runs+1) }

func idleGitHub(b *bench) {
	gh := forgetest.Program(b, "gh")
	w, _ := quietGitHub(b, time.Hour)
	u := newUser(b, w).settle()
	install := u.Program(gh, "extension", "install", ".")
	install.Dir = filepath.Dir(cmdtest.Binary(b))
	u.Must(install)
	keyring := withKeyring(b, u, gh, w.Server.Token(agentLogin))

	var ours, theirs int
	charged := func() int { return w.Server.Charged() }
	t := b.compare(
		counting(b.quiet(u.Shell, u.cycle), charged, &ours),
		counting(recipe(u, w, ""), charged, &theirs),
		b.quiet(u.Shell, func() *exec.Cmd { return u.Program(gh, "monitor", "cycle") }),
		b.quiet(u.Shell, keyring.cycle),
	)
	b.judge("Idle cycle, quota", "none", ours == 0, "%g a cycle; recipe %g", b.perRun(ours), b.perRun(theirs))
	b.judge("Idle cycle through cycle.sh", "at least 20× faster", ratio(t[1], t[0]) >= 20, "%s; recipe %s; %.1f×", ms(t[0]), ms(t[1]), ratio(t[1], t[0]))
	b.report("Through `gh monitor`", "%s; %.1f×", ms(t[2]), ratio(t[1], t[2]))
	b.report("Token asked of gh, as for its keyring", "%s; %.1f×", ms(t[3]), ratio(t[1], t[3]))
}

// withKeyring hides the token from gh-monitor and gives it to the real gh, which
// is then started to fetch it. The system's keyring is left alone, so its own
// time is not in the figure.
func withKeyring(b *bench, u user, gh, token string) user {
	i := slices.IndexFunc(u.Environ, func(variable string) bool { return strings.HasSuffix(variable, "="+token) })
	wrapper := filepath.Join(b.TempDir(), "gh")
	b.must(teatest.WriteProgram(wrapper, []byte("#!/bin/sh\n"+u.Environ[i]+" exec "+ref.Shell(gh)+" auth token\n")))
	u.Shell = u.With(strings.TrimSuffix(u.Environ[i], token), "GH_PATH="+wrapper)
	return u
}

// outwait settles on a real server. That cannot be given a past, so the overlap
// is made short and waited out.
func (u user) outwait() user {
	u.Run("config", "set", "overlap", ref.Duration(settings.MinOverlap))
	time.Sleep(2 * settings.MinOverlap)
	return u.settle()
}

func idleGitea(b *bench) {
	w := teatest.Start(b).NewRepo(b)
	openPulls(w, 20)
	u := newUser(b, w).outwait()
	var ours, theirs int
	t := b.compare(counting(b.quiet(u.Shell, u.cycle), w.Requests, &ours), counting(recipe(u, w, string(agentLogin)), w.Requests, &theirs))
	b.judge("Idle cycle through tea", "at least 7× faster", ratio(t[1], t[0]) >= 7, "%s; recipe %s; %.1f×", ms(t[0]), ms(t[1]), ratio(t[1], t[0]))
	b.report("Idle cycle, requests", "%.3g; recipe %.3g", b.perRun(ours), b.perRun(theirs))
}

func idleHook(b *bench) {
	w, _ := quietGitHub(b, time.Hour)
	u := newUser(b, w, "--interval", "1h").settle()
	var requests int
	t := b.compare(counting(b.stopHook(u), w.Requests, &requests), func() time.Duration {
		took, _ := timed(u.Shell, u.Command("version"))
		return took
	})
	b.judge("End of a turn, no read due", "under 15 ms", t[0] < 15*time.Millisecond && requests == 0, "%s, %d requests", ms(t[0]), requests)
	b.report("Start of the program alone", "%s", ms(t[1]))
}
