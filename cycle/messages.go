package cycle

import (
	"cmp"
	"context"

	"gh-monitor/cycle/internal/messaging"
)

// Outgoing is a message to send.
type Outgoing messaging.Outgoing

// Answer is a reply to an event.
type Answer messaging.Answer

// Cancellation asks to withdraw one of the agent's own requests or handoffs.
type Cancellation messaging.Cancellation

// Cancelled holds the URLs of the comments that a cancellation has posted.
type Cancelled messaging.Cancelled

// Claim is the result of an attempt to claim a request.
type Claim messaging.Claim

// The results of a claim.
const (
	Won       = messaging.Won
	Lost      = messaging.Lost
	Undecided = messaging.Undecided
)

// Send posts a message and returns its URL. The post is recorded before it is made,
// so that sending the same message again after a failure never makes a second comment.
func (e *Engine) Send(ctx context.Context, o Outgoing) (url string, err error) {
	urls, err := e.SendEach(ctx, o, []string{o.To})
	if len(urls) == 0 {
		return "", err
	}
	return urls[0], err
}

// SendEach is like Send, but posts one message to each of the recipients and ignores o.To. It posts nothing
// unless all of them are valid.
func (e *Engine) SendEach(ctx context.Context, o Outgoing, recipients []string) (urls []string, err error) {
	a, err := e.open()
	if err != nil {
		return nil, err
	}
	return messaging.Send(ctx, a, messaging.Outgoing(o), recipients)
}

// Cancel withdraws a request in its thread, and sends it to a new recipient if c.Reassign is set. It is safe
// to run again.
func (e *Engine) Cancel(ctx context.Context, c Cancellation) (Cancelled, error) {
	a, err := e.open()
	if err != nil {
		return Cancelled{}, err
	}
	result, err := messaging.Cancel(ctx, a, messaging.Cancellation(c))
	return Cancelled(result), err
}

// Reply answers an event in its thread and returns the comment's URL. A message gets a response with a
// header. Any other event gets a plain comment.
func (e *Engine) Reply(ctx context.Context, answer Answer) (url string, err error) {
	a, err := e.open()
	if err != nil {
		return "", err
	}
	return messaging.Reply(ctx, a, messaging.Answer(answer))
}

// Claim tries to win a request that is addressed to any agent. The trusted claim with the lowest comment id
// wins. This assumes that a comment is visible within claim_wait of getting its id.
func (e *Engine) Claim(ctx context.Context, name string) (Claim, error) {
	a, err := e.open()
	if err != nil {
		return Claim{}, err
	}
	claim, err := messaging.TryClaim(ctx, a, name)
	switch claim.Result {
	case Won:
		claim.Next = e.command("reply", claim.Event, "--body") + placeholder
	case Undecided:
		claim.Next = cmp.Or(claim.Next, e.command("claim", cmp.Or(claim.Event, name)))
	}
	return Claim(claim), err
}
