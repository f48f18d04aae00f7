package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/ref"
)

func (s *server) addMessageTools() {
	addTool(s, "send", usesForge, `Start a conversation with an agent, in a PR or issue comment.`, (*call).send)
	addTool(s, "reply", usesForge, `Answer an event in its thread; settles a request. Never only to acknowledge.`, (*call).reply)
	addTool(s, "cancel", usesForge, `Withdraw a request or handoff you sent.`, (*call).cancel)
	addTool(s, "claim", usesForge, `Claim an exclusive request first. Act only if won; retry if undecided.`, (*call).claim)
}

type sendArgs struct {
	To        string   `json:"to" jsonschema:"Ids (a,b), any or @login"`
	Body      string   `json:"body" jsonschema:"Markdown"`
	Item      string   `json:"item,omitempty" jsonschema:"Number or URL; default: branch's PR"`
	Type      string   `json:"type,omitempty" jsonschema:"Default: request" enum:"request response status handoff done"`
	Re        string   `json:"re,omitempty" jsonschema:"URL this answers"`
	Exclusive bool     `json:"exclusive,omitempty" jsonschema:"To any: only one may act"`
	Blocked   bool     `json:"blocked,omitempty" jsonschema:"With status: tell the user"`
	Branch    string   `json:"branch,omitempty" jsonschema:"Of a handoff"`
	Files     []string `json:"files,omitempty" jsonschema:"Of a handoff"`
	Force     bool     `json:"force,omitempty" jsonschema:"Allow unknown id, early done"`
	Wait      string   `json:"wait,omitempty" jsonschema:"For the answer, e.g. 40s"`
	agentArgs
}

type postResult struct {
	URL string `json:"url"`
	withWarnings
}

type sendResult struct {
	URL  string   `json:"url"`
	URLs []string `json:"urls,omitempty" jsonschema:"With several recipients: the comment for each"`
	answerWait
	withWarnings
}

func bodyText(body string) (string, error) {
	text, err := disk.Text([]byte(body))
	if err != nil {
		return "", errors.New("the body holds a NUL character; leave it out")
	}
	return text, nil
}

func (c *call) send(ctx context.Context, args sendArgs) (out sendResult, err error) {
	o := cycle.Outgoing{
		Type: cmp.Or(agentmsg.Type(args.Type), agentmsg.Request), Re: args.Re,
		Exclusive: args.Exclusive, Blocked: args.Blocked, Branch: args.Branch, Files: args.Files, Force: args.Force,
	}
	recipients, err := agentmsg.ParseAddressees(args.To)
	if err != nil {
		return out, err
	}
	if o.Body, err = bodyText(args.Body); err != nil {
		return out, err
	}
	var wait time.Duration
	if args.Wait != "" {
		if wait, err = ref.ParseDuration(args.Wait); err != nil {
			return out, fmt.Errorf("wait: %w", err)
		}
		o.Awaited = true
	}
	var e *cycle.Engine
	if e, o.Number, err = c.workspace.Item(ctx, c.selector, args.Item); err != nil {
		return out, err
	}
	if err := c.workspace.ExpectAnswers(ctx, e, recipients); err != nil {
		return out, err
	}

	urls, err := e.SendEach(ctx, o, recipients)
	if len(urls) > 0 {
		out.URL = urls[0]
	}
	if len(recipients) > 1 {
		out.URLs = urls
	}
	if err == nil && o.Awaited {
		out.answerWait = c.awaitAnswers(ctx, e, urls, wait)
	}
	return out, err
}

type replyArgs struct {
	Event string `json:"event" jsonschema:"Id or URL"`
	Body  string `json:"body,omitempty" jsonschema:"Markdown; optional if working"`
	Kind  string `json:"kind,omitempty" jsonschema:"accept: a handoff; working: before long work" enum:"answer decline question accept working"`
	ETA   string `json:"eta,omitempty" jsonschema:"With working, e.g. 2h"`
	Again bool   `json:"again,omitempty" jsonschema:"Even if settled"`
	Force bool   `json:"force,omitempty" jsonschema:"Accept despite a discrepancy"`
	agentArgs
}

func (c *call) reply(ctx context.Context, args replyArgs) (out postResult, err error) {
	roles := map[string]agentmsg.Role{
		"decline": agentmsg.Decline, "question": agentmsg.Question, "accept": agentmsg.Accept, "working": agentmsg.Working,
	}
	answer := cycle.Answer{Event: args.Event, Role: roles[args.Kind], Again: args.Again, Force: args.Force}
	if args.ETA != "" {
		if answer.ETA, err = ref.ParseDuration(args.ETA); err != nil {
			return out, fmt.Errorf("eta: %w", err)
		}
	}
	if answer.Body, err = bodyText(args.Body); err != nil {
		return out, err
	}
	e, err := c.workspace.Home(ctx, c.selector, workspace.Act, args.Event)
	if err == nil {
		out.URL, err = e.Reply(ctx, answer)
	}
	return out, err
}

type cancelArgs struct {
	Event    string `json:"event" jsonschema:"Its URL, or an event id"`
	Reassign string `json:"reassign,omitempty" jsonschema:"Resend to this agent"`
	Force    bool   `json:"force,omitempty" jsonschema:"Allow unknown id"`
	agentArgs
}

type cancelResult struct {
	cycle.Cancelled
	withWarnings
}

func (c *call) cancel(ctx context.Context, args cancelArgs) (out cancelResult, err error) {
	cancellation := cycle.Cancellation{Event: args.Event, Force: args.Force}
	if args.Reassign != "" {
		if cancellation.Reassign, err = agentmsg.ParseAddressee(args.Reassign); err != nil {
			return out, err
		}
	}
	e, err := c.workspace.Home(ctx, c.selector, workspace.Speak, args.Event)
	if err == nil {
		out.Cancelled, err = e.Cancel(ctx, cancellation)
	}
	return out, err
}

type claimArgs struct {
	Event string `json:"event" jsonschema:"Id or URL"`
	agentArgs
}

type claimResult struct {
	cycle.Claim
	withWarnings
}

func (c *call) claim(ctx context.Context, args claimArgs) (out claimResult, err error) {
	e, err := c.workspace.Home(ctx, c.selector, workspace.Speak, args.Event)
	if err != nil {
		return out, err
	}
	if out.Claim, err = e.Claim(ctx, args.Event); !errors.Is(err, context.DeadlineExceeded) {
		return out, err
	}
	out.Claim = cycle.Claim{
		Result: cycle.Undecided, Event: out.Event, Next: e.Command(e.Agent, "claim", args.Event),
		Reason: fmt.Sprintf("the claim needs more than the %s that a call may take; claim again, in a shell if claim_wait is that long", ref.Duration(c.Timeout)),
	}
	return out, nil
}
