package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// answerWaiter implements send --wait and send --resume: it waits for answers and prints them.
type answerWaiter struct {
	app *app
	// sendFlags holds all flags of send, and waitFlags those that are about waiting.
	sendFlags, waitFlags *pflag.FlagSet

	wait       string
	resumeURLs []string
	format     string
	export     *exporter[event.Event]

	// parse sets these.
	timeout     time.Duration
	printEvents deliverFunc
}

// newAnswerWaiter adds the flags about waiting to those of send.
func newAnswerWaiter(a *app, sendFlags *pflag.FlagSet) *answerWaiter {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	w := &answerWaiter{app: a, sendFlags: sendFlags, waitFlags: flags}

	flags.StringVar(&w.wait, "wait", "", "Wait for the answer and print it, for this `duration` at most")
	flags.Lookup("wait").NoOptDefVal = forever
	flags.StringArrayVar(&w.resumeURLs, "resume", nil,
		"Post nothing, and go on waiting for the answer to the request at this `url`")
	flags.StringVar(&w.format, "format", "", "Print the answer in this `format`, as cycle does")
	w.export = newExporter[event.Event](a, flags)
	w.export.jqWithoutJSON = true

	sendFlags.AddFlagSet(flags)
	return w
}

// enabled reports whether send should wait.
func (w *answerWaiter) enabled() bool { return w.sendFlags.Changed("wait") || w.isResuming() }

func (w *answerWaiter) isResuming() bool { return len(w.resumeURLs) > 0 }

// parse checks the flags, before anything is posted. It returns the arguments that are not the duration of --wait.
func (w *answerWaiter) parse(args []string) (rest []string, err error) {
	if !w.enabled() {
		if given := givenFlags(w.waitFlags); len(given) > 0 {
			return nil, fmt.Errorf("--%s formats the answer, and send prints only a URL unless it waits; add --wait", given[0])
		}
		return args, nil
	}

	if !w.sendFlags.Changed("wait") {
		w.wait = forever
	} else if w.wait == forever {
		w.wait, args = cutDuration(args)
	}
	if w.wait != forever {
		w.timeout, err = ref.ParseDuration(w.wait)
		if err != nil {
			return nil, fmt.Errorf("--wait: %w", err)
		}
	}

	if err := w.export.validate(); err != nil {
		return nil, err
	}
	if w.export.enabled() {
		w.printEvents = func(events []event.Event) (int, error) { return len(events), w.export.printList(events) }
		return args, nil
	}
	w.printEvents, err = w.app.eventPrinter(w.format, w.export.jq)
	return args, err
}

// cutDuration takes out of the arguments a duration that was typed as "--wait 10m", without the =. No pull
// request or issue can be mistaken for one. If there is none, the duration is forever.
func cutDuration(args []string) (duration string, rest []string) {
	if i := slices.IndexFunc(args, isDuration); i >= 0 {
		return args[i], slices.Concat(args[:i], args[i+1:])
	}
	if len(args) > 1 {
		return args[1], args[:1] // probably a mistyped duration, whose error will show the right form
	}
	return forever, args
}

func isDuration(text string) bool {
	_, err := ref.ParseDuration(text)
	return err == nil
}

// givenFlags returns the names of the flags that are on the command line, in alphabetical order.
func givenFlags(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, flag.Name)
		}
	})
	return names
}

// resume waits for the answers to the requests that --resume names.
func (w *answerWaiter) resume(ctx context.Context, args []string) error {
	for _, name := range givenFlags(w.sendFlags) {
		if w.waitFlags.Lookup(name) == nil {
			return fmt.Errorf("--resume posts nothing; leave out either it or --%s", name)
		}
	}
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; give each request's URL with a --resume of its own", args[0])
	}

	engine, err := w.app.space.Home(ctx, w.app.selector, workspace.Act, w.resumeURLs[0])
	if err != nil {
		return err
	}
	return w.await(ctx, engine, w.resumeURLs)
}

// reportPosted prints a request's URL on stderr, so that stdout has only the answers.
func (w *answerWaiter) reportPosted(url string) error {
	w.app.note("Waiting for the answer to %s", url)
	return nil
}

// await waits for the answers to the requests at some URLs, prints them, and says what is left to do.
func (w *answerWaiter) await(ctx context.Context, engine *cycle.Engine, requests []string) error {
	wait := cycle.AnswerWait{
		Requests: requests,
		Reload:   func() (*cycle.Engine, error) { return w.app.space.Reload(engine) },
	}
	if w.wait != forever {
		wait.Until = engine.Clock.Now().Add(w.timeout)
	}
	ctx, cancel := untilOrphaned(ctx)
	defer cancel()

	answers, err := engine.AwaitAnswers(ctx, wait)
	if errors.Is(err, context.Canceled) {
		w.app.noteWithCommand("The request stands. To go on waiting without posting again:", w.resumeCommand(engine, requests))
	}
	if err != nil {
		return err
	}

	if err := w.printAnswers(ctx, engine, answers); err != nil {
		return fmt.Errorf("%w\nThe answer is kept. To print it without posting again, run `%s`",
			err, w.resumeCommand(engine, requests))
	}
	return w.reportUnanswered(engine, answers)
}

func (w *answerWaiter) printAnswers(ctx context.Context, engine *cycle.Engine, answers cycle.Answers) error {
	if len(answers.Events) == 0 && w.export.enabled() {
		return w.export.printList(nil)
	}
	return engine.DeliverAnswers(ctx, answers, func(events []event.Event) (int, error) {
		if slices.ContainsFunc(events, func(e event.Event) bool { return e.Has(event.FlagReplay) }) {
			w.app.note("%s was already given this answer by another route, so it is flagged replay. Act on it only once.",
				engine.Agent.ID)
		}
		return w.printEvents(events)
	})
}

// reportUnanswered explains each request that has no final answer, and returns the exit code.
func (w *answerWaiter) reportUnanswered(engine *cycle.Engine, answers cycle.Answers) error {
	for _, reason := range answers.Unanswerable {
		w.app.note("%s", reason)
	}

	switch hasPending := len(answers.Pending) > 0; {
	case len(answers.Questioned) > 0:
		command := w.resumeCommand(engine, slices.Concat(answers.Questioned, answers.Pending))
		w.app.noteWithCommand("Reply to the question. Then, to go on waiting without posting again:", command)
	case hasPending && answers.Ended != "":
		return fmt.Errorf("the request stands, but the wait cannot go on: %s", answers.Ended)
	case hasPending:
		command := w.resumeCommand(engine, answers.Pending)
		w.app.noteWithCommand(answers.DescribePending()+" To go on waiting without posting again:", command)
		return exitPending
	case len(answers.Unanswerable) > 0:
		return exitLost
	}
	return nil
}

// resumeCommand returns the command that goes on waiting for some requests, with the same timeout and output flags.
func (w *answerWaiter) resumeCommand(engine *cycle.Engine, requests []string) string {
	args := []string{"send"}
	for _, url := range requests {
		args = append(args, "--resume", url)
	}
	if w.wait != forever {
		args = append(args, "--wait="+ref.Duration(w.timeout))
	}
	for _, name := range w.export.fields {
		args = append(args, "--json", name)
	}
	for _, name := range []string{"format", "jq", "template"} {
		if flag := w.waitFlags.Lookup(name); flag.Changed {
			args = append(args, "--"+name, flag.Value.String())
		}
	}
	return engine.Command(engine.Agent, args...)
}
