package trial

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
)

func TestOneWinnerOfEachRace(t *testing.T) {
	const racers, won, lost, undecided = 8, 0, 3, 8
	w := gitea.NewRepo(t)
	logins := []forgetest.User{forgetest.Owner, forgetest.Writer, forgetest.Reviewer}
	trust := []string{"--trust", string(forgetest.Owner) + "=lead"}
	for i := range racers {
		trust = append(trust, "--trust", fmt.Sprintf("%s=racer-%d", logins[i%len(logins)], i))
	}
	// Each has a home of its own, so only the forge stands between them.
	lead := cmdtest.NewShell(t).Init(w, "lead", forgetest.Owner, trust...)
	var shells []cmdtest.Shell
	for i := range racers {
		shells = append(shells, cmdtest.NewShell(t).Init(w, fmt.Sprint("racer-", i), logins[i%len(logins)], trust...))
	}
	wins, bids, repeats := make([]int, racers), 0, 0
	for round := range rounds(2, 50) {
		number := w.OpenIssue(forgetest.Owner, fmt.Sprint("Release ", round))
		url := lead.Run("send", fmt.Sprint(number), "--to", "any", "--exclusive", "--body", "Cut the release.")
		running := make([]*process, racers)
		for _, i := range rand.Perm(racers) {
			running[i] = start(t, shells[i], "claim", url)
		}
		winners, holders := 0, map[string]bool{}
		for i, p := range running {
			code := p.code()
			if code == undecided {
				p, repeats = start(t, shells[i], "claim", url), repeats+1
				code = p.code()
			}
			if code == won {
				winners, wins[i] = winners+1, wins[i]+1
			} else if code != lost {
				t.Fatalf("round %d: racer-%d: exit %d: %s", round, i, code, &p.stderr)
			}
			_, holder, _ := strings.Cut(p.stdout.String(), " ")
			holders[holder] = true
		}
		if winners != 1 || len(holders) != 1 {
			t.Fatalf("round %d: %d winners, and the winning claim is said to be %v", round, winners, holders)
		}
		bids += len(w.Bodies(number)) - 1
	}
	t.Logf("%d races, %d claims posted, %d undecided at first; wins by racer: %v", rounds(2, 50), bids, repeats, wins)
}
