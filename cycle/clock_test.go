package cycle_test

import (
	"context"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// wrongDate is a forge whose replies are dated an hour ahead while ahead says so.
type wrongDate struct {
	forge.Bus
	forge.Account
	ahead func() bool
}

func (w wrongDate) date(now time.Time) time.Time {
	if w.ahead() {
		return now.Add(time.Hour)
	}
	return now
}

func (w wrongDate) Resolve(ctx context.Context, repo forge.Repo) (forge.RepoInfo, error) {
	info, err := w.Account.Resolve(ctx, repo)
	info.Now = w.date(info.Now)
	return info, err
}

func (w wrongDate) Items(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Item], error) {
	batch, err := w.Bus.Items(ctx, repo, from)
	batch.Now = w.date(batch.Now)
	return batch, err
}

func (w wrongDate) Comments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	batch, err := w.Bus.Comments(ctx, repo, from)
	batch.Now = w.date(batch.Now)
	return batch, err
}

func (w wrongDate) InlineComments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	batch, err := w.Bus.InlineComments(ctx, repo, from)
	batch.Now = w.date(batch.Now)
	return batch, err
}

// skewDates dates every reply an hour ahead, until the returned function is called.
func (s *fixture) skewDates() (restore func()) {
	ahead := true
	s.wrapClients(func(client *forge.Client) {
		wrong := wrongDate{client.Bus, client.Account, func() bool { return ahead }}
		client.Bus, client.Account = wrong, wrong
	})
	return func() { ahead = false }
}

func TestNothingLostToADateThatIsAhead(t *testing.T) {
	t.Run("in one cycle, with a comment that shows late", func(t *testing.T) {
		s := onGitHub(t)
		s.github.Server.Set(func(sw *ghtest.Switches) { sw.ReadLag = 30 * time.Second })
		s.Comment(forgetest.Owner, s.item, request)
		s.github.Server.Set(func(sw *ghtest.Switches) { sw.ReadLag = 0 })
		s.advance(10 * time.Second)
		s.Comment(forgetest.Reader, s.item, "This moves the cursor.")

		restore := s.skewDates()
		heard := s.reviewer.Tick()
		restore()
		s.Comment(forgetest.Owner, s.item, request)
		s.advance(2 * time.Hour)
		s.equal("events", cycletest.Brief(append(heard, s.reviewer.Tick()...)), "message.request message.request")
	})

	t.Run("in every cycle", func(t *testing.T) {
		s := onGitHub(t)
		s.skewDates()
		for range 4 {
			s.Comment(forgetest.Owner, s.item, request)
			s.expectDelivery(s.reviewer, "message.request")
			s.advance(time.Minute)
		}
	})

	t.Run("in the first cycle", func(t *testing.T) {
		s := onGitHub(t)
		s.reviewer.Set("since=10m")
		s.reviewer.Wipe()
		restore := s.skewDates()
		s.expectDelivery(s.reviewer, "")
		restore()
		s.advance(time.Minute)
		s.Comment(forgetest.Owner, s.item, request)
		s.expectDelivery(s.reviewer, "message.request")
	})
}

// settingBack is a clock that is set back an hour during its first sleep, while the forge's goes on.
type settingBack struct {
	*forgetest.Clock
	forge *forgetest.Clock
	then  func()
}

func (c *settingBack) Sleep(ctx context.Context, d time.Duration) error {
	if c.then != nil {
		c.Advance(-time.Hour)
		c.then()
		c.then = nil
	}
	c.forge.Advance(d)
	return c.Clock.Sleep(ctx, d)
}

func TestFollowingGoesOnWhenTheClockIsSetBack(t *testing.T) {
	s := onGitHub(t)
	s.machine.Clock = &settingBack{s.local, s.forge, func() { s.Comment(forgetest.Owner, s.item, request) }}
	began := s.forge.Now()

	var waited time.Duration
	hand := func(events []event.Event) (int, error) {
		waited = s.forge.Now().Sub(began)
		return len(events), nil
	}
	report, err := s.reviewer.Wait(ctx, cycle.Waiting{
		Delivery: cycle.Delivery{Hand: hand}, Follow: true, Until: s.local.Now().Add(5 * time.Minute),
	})
	s.reviewer.Must(err)
	s.equal("delivered", report.Delivered, 1)
	s.equal("it came within two intervals", waited <= 2*time.Minute, true)
	s.equal("the length of the wait", s.forge.Now().Sub(began).Round(time.Minute), 5*time.Minute)
}
