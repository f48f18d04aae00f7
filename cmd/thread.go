package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
)

var threadCommand = command{
	name:      "thread",
	argsUsage: "[<number> | <url>]",
	maxArgs:   1,
	short:     "Show the conversation on a pull request or issue",
	long: `Show the title and state of a pull request or issue, and then its conversation in
order: the agents' messages, people's comments, and the state of each request. For
a pull request, also show its open review threads, checks, reviews and what blocks
it. Without an argument, it shows the current branch's pull request.

It needs no setup and changes nothing. Where you have no roster of trusted logins,
messages from anyone with write access count. Each sender is then marked unverified,
beside the login that wrote the comment. A message from any other login, or one that
the roster does not allow, is listed without its text and does not count.

To answer a listed comment or review thread, give its URL to reply.`,
	examples: `$ gh monitor thread
$ gh monitor thread 12 --limit 5
$ gh monitor thread octo/app#12 --json pull --jq '.pull.threads[].url'`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		limit := flags.IntP("limit", "L", cycle.DefaultTranscriptLimit,
			fmt.Sprintf("Only the newest `n` comments (default %d)", cycle.DefaultTranscriptLimit))
		export := newExporter[cycle.Transcript](a, flags)
		return func(ctx context.Context, args []string) error {
			if err := export.validate(); err != nil {
				return err
			}
			transcript, err := a.space.Transcript(ctx, a.selector, optionalArg(args, 0), *limit)
			if err != nil {
				return err
			}
			if export.enabled() {
				return export.printOne(render.ExactTranscript(transcript))
			}
			return a.print(render.Transcript(transcript, a.style(), a.space.Machine.Clock.Now()))
		}
	},
}
