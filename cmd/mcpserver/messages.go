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
	addTool(s, "reply", usesForge,
		`Answer an event in its thread; settles a request. Never only to acknowledge.`, (*call).reply)
	addTool(s, "cancel", usesForge, `Withdraw a request or handoff you sent.`, (*call).cancel)
	addTool(s, "claim", usesForge,
		`Claim an exclusive request first. Act only if won; retry if undecided.`, (*call).claim)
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
	recipients, err := agentmsg.ParseAddressees(args.To)
	if err != nil {
		return out, err
	}
	body, err := bodyText(args.Body)
	if err != nil {
		return out, err
	}
	wait, err := optionalDuration("wait", args.Wait)
	if err != nil {
		return out, err
	}

	e, number, err := c.workspace.Item(ctx, c.selector, args.Item)
	if err != nil {
		return out, err
	}
	if err := c.workspace.ExpectAnswers(ctx, e, recipients); err != nil {
		return out, err
	}

	message := cycle.Outgoing{
		Type:      cmp.Or(agentmsg.Type(args.Type), agentmsg.Request),
		Number:    number,
		Body:      body,
		Re:        args.Re,
		Exclusive: args.Exclusive,
		Blocked:   args.Blocked,
		Branch:    args.Branch,
		Files:     args.Files,
		Force:     args.Force,
		Awaited:   args.Wait != "",
	}
	urls, err := e.SendEach(ctx, message, recipients)
	if len(urls) > 0 {
		out.URL = urls[0]
	}
	if len(recipients) > 1 {
		out.URLs = urls
	}

	if err == nil && message.Awaited {
		out.answerWait = c.awaitAnswers(ctx, e, urls, wait)
	}
	return out, err
}

// optionalDuration parses the value of a named argument. An empty value is zero.
func optionalDuration(name, value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	duration, err := ref.ParseDuration(value)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return duration, nil
}

// replyRoles maps the kinds of a reply to their roles. A plain answer has none.
var replyRoles = map[string]agentmsg.Role{
	"decline":  agentmsg.Decline,
	"question": agentmsg.Question,
	"accept":   agentmsg.Accept,
	"working":  agentmsg.Working,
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

func (c *call) reply(ctx context.Context, args replyArgs) (postResult, error) {
	eta, err := optionalDuration("eta", args.ETA)
	if err != nil {
		return postResult{}, err
	}
	body, err := bodyText(args.Body)
	if err != nil {
		return postResult{}, err
	}
	e, err := c.workspace.Home(ctx, c.selector, workspace.Act, args.Event)
	if err != nil {
		return postResult{}, err
	}

	url, err := e.Reply(ctx, cycle.Answer{
		Event: args.Event,
		Role:  replyRoles[args.Kind],
		Body:  body,
		ETA:   eta,
		Again: args.Again,
		Force: args.Force,
	})
	return postResult{URL: url}, err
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
		cancellation.Reassign, err = agentmsg.ParseAddressee(args.Reassign)
		if err != nil {
			return out, err
		}
	}

	e, err := c.workspace.Home(ctx, c.selector, workspace.Speak, args.Event)
	if err != nil {
		return out, err
	}
	out.Cancelled, err = e.Cancel(ctx, cancellation)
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

// claim claims an exclusive request. A claim that runs out of time is undecided, rather than an error.
func (c *call) claim(ctx context.Context, args claimArgs) (out claimResult, err error) {
	e, err := c.workspace.Home(ctx, c.selector, workspace.Speak, args.Event)
	if err != nil {
		return out, err
	}
	out.Claim, err = e.Claim(ctx, args.Event)
	if !errors.Is(err, context.DeadlineExceeded) {
		return out, err
	}

	out.Claim = cycle.Claim{
		Result: cycle.Undecided,
		Event:  out.Event,
		Next:   e.Command(e.Agent, "claim", args.Event),
		Reason: fmt.Sprintf("the claim needs more than the %s that a call may take; "+
			"claim again, in a shell if claim_wait is that long", ref.Duration(c.Timeout)),
	}
	return out, nil
}
