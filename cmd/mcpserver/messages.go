package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/ref"
)

func (s *server) addMessageTools() {
	add(s, "send", acts, `Start a conversation with another agent: post a comment on a pull request or issue, and return its URL. The answer comes through cycle. `+
		`To answer an event, use reply. If it cannot tell whether the comment was posted, repeat the same call: that posts it once.`, (*call).send)
	add(s, "reply", acts, `Answer an event in its thread, and return the comment's URL. This settles a request or handoff; a question parks it until the answer comes. `+
		`A person's comment gets plain prose. Reply with a result, a refusal or a question, never only to acknowledge.`, (*call).reply)
	add(s, "claim", acts, `Win or lose an exclusive request to any, before doing its work. It takes about 30 seconds on GitHub. `+
		`Result won: do the work, then reply. lost: leave it alone. undecided: do not act, and claim again.`, (*call).claim)
}

type sendArgs struct {
	To        string   `json:"to" jsonschema:"The recipient's agent id, or any"`
	Body      string   `json:"body" jsonschema:"Markdown that a colleague with no other context can act on"`
	Item      string   `json:"item,omitempty" jsonschema:"The pull request or issue: a number such as \"12\", or a URL. Default: the current branch's pull request"`
	Type      string   `json:"type,omitempty" jsonschema:"Default: request" enum:"request response status handoff done"`
	Re        string   `json:"re,omitempty" jsonschema:"The URL of the comment that this answers"`
	Exclusive bool     `json:"exclusive,omitempty" jsonschema:"With to any: only the agent that wins a claim may act"`
	Blocked   bool     `json:"blocked,omitempty" jsonschema:"With type status: label the item agent/blocked"`
	Branch    string   `json:"branch,omitempty" jsonschema:"With type handoff: the branch that holds the work"`
	Files     []string `json:"files,omitempty" jsonschema:"With type handoff: the paths that hold the work"`
	Force     bool     `json:"force,omitempty" jsonschema:"Send to an id that is not on the roster, or say done with a request open"`
	target
}

type postResult struct {
	URL string `json:"url"`
	remarks
}

func bodyText(body string) (string, error) {
	text, err := disk.Text([]byte(body))
	if err != nil {
		return "", errors.New("the body holds a NUL character; leave it out")
	}
	return text, nil
}

func (c *call) send(ctx context.Context, args sendArgs) (out postResult, err error) {
	o := cycle.Outgoing{
		Type: cmp.Or(agentmsg.Type(args.Type), agentmsg.Request), Re: args.Re,
		Exclusive: args.Exclusive, Blocked: args.Blocked, Branch: args.Branch, Files: args.Files, Force: args.Force,
	}
	if o.To, err = agentmsg.ParseRecipient(args.To); err != nil {
		return out, err
	}
	if o.Body, err = bodyText(args.Body); err != nil {
		return out, err
	}
	var e *cycle.Engine
	if e, o.Number, err = c.space.Item(ctx, c.sel, args.Item); err == nil {
		out.URL, err = e.Send(ctx, o)
	}
	return out, err
}

type replyArgs struct {
	Event string `json:"event" jsonschema:"An event id or a comment URL"`
	Body  string `json:"body" jsonschema:"The answer, in Markdown"`
	Kind  string `json:"kind,omitempty" jsonschema:"Default: answer. decline refuses and tells the user; accept takes a handoff" enum:"answer decline question accept"`
	Again bool   `json:"again,omitempty" jsonschema:"Reply to something that is settled already"`
	Force bool   `json:"force,omitempty" jsonschema:"With kind accept: accept despite a discrepancy"`
	target
}

func (c *call) reply(ctx context.Context, args replyArgs) (out postResult, err error) {
	roles := map[string]agentmsg.Role{"decline": agentmsg.Decline, "question": agentmsg.Question, "accept": agentmsg.Accept}
	answer := cycle.Answer{Event: args.Event, Role: roles[args.Kind], Again: args.Again, Force: args.Force}
	if answer.Body, err = bodyText(args.Body); err != nil {
		return out, err
	}
	e, err := c.space.Home(ctx, c.sel, workspace.Act, args.Event)
	if err == nil {
		out.URL, err = e.Reply(ctx, answer)
	}
	return out, err
}

type claimArgs struct {
	Event string `json:"event" jsonschema:"The request's event id or comment URL"`
	target
}

type claimResult struct {
	cycle.Claim
	remarks
}

func (c *call) claim(ctx context.Context, args claimArgs) (out claimResult, err error) {
	e, err := c.space.Home(ctx, c.sel, workspace.Speak, args.Event)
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
