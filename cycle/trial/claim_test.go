package trial

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
)

// The exit codes of claim.
const (
	exitWon       = 0
	exitLost      = 3
	exitUndecided = 8
)

const racerCount = 8

// newRacers sets up the agent that sends the requests, and those that race for them.
// Each has a home of its own, so only the forge stands between them.
func newRacers(t *testing.T, w forgetest.World) (lead cmdtest.Shell, racers []cmdtest.Shell) {
	logins := []forgetest.User{forgetest.Owner, forgetest.Writer, forgetest.Reviewer}
	trust := []string{"--trust", string(forgetest.Owner) + "=lead"}
	for i := range racerCount {
		trust = append(trust, "--trust", fmt.Sprintf("%s=racer-%d", logins[i%len(logins)], i))
	}

	lead = cmdtest.NewShell(t).Init(w, "lead", forgetest.Owner, trust...)
	for i := range racerCount {
		racers = append(racers, cmdtest.NewShell(t).Init(w, fmt.Sprint("racer-", i), logins[i%len(logins)], trust...))
	}
	return lead, racers
}

func TestOneWinnerOfEachRace(t *testing.T) {
	w := gitea.NewRepo(t)
	lead, racers := newRacers(t, w)
	races := rounds(2, 50)
	wins := make([]int, racerCount)
	claimsPosted, undecided := 0, 0

	for round := range races {
		number := w.OpenIssue(forgetest.Owner, fmt.Sprint("Release ", round))
		url := lead.Run("send", fmt.Sprint(number), "--to", "any", "--exclusive", "--body", "Cut the release.")
		running := make([]*process, racerCount)
		for _, i := range rand.Perm(racerCount) {
			running[i] = start(t, racers[i], "claim", url)
		}

		winners := 0
		winningClaims := map[string]bool{} // as each racer names it
		for i, p := range running {
			code := p.wait()
			if code == exitUndecided {
				undecided++
				p = start(t, racers[i], "claim", url)
				code = p.wait()
			}

			switch code {
			case exitWon:
				winners++
				wins[i]++
			case exitLost:
			default:
				t.Fatalf("round %d: racer-%d: exit %d: %s", round, i, code, &p.stderr)
			}
			_, winningClaim, _ := strings.Cut(p.stdout.String(), " ")
			winningClaims[winningClaim] = true
		}

		if winners != 1 || len(winningClaims) != 1 {
			t.Fatalf("round %d: %d winners, and the winning claim is said to be %v", round, winners, winningClaims)
		}
		claimsPosted += len(w.Bodies(number)) - 1
	}
	t.Logf("%d races, %d claims posted, %d undecided at first; wins by racer: %v", races, claimsPosted, undecided, wins)
}
