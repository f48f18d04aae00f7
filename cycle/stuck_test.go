package cycle_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// These tests are for the guarantee "Never stuck". An operation that waited for
// the forge here would run into patient's deadline, and fail.

// patient is a context that ends before a request to a hung forge does.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), forge.RequestTimeout-5*time.Second)
	t.Cleanup(cancel)
	return ctx
}

// hangIn starts an operation, and returns once it is waiting for a forge that never answers.
func (s *fixture) hangIn(operation func(context.Context)) {
	waiting := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(waiting) })
	s.github.Server.Before(func(ghtest.Request) { arrive() })
	lift := s.github.Server.Fail(ghtest.Fault{Hang: true})

	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { operation(ctx) })
	s.Cleanup(func() {
		cancel()
		running.Wait()
		lift()
	})
	<-waiting
}

// wrapClients has the machine's agents reach the forge through a changed client.
func (s *fixture) wrapClients(change func(*forge.Client)) {
	plain := s.machine.Client
	s.machine.Client = func(agent settings.Agent, host string) (*forge.Client, error) {
		client, err := plain(agent, host)
		if err != nil {
			return nil, err
		}
		changed := *client
		change(&changed)
		return &changed, nil
	}
}

func (s *fixture) subscribe(a *cycletest.Agent) cycle.Watched {
	s.Helper()
	made, err := a.Watch(ctx, cycle.WatchRequest{Subject: ref.Ref{Repo: s.Repo(), Number: s.item}, Subscribe: true})
	a.Must(err)
	return made
}

func TestNeverStuckWhenTheConsumerRepliesToEachEvent(t *testing.T) {
	onBoth(t, func(s *fixture) {
		for range 6 {
			s.Comment(forgetest.Owner, s.item, request+strings.Repeat("x", 15<<10))
		}
		report, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{Hand: func(events []event.Event) (int, error) {
			for _, e := range events {
				if _, err := s.reviewer.Reply(patient(s.T), cycle.Answer{Event: e.ID, Body: "Done."}); err != nil {
					return 0, err
				}
			}
			return len(events), nil
		}})
		s.reviewer.Must(err)
		s.equal("delivered", report.Delivered, 6)
		s.equal("comments", len(s.Bodies(s.item)), 12)
		s.expectInbox(s.reviewer, "")
	})
}

func TestNeverStuckBehindAConcurrentReadThatHangs(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	_, asked := s.ask()
	subscription := s.subscribe(s.reviewer)
	s.Comment(forgetest.Owner, s.item, request)
	_, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{})
	s.reviewer.Must(err)
	s.advance(10 * time.Minute)
	s.hangIn(func(ctx context.Context) { _, _ = s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{}) })

	ctx := patient(t)
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{asked.ID}, "", "Not now."))
	_, err = s.reviewer.Unwatch(ctx, subscription.ID, ref.Ref{})
	s.reviewer.Must(err)
	_, err = s.reviewer.Watch(ctx, cycle.WatchRequest{Due: s.local.Now().Add(time.Second)})
	s.reviewer.Must(err)
	s.local.Advance(time.Second)

	// This is the cycle that a hook runs.
	var events []event.Event
	report, err := s.reviewer.Cycle(ctx, cycle.Due, cycletest.Into(&events))
	s.reviewer.Must(err)
	s.reviewer.Must(report.Unread)
	s.reviewer.Must(ctx.Err())
	s.equal("events", cycletest.Brief(events), "message.request time.fired")
}

func TestNeverStuckBehindAConcurrentWatchOfAnotherAgent(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.hangIn(func(ctx context.Context) {
		_, _ = s.builder.Watch(ctx, cycle.WatchRequest{Subject: ref.Ref{Repo: s.Repo(), Number: s.item}})
	})
	for _, a := range []*cycletest.Agent{s.reviewer, s.builder} {
		_, err := a.Watch(patient(t), cycle.WatchRequest{Due: s.local.Now().Add(time.Minute)})
		a.Must(err)
	}
}

func TestAWaitWhoseReadHangsFiresAConcurrentTimer(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.advance(10 * time.Minute)
	heard := make(chan []event.Event, 1)
	s.hangIn(func(ctx context.Context) {
		var events []event.Event
		_, _ = s.reviewer.Wait(ctx, cycle.Waiting{Delivery: cycletest.Into(&events)})
		heard <- events
	})

	_, err := s.reviewer.Watch(ctx, cycle.WatchRequest{Due: s.local.Now().Add(time.Second)})
	s.reviewer.Must(err)
	select {
	case events := <-heard:
		s.equal("events", cycletest.Brief(events), "time.fired")
	case <-patient(t).Done():
		t.Fatal("the timer waited for the read")
	}
}

func TestDeliveryDoesNotWaitForAReactionThatHangs(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.machine.HeadStart = 10 * time.Millisecond
	comment := s.Comment(forgetest.Owner, s.item, request)
	lift := s.github.Server.Fail(ghtest.Fault{Method: http.MethodPost, Path: "/reactions", Hang: true})

	ctx := patient(t)
	var events []event.Event
	_, err := s.reviewer.Cycle(ctx, cycle.All, cycletest.Into(&events))
	s.reviewer.Must(err)
	s.reviewer.Must(ctx.Err())
	s.equal("events", cycletest.Brief(events), "message.request")

	lift()
	s.expectDelivery(s.reviewer, "")
	s.expectEyes(comment, forgetest.Writer)
}

// silentFeed is a forge on which one feed runs into its time-out.
type silentFeed struct {
	forge.Bus
	name string
}

var errTimeout = forge.Errorf(forge.Unavailable, "try again", "no answer: %w", context.DeadlineExceeded)

func (b silentFeed) Items(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Item], error) {
	if b.name == "items" {
		return forge.Batch[forge.Item]{}, errTimeout
	}
	return b.Bus.Items(ctx, repo, from)
}

func (b silentFeed) InlineComments(context.Context, forge.Repo, forge.Cursor) (forge.Batch[forge.Comment], error) {
	return forge.Batch[forge.Comment]{}, errTimeout
}

func TestAHostThatTimedOutIsNotAskedAgainInThatCycle(t *testing.T) {
	contents := map[string]string{"items": "issues and pull requests", "inline": "review comments"}
	for feed, requestsBefore := range map[string]int{"items": 0, "inline": 1} {
		t.Run(feed, func(t *testing.T) {
			s := onGitHub(t)
			s.subscribe(s.reviewer)
			s.Comment(forgetest.Owner, s.item, request)
			plain := s.machine.Client
			s.wrapClients(func(client *forge.Client) { client.Bus = silentFeed{client.Bus, feed} })

			before := s.Requests()
			_, unread := s.reviewer.Try(cycle.All)
			s.refused("cannot read the "+contents[feed]+" of")("", unread)
			s.equal("requests", s.Requests()-before, requestsBefore)

			s.machine.Client = plain
			s.expectDelivery(s.reviewer, "message.request")
		})
	}
}

func TestAPlainCycleDeliversWhatIsLoggedDuringAConcurrentReadThatHangs(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.machine.HeadStart = 10 * time.Millisecond
	s.Comment(forgetest.Owner, s.item, request)
	_, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{})
	s.reviewer.Must(err)
	s.hangIn(func(ctx context.Context) { _, _ = s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{}) })

	// It would go on to wait for its own turn to read.
	ctx, cancel := context.WithCancel(patient(t))
	defer cancel()
	report, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{Hand: func(events []event.Event) (int, error) {
		s.reviewer.Must(ctx.Err())
		cancel()
		return len(events), nil
	}})
	s.reviewer.Must(err)
	s.equal("delivered", report.Delivered, 1)
}

// slowOnce is a forge that leaves the first read of an item unanswered.
type slowOnce struct {
	forge.Threads
	first *sync.Once
}

func (t slowOnce) Item(ctx context.Context, repo forge.Repo, number int) (item forge.Item, err error) {
	t.first.Do(func() { err = errTimeout })
	if err != nil {
		<-ctx.Done()
		return item, err
	}
	return t.Threads.Item(ctx, repo, number)
}

func TestALabelThatMissedTheHeadStartIsSetAfterTheDelivery(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	asked, _ := s.ask()
	s.expectDelivery(s.builder, "")
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, asked.URL))

	first := &sync.Once{}
	s.wrapClients(func(client *forge.Client) { client.Threads = slowOnce{client.Threads, first} })
	s.machine.HeadStart = 0
	s.expectDelivery(s.builder, "message.response[handwritten]")
	s.expectLabels()
	s.equal("warnings", s.machine.Warnings(), "")
}
