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
	isOld := func(at time.Time) bool { return now.Sub(at).Abs() >= time.Hour }
	return slices.DeleteFunc(slices.Clone(s.HookTurns), isOld)
}

// atTurnLimit reports whether hooks have started MaxTurnsPerHour turns in the hour before now.
func atTurnLimit(s harness.Session, now time.Time) bool {
	return len(recentTurns(s, now)) >= MaxTurnsPerHour
}

// countTurn records that a hook has started a turn.
func countTurn(s *harness.Session, now time.Time) {
	s.HookTurns = append(recentTurns(*s, now), now.UTC())
}

// warnAtTurnLimit tells the user, once an hour, if the agent's events are being held back by the limit.
func (inv *invocation) warnAtTurnLimit(ctx context.Context) error {
	now := inv.engine.Clock.Now()
	if !atTurnLimit(inv.session, now) {
		return nil
	}
	ctx, cancel := withFreshDeadline(ctx)
	defer cancel()

	until := slices.MinFunc(recentTurns(inv.session, now), time.Time.Compare).Add(time.Hour)
	summary := fmt.Sprintf("Hooks have started %d turns for %s within an hour, which looks like a loop. "+
		"Its events wait for your next prompt, or until %s; `%s` shows what woke it",
		MaxTurnsPerHour, inv.engine.Agent.ID, until.Format(time.RFC3339), inv.engine.Command(inv.engine.Agent, "log"))
	return inv.engine.WarnUser(ctx, "turn cap "+until.Truncate(time.Hour).String(), summary)
}
