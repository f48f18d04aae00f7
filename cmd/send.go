package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/ref"
)

const sendArgsUsage = "[<number> | <url>]"

var sendCommand = command{
	name:      "send",
	argsUsage: sendArgsUsage,
	maxArgs:   unlimited, // a duration may follow --wait, so send counts its own arguments
	short:     "Post a message to another agent or a person",
	long: `Post a message as a comment on a pull request or issue, check that it arrived
intact, and print its URL. Without an argument, it goes on the current branch's
pull request. Each of several recipients gets a message of its own, and each URL
is printed.

A request needs an answer, a handoff passes work to another agent, a status only
informs, and done ends the conversation.

--to @LOGIN asks a person, who must have been added with "trust add --person". The
comment mentions them, and their next comment there is the answer. Until then, the
question is in "inbox --user".

If no agent is set up, send makes up an id from the checkout's name and says so. A
cycle in that checkout then brings the answer.

If send cannot tell whether the comment was posted, run the same command again. It
looks for the comment first, so the message is posted only once.

With --wait, send prints the answer in place of the URL: a response, a refusal or a
question. Other events stay in the inbox. With several recipients it waits for all
of them, unless one asks a question. It exits 8 if the time is up, and 3 if the
request was cancelled, deleted, ended or abandoned. To go on waiting, use --resume,
or run the same command again before the answer has been delivered.`,
	examples: `$ gh monitor send 12 --to reviewer --body "Please review the sessions."
$ gh monitor send 12 --to reviewer --wait=10m --jq .body -b "Is it safe?"
$ gh monitor send 12 --to reviewer,tester --body "The fix is pushed."
$ gh monitor send 12 --to @alice --body "Postgres or SQLite?"
$ gh monitor send 12 --to any --exclusive --body "Cut the release."
$ gh monitor send 12 --to tester --type handoff --branch fix --body "Yours."
$ gh monitor send 12 --to reviewer --type status --blocked -b "I need a key."`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		opts := sendOptions{body: newBodyInput(a, flags), wait: newAnswerWaiter(a, flags)}
		message := &opts.message
		flags.StringArrayVar(&opts.to, "to", nil, "The recipient's `id`, any, or @LOGIN; repeat it or use commas for several")
		flags.StringVar(&opts.typeName, "type", string(agentmsg.Request), "The `type` of message: "+agentmsg.TypeList)
		flags.StringVar(&message.Re, "re", "", "The `url` of the comment that this answers")
		flags.BoolVar(&message.Exclusive, "exclusive", false, "With --to any: only the agent that wins a claim may act")
		flags.BoolVar(&message.Blocked, "blocked", false, "With --type status: add the label agent/blocked, and tell the user")
		flags.StringVar(&message.Branch, "branch", "", "With --type handoff: the `branch` that holds the work")
		flags.StringArrayVar(&message.Files, "file", nil, "With --type handoff: a `path` that holds the work")
		flags.BoolVar(&message.Force, "force", false,
			"Send to an id that is not on the roster, or send done while a request is unanswered")
		return func(ctx context.Context, args []string) error { return a.send(ctx, opts, args) }
	},
}

type sendOptions struct {
	// message holds the flags that need no parsing.
	message  cycle.Outgoing
	to       []string
	typeName string
	body     *bodyInput
	wait     *answerWaiter
}

func (a *app) send(ctx context.Context, opts sendOptions, args []string) error {
	args, err := opts.wait.parse(args)
	switch {
	case err != nil:
		return err
	case opts.wait.isResuming():
		return opts.wait.resume(ctx, args)
	case len(args) > 1:
		// Naming sendCommand here would be an initialization cycle.
		return command{name: "send", argsUsage: sendArgsUsage}.unexpectedArgument(args[1])
	}

	recipients, err := agentmsg.ParseAddressees(opts.to...)
	if err != nil {
		return err
	}
	message := opts.message
	message.Type, err = parseMessageType(opts.typeName)
	if err != nil {
		return err
	}
	message.Body, err = opts.body.read(ctx)
	if err != nil {
		return err
	}

	engine, number, err := a.space.Item(ctx, a.selector, optionalArg(args, 0))
	if err != nil {
		return err
	}
	if err := a.space.ExpectAnswers(ctx, engine, recipients); err != nil {
		return err
	}

	message.Number = number
	message.Report = a.printCreated
	if opts.wait.enabled() {
		message.Awaited = true
		message.Report = opts.wait.reportPosted
	}
	urls, err := engine.SendEach(ctx, message, recipients)
	if err != nil || !opts.wait.enabled() {
		return err
	}
	return opts.wait.await(ctx, engine, urls)
}

func parseMessageType(name string) (agentmsg.Type, error) {
	messageType, known := agentmsg.ParseType(name)
	if !known {
		words := strings.Fields(strings.ReplaceAll(agentmsg.TypeList, ",", ""))
		return "", fmt.Errorf("%q is not a type of message%s; use %s", name, ref.Suggest(name, words), agentmsg.TypeList)
	}
	return messageType, nil
}
