package workspace

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

func (args WatchArgs) isTimer() bool { return args.In != "" || args.At != "" }

// timerFromRef turns a reference such as "in 20m", "20m" or a date into the flag that it stands for.
func (args WatchArgs) timerFromRef() WatchArgs {
	text := strings.TrimSpace(args.Ref)
	_, refErr := ref.Parse(text)
	if args.isTimer() || text == "" || refErr == nil {
		return args
	}

	word, rest, _ := strings.Cut(text, " ")
	_, durationErr := ref.ParseDuration(text)
	startsWithDate := len(text) > len(time.DateOnly) && text[4] == '-' && text[7] == '-'
	switch {
	case strings.EqualFold(word, "in"):
		args.In = rest
	case strings.EqualFold(word, "at"):
		args.At = rest
	case durationErr == nil && text != "0":
		args.In = text
	case strings.EqualFold(args.Source, watch.TimerSource), startsWithDate:
		args.At = text
	default:
		return args
	}

	args.Ref = ""
	return args
}

// dueTime checks the arguments of a timer, and returns when it is due.
func (args WatchArgs) dueTime(now time.Time) (time.Time, error) {
	switch {
	case args.In != "" && args.At != "":
		return time.Time{}, errors.New("a timer has one due time; use either --in or --at")
	case args.Ref != "" || len(args.On) > 0 || args.Keep || args.Expires != "":
		return time.Time{}, errors.New("a timer takes no reference, --on, --keep or --expires; " +
			"make the watch and the timer separately")
	case args.At != "":
		return ref.ParseTime(args.At, now)
	}

	wait, err := ref.ParseDuration(args.In)
	return now.Add(wait), err
}

// timerRequest completes the request for a timer, and returns the agent that it is for.
func (w *Workspace) timerRequest(
	ctx context.Context, sel Selector, args WatchArgs, request cycle.WatchRequest,
) (*cycle.Engine, cycle.WatchRequest, error) {
	due, err := args.dueTime(w.Machine.Clock.Now())
	if err != nil {
		return nil, request, err
	}
	request.Due = due

	e, err := w.Select(ctx, sel, Keep)
	if err == nil && args.Wake {
		err = w.checkWakeable(e, request.ForParent)
	}
	return e, request, err
}

// checkWakeable returns an error if nothing would carry out a timer's --wake.
func (w *Workspace) checkWakeable(e *cycle.Engine, forParent bool) error {
	if forParent {
		parent, err := e.ParentEngine()
		if err != nil {
			return err
		}
		e = parent
	}

	switch {
	case !w.Machine.Served():
		return errors.New("--wake needs `gh monitor serve` to be running, and it is not; " +
			"start it, or leave --wake out and the next cycle delivers the timer")
	case e.Profile.WakeCommand == "" && !harness.CanWake(e):
		return fmt.Errorf("serve has no way to wake %s; run `%s` or set wake_command, or leave --wake out",
			e.Agent.ID, e.Command(e.Agent, "setup", "HARNESS", "--wake"))
	case e.Profile.MaxWakes == 0:
		return fmt.Errorf("max_wakes is 0, so %s is never woken; raise it, or leave --wake out", e.Agent.ID)
	}
	return nil
}
