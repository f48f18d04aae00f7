package hook

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cmd/harness"
)

// MaxTurnsPerHour is how many turns hooks start for one agent in any hour. Real work stays far
// below it; it ends a loop, as between an agent and a bot that answer each other.
const MaxTurnsPerHour = 60

// recentTurns returns the turns that hooks have started in the hour before now.
func recentTurns(s harness.Session, now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(s.HookTurns), func(at time.Time) bool { return now.Sub(at).Abs() >= time.Hour })
}

func atTurnLimit(s harness.Session, now time.Time) bool {
	return len(recentTurns(s, now)) >= MaxTurnsPerHour
}

func countTurn(s *harness.Session, now time.Time) {
	s.HookTurns = append(recentTurns(*s, now), now.UTC())
}

// warnAtTurnLimit tells the user, once an hour, that the agent's events are being held back.
func (v *invocation) warnAtTurnLimit(ctx context.Context) error {
	now := v.Clock.Now()
	if !atTurnLimit(v.session, now) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Deadline)
	defer cancel()

	until := slices.MinFunc(recentTurns(v.session, now), time.Time.Compare).Add(time.Hour)
	summary := fmt.Sprintf("Hooks have started %d turns for %s within an hour, which looks like a loop. "+
		"Its events wait for your next prompt, or until %s; `%s` shows what woke it",
		MaxTurnsPerHour, v.Agent.ID, until.Format(time.RFC3339), v.Command(v.Agent, "log"))
	return v.WarnUser(ctx, "turn cap "+until.Truncate(time.Hour).String(), summary)
}
