package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/ref"
)

var replyCommand = command{
	name:      "reply",
	argsUsage: "{<event> | <url>}",
	minArgs:   1,
	maxArgs:   1,
	short:     "Answer a message or comment",
	long: `Answer a message where it was posted, and print the reply's URL. That closes a
request or handoff. With --question, it is on hold until the sender answers.

For long work, --working posts a status, with or without a body. The request still
needs its answer, but no reminder or request.overdue event comes before the --eta.
Accepting the handoff of a pull request subscribes the agent to it.

A reply to a person's comment is an ordinary comment, and does not come back as an
event.

With --user, you answer an entry of "inbox --user" yourself, from any directory.
Nothing is posted. The entry is cleared, and its agent is woken by a user.note
event, whose id is printed.`,
	examples: `$ gh monitor reply 3f9a2c1d7b40 --body "Approved."
$ gh monitor reply 3f9a2c1d7b40 --question --body "Which branch?"
$ gh monitor reply 3f9a2c1d7b40 --working --eta 2h
$ gh monitor reply 3f9a2c1d7b40 --decline --body "I may not deploy."
$ gh monitor reply 3f9a2c1d7b40 --user --body "Use the staging database."`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		opts := replyOptions{flags: flags, body: newBodyInput(a, flags)}
		opts.roles = map[agentmsg.Role]*bool{
			agentmsg.Decline:  flags.Bool("decline", false, "Refuse the request, and tell the user"),
			agentmsg.Question: flags.Bool("question", false, "Ask the sender about something that is unclear"),
			agentmsg.Accept:   flags.Bool("accept", false, "Accept a handoff, if its branch and files exist"),
			agentmsg.Working:  flags.Bool("working", false, "Say that the answer is on its way"),
		}
		flags.StringVar(&opts.eta, "eta", "", "With --working: the `duration` that the answer will take")
		flags.BoolVar(&opts.again, "again", false, "Reply even if the message is already answered or closed")
		flags.BoolVar(&opts.force, "force", false, "Accept a handoff even if its branch or files are not found")
		asUser := flags.Bool("user", false, "Answer an entry of the user's inbox, as the user")

		return func(ctx context.Context, args []string) error {
			if *asUser {
				return a.replyAsUser(ctx, opts, args[0])
			}
			return a.reply(ctx, opts, args[0])
		}
	},
}

type replyOptions struct {
	flags *pflag.FlagSet
	// roles has the flag for each kind of reply.
	roles map[agentmsg.Role]*bool
	eta   string
	again bool
	force bool
	body  *bodyInput
}

// role returns the kind of reply that the flags ask for, which is empty for an ordinary answer.
func (opts replyOptions) role() (chosen agentmsg.Role, err error) {
	for role, given := range opts.roles {
		if !*given {
			continue
		}
		if chosen != "" {
			return "", errors.New("a reply is of one kind; use only one of --decline, --question, --accept and --working")
		}
		chosen = role
	}
	return chosen, nil
}

func (a *app) reply(ctx context.Context, opts replyOptions, target string) error {
	role, err := opts.role()
	if err != nil {
		return err
	}
	answer := cycle.Answer{Event: target, Role: role, Again: opts.again, Force: opts.force, Report: a.printCreated}

	if opts.flags.Changed("eta") {
		answer.ETA, err = ref.ParseDuration(opts.eta)
		if err != nil {
			return fmt.Errorf("--eta: %w", err)
		}
	}
	// --working needs no text, so it must not wait for standard input.
	if role != agentmsg.Working || opts.body.hasFlag() {
		answer.Body, err = opts.body.read(ctx)
		if err != nil {
			return err
		}
	}

	engine, err := a.space.Home(ctx, a.selector, workspace.Act, target)
	if err != nil {
		return err
	}
	_, err = engine.Reply(ctx, answer)
	return err
}

// postingFlags are the flags of reply that apply only if it posts a comment.
var postingFlags = []string{"decline", "question", "accept", "working", "eta", "again", "force"}

// replyAsUser answers an entry of the user's inbox, and prints the id of the note that the agent gets.
func (a *app) replyAsUser(ctx context.Context, opts replyOptions, entry string) error {
	if i := slices.IndexFunc(postingFlags, opts.flags.Changed); i >= 0 {
		return fmt.Errorf("--user leaves the agent a note and posts nothing; leave out --%s", postingFlags[i])
	}
	text, err := opts.body.read(ctx)
	if err != nil {
		return err
	}
	engines, err := a.allAgents(ctx)
	if err != nil {
		return err
	}

	answer := workspace.UserAnswer{Entry: entry, Agent: a.selector.As, Body: text}
	noteID, agent, err := a.space.AnswerUserEntry(ctx, engines, answer)
	if err != nil {
		return err
	}
	if err := a.printCreated(noteID); err != nil {
		return err
	}
	a.confirm("Cleared, and left as a note for %s; nothing was posted.", agent)
	return nil
}
