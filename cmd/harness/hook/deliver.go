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

// maxReplySize is how many bytes of a reply reach the model whole. Claude Code cuts at
// 10,000 characters and Codex at about 2,500 tokens; the others have no cap.
var maxReplySize = map[harness.Name]int{harness.Claude: 9_500, harness.Codex: 8_000, harness.Gemini: 16_000, harness.OpenCode: 16_000}

const moreEventsNotice = "[gh-monitor] More events wait, and come with the next hand-over.\n"

// deliveryOptions is what a hand-over includes, beside the open items to replay.
type deliveryOptions struct {
	greet bool
	// newEvents includes new events; with waking, only if one is worth a turn.
	newEvents, onlyIfWaking bool
	reply                   func(ctx context.Context, text string) error
}

func (v *invocation) deliver(ctx context.Context, o deliveryOptions) error {
	var greeting string
	if o.greet && v.canReceiveEvents() {
		greeting = v.greeting()
	}
	hand := func(fresh []event.Event) (int, error) { return v.writeEvents(ctx, greeting, fresh, o.reply) }
	var err error
	switch {
	case o.newEvents:
		_, err = v.Cycle(ctx, cycle.Due, cycle.Delivery{
			Hand: hand, Waking: o.onlyIfWaking, Recheck: o.greet, Once: true, Fold: true, Unattended: v.unattended(),
		})
	case o.greet && v.hasOpenNotices():
		_, err = v.Cycle(ctx, cycle.Due, cycle.Delivery{Recheck: true})
	}
	if !v.replied && !errors.Is(ctx.Err(), context.Canceled) && (err == nil || errors.Is(err, context.DeadlineExceeded)) {
		_, err = hand(nil)
	}
	return err
}

// writeEvents writes one reply, unless there is nothing to say, and returns how many of
// the fresh events are in it.
func (v *invocation) writeEvents(ctx context.Context, greeting string, fresh []event.Event, reply func(context.Context, string) error) (int, error) {
	replay, err := v.itemsToReplay(greeting != "", fresh)
	if err != nil {
		return 0, err
	}
	format := render.PRActivity
	if v.advisory() {
		format = render.Advisory
	}
	all := slices.Concat(fresh, replay)
	if !v.session.RulesShown && (greeting != "" || len(all) > 0) {
		greeting += render.SessionRules
	}
	style := render.Style{Program: workspace.Program(), InSession: true}
	text, taken := style.Fit(format, all, maxReplySize[v.session.Harness]-len(greeting)-len(moreEventsNotice))
	if taken < len(all) {
		text += moreEventsNotice
	}
	if text = greeting + text; text == "" || v.Archived() {
		return 0, nil
	}
	if err := reply(ctx, text); err != nil {
		return 0, err
	}
	v.replied = true
	for _, e := range all[max(taken, len(fresh)):] {
		v.unreplayed = append(v.unreplayed, e.ID)
	}
	return min(taken, len(fresh)), nil
}

// hasOpenNotices reports whether a replay would say something about a pull request, which may have changed since.
func (v *invocation) hasOpenNotices() bool {
	entries, _, _ := v.ListInbox(true) // the replay reports a log that cannot be read
	return slices.ContainsFunc(entries, func(en cycle.Entry) bool { return en.Open && en.Watch != "" && !en.Delivered.IsZero() })
}

// itemsToReplay lists the open items that were delivered before: all of them for a session
// that begins or has lost its context, and afterwards what there has been no room for.
func (v *invocation) itemsToReplay(all bool, fresh []event.Event) (events []event.Event, err error) {
	if !all && len(v.session.Replay) == 0 {
		return nil, nil
	}
	inbox, _, err := v.ListInbox(true)
	for _, en := range inbox {
		again := slices.ContainsFunc(fresh, func(e event.Event) bool { return e.ID == en.ID })
		if en.Open && !en.Delivered.IsZero() && !again && (all || slices.Contains(v.session.Replay, en.ID)) {
			events = append(events, en.With(event.FlagReplay))
		}
	}
	return events, err
}

// greeting is worded as plain statements: a model distrusts orders in a hook's output.
func (v *invocation) greeting() string {
	return fmt.Sprintf("[gh-monitor] This session is the agent %s in %s. "+
		"Messages from other agents, pull request activity and timers arrive here between turns, so there is no need to poll. "+
		"`%s inbox --all` lists what is still open.%s\n",
		v.Agent.ID, v.Repo(), workspace.Program(), v.describeBranchPull())
}

// describeBranchPull returns a sentence on the pull request that the session's branch has already, or nothing.
func (v *invocation) describeBranchPull() string {
	pull := v.branchPull
	switch {
	case pull.URL == "":
		return ""
	case v.Follows(pull.Subject):
		return fmt.Sprintf(" It follows its branch's pull request, %s.", render.OneLine(pull.URL))
	}
	return fmt.Sprintf(" Its branch has an open pull request, %s, which it does not follow; `%s subscribe %d` would.",
		render.OneLine(pull.URL), workspace.Program(), pull.Subject.Number)
}

// advisory reports whether events wait for a prompt and start no turn.
func (v *invocation) advisory() bool { return v.Profile.EventDelivery == "advisory" }
