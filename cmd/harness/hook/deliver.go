package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

// maxReplySize is how many bytes of a reply reach the model whole. Claude Code cuts a reply at 10,000
// characters and Codex at about 2,500 tokens; the others have no limit.
var maxReplySize = map[harness.Name]int{
	harness.Claude:   9_500,
	harness.Codex:    8_000,
	harness.Gemini:   16_000,
	harness.OpenCode: 16_000,
}

// replyFunc writes a text for the model, in the form that the hook's event requires.
type replyFunc func(ctx context.Context, text string) error

const moreEventsNotice = "[gh-monitor] More events are waiting, and come with the next delivery.\n"

// deliveryOptions say what a reply includes, besides the open items that are due to be replayed.
type deliveryOptions struct {
	greet     bool
	newEvents bool
	// onlyIfWaking holds the new events back unless one of them is worth a turn.
	onlyIfWaking bool
	reply        replyFunc
}

// deliver polls if that is due, and writes at most one reply.
func (inv *invocation) deliver(ctx context.Context, opts deliveryOptions) error {
	var greeting string
	if opts.greet && inv.canReceiveEvents() {
		greeting = inv.greeting()
	}
	write := func(events []event.Event) (int, error) { return inv.writeEvents(ctx, greeting, events, opts.reply) }

	var err error
	switch {
	case opts.newEvents:
		_, err = inv.engine.Cycle(ctx, cycle.Due, cycle.Delivery{
			Hand:       write,
			Waking:     opts.onlyIfWaking,
			Recheck:    opts.greet,
			Once:       true,
			Fold:       true,
			Unattended: inv.unattended(),
		})
	case opts.greet && inv.hasOpenNotices():
		_, err = inv.engine.Cycle(ctx, cycle.Due, cycle.Delivery{Recheck: true})
	}

	// Without new events there may still be a greeting or open items, even if the forge was too slow.
	cancelled := errors.Is(ctx.Err(), context.Canceled)
	failed := err != nil && !errors.Is(err, context.DeadlineExceeded)
	if inv.replied || cancelled || failed {
		return err
	}
	_, err = write(nil)
	return err
}

// writeEvents writes one reply with a greeting, new events and open items, unless there is nothing to say. It
// returns how many of the new events are in the reply.
func (inv *invocation) writeEvents(
	ctx context.Context, greeting string, newEvents []event.Event, reply replyFunc,
) (int, error) {
	replayed, err := inv.itemsToReplay(greeting != "", newEvents)
	if err != nil {
		return 0, err
	}
	events := slices.Concat(newEvents, replayed)

	text, taken := inv.renderReply(greeting, events)
	if text == "" || inv.engine.Archived() {
		return 0, nil
	}
	if err := reply(ctx, text); err != nil {
		return 0, err
	}

	inv.replied = true
	for _, e := range events[max(taken, len(newEvents)):] {
		inv.unreplayed = append(inv.unreplayed, e.ID)
	}
	return min(taken, len(newEvents)), nil
}

// renderReply returns the text of a reply, and how many of the events fit in it.
func (inv *invocation) renderReply(greeting string, events []event.Event) (text string, taken int) {
	preamble := greeting
	if !inv.session.RulesShown && (greeting != "" || len(events) > 0) {
		preamble += render.SessionRules
	}

	format := render.PRActivity
	if inv.advisory() {
		format = render.Advisory
	}
	style := render.Style{Program: workspace.Program(), InSession: true}
	limit := maxReplySize[inv.session.Harness] - len(preamble) - len(moreEventsNotice)
	text, taken = style.Fit(format, events, limit)

	if taken < len(events) {
		text += moreEventsNotice
	}
	return preamble + text, taken
}

// hasOpenNotices reports whether a replay would say something about a pull request, which may have changed since.
func (inv *invocation) hasOpenNotices() bool {
	entries, _, _ := inv.engine.ListInbox(true) // the replay reports a log that cannot be read
	return slices.ContainsFunc(entries, func(entry cycle.Entry) bool {
		return isReplayable(entry) && entry.Watch != ""
	})
}

// isReplayable reports whether an entry has been delivered before, and still needs the agent.
func isReplayable(entry cycle.Entry) bool { return entry.Open && !entry.Delivered.IsZero() }

// itemsToReplay lists the open items that were delivered before. all is set for a session that begins or has
// lost its context. Otherwise it lists only those for which an earlier reply had no room.
func (inv *invocation) itemsToReplay(all bool, newEvents []event.Event) (events []event.Event, err error) {
	if !all && len(inv.session.Replay) == 0 {
		return nil, nil
	}

	entries, _, err := inv.engine.ListInbox(true)
	for _, entry := range entries {
		wanted := all || slices.Contains(inv.session.Replay, entry.ID)
		amongNew := slices.ContainsFunc(newEvents, func(e event.Event) bool { return e.ID == entry.ID })
		if isReplayable(entry) && wanted && !amongNew {
			events = append(events, entry.With(event.FlagReplay))
		}
	}
	return events, err
}

// greeting returns the text that tells a session which agent it is. It is worded as plain statements, because
// a model distrusts orders in a hook's output.
func (inv *invocation) greeting() string {
	return fmt.Sprintf("[gh-monitor] This session is the agent %s in %s. "+
		"Messages from other agents, pull request activity and timers arrive here between turns, "+
		"so there is no need to poll. "+
		"`%s inbox --all` lists what is still open.%s\n",
		inv.engine.Agent.ID, inv.engine.Repo(), workspace.Program(), inv.describeBranchPull())
}

// describeBranchPull returns a sentence on the pull request that the session's branch has already, or "".
func (inv *invocation) describeBranchPull() string {
	pull := inv.branchPull
	switch {
	case pull.URL == "":
		return ""
	case inv.engine.Follows(pull.Subject):
		return fmt.Sprintf(" It follows its branch's pull request, %s.", render.OneLine(pull.URL))
	}
	return fmt.Sprintf(" Its branch has an open pull request, %s, which it does not follow; `%s subscribe %d` would.",
		render.OneLine(pull.URL), workspace.Program(), pull.Subject.Number)
}

// advisory reports whether events wait for a prompt and start no turn.
func (inv *invocation) advisory() bool { return inv.engine.Profile.EventDelivery == "advisory" }
