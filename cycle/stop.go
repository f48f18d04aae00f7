package cycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

// Farewell is what stopping an agent does, or would do.
type Farewell struct {
	Done      []Parting `json:"done"`
	Unlabel   []int     `json:"unlabel"` // items on which the agent no longer holds a label
	Watches   []string  `json:"watches"` // ids of those that end
	LooseEnds []Debt    `json:"loose_ends"`
	ForUser   []Entry   `json:"for_user"` // what stays in the human's inbox
}

// Parting is a done that the agent posts.
type Parting struct {
	Number int    `json:"number"`
	To     string `json:"to"`
	URL    string `json:"url,omitempty"`
}

// Stop winds the agent down and archives it. If a thread cannot be read or a
// done cannot be posted, the agent stays active, so that stop can be run again.
func (e *Engine) Stop(ctx context.Context, dryRun bool) (f Farewell, err error) {
	work := func(s *session) error {
		if f, err = s.planFarewell(ctx); err != nil || dryRun {
			return err
		}
		return s.leave(ctx, &f)
	}
	if !dryRun {
		return f, e.update(ctx, work)
	}
	s, err := e.view()
	if err == nil {
		err = work(s)
	}
	return f, err
}

func (s *session) planFarewell(ctx context.Context) (f Farewell, err error) {
	numbers := maps.Clone(s.index())
	for key := range s.stakes.rows {
		numbers[itemNumber(key)] = nil
	}
	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		if err := s.planParting(ctx, number, &f); err != nil && !forge.Is(err, forge.NotFound) {
			return f, fmt.Errorf("#%d: %w", number, err)
		}
	}
	for id, w := range s.watches.all() {
		if w.Kind != watch.Feedback {
			f.Watches = append(f.Watches, id)
		}
	}
	f.ForUser = s.listed(s.entries(func(en entry) bool { return en.Mark.User }))
	f.LooseEnds = append(s.debts(), f.LooseEnds...)
	dropped, err := s.everything(func(en entry) bool { return en.asks() && en.Mark.Acked && en.Mark.Outcome != string(bus.Taken) })
	for _, en := range dropped {
		if m, known := s.messages.get(en.Mark.Comment.Key()); !known || s.thread(m.Number).Standing(m, s.Agent.ID).Pending() {
			f.LooseEnds = append(f.LooseEnds, debtOf(en, en.Mark.Outcome))
		}
	}
	return f, err
}

func (s *session) planParting(ctx context.Context, number int, f *Farewell) error {
	stake := s.stakes.at(itemKey(number))
	if stake == (stakeRow{}) && !s.thread(number).Holds(s.Agent.ID) {
		return nil
	}
	if err := s.connectBus(ctx); err != nil {
		return err
	}
	item, err := s.item(ctx, number)
	if err == nil {
		_, err = s.review(ctx, number, "")
	}
	if err != nil {
		return err
	}
	t := s.thread(number)
	if stake.Awaiting || stake.Blocked || s.awaits(t) {
		f.Unlabel = append(f.Unlabel, number)
	}
	for _, m := range t.Owed(s.Agent.ID) {
		if told, err := s.find(s.self.MessageID(m.Key())); err == nil && len(told) == 0 { // no cycle has seen it yet
			f.LooseEnds = append(f.LooseEnds, debtOn(m))
		}
	}
	for _, peer := range t.Finished(s.Agent.ID) {
		if item.Open && !s.agent.Archived {
			f.Done = append(f.Done, Parting{Number: number, To: peer})
		}
	}
	return nil
}

func (s *session) leave(ctx context.Context, f *Farewell) (err error) {
	for i, parting := range f.Done {
		f.Done[i].URL, err = s.say(ctx, letter{repo: s.Repo(), item: s.fetched[parting.Number], message: agentmsg.Message{
			Header: agentmsg.Header{From: s.Agent.ID, To: parting.To, Type: agentmsg.Done},
			Body:   s.Agent.ID + " is stopping. Every request between us here has been answered.",
		}})
		if err != nil && !forge.Is(err, forge.Forbidden) {
			return fmt.Errorf("#%d: %w", parting.Number, err)
		} else if err != nil {
			s.Warn(fmt.Errorf("could not say done on #%d: %w", parting.Number, err))
		}
	}
	s.agent.Archived = true
	for _, id := range f.Watches {
		s.watches.drop(id)
	}
	for _, number := range f.Unlabel {
		s.queueLabels(number)
	}
	if err := s.commit(); err != nil {
		return err
	}
	s.runEffects(ctx)
	if slices.ContainsFunc(f.Unlabel, func(number int) bool { return s.effects.at(labelEffect(number)).Number != 0 }) {
		return errors.New("the agent is archived, but some labels are still on; run `gh monitor stop` again to remove them")
	}
	return nil
}

// Activate brings back an agent that is archived or has met its stop condition.
// It also shows that the log can be written.
func (e *Engine) Activate(ctx context.Context) error {
	return e.update(ctx, func(s *session) error {
		if s.agent.Archived {
			for number := range s.index() {
				if len(s.thread(number).Awaited(s.Agent.ID)) > 0 {
					s.stakes.edit(itemKey(number), func(stake *stakeRow) { stake.Awaiting = true })
					s.queueLabels(number)
				}
			}
		}
		s.agent.Archived, s.agent.Stopped, s.agent.Started = false, "", s.now()
		if s.agent.RepoID == "" {
			s.agent.RepoID = s.Agent.Repository.ID
		}
		return nil
	})
}

// Archived reports whether stop has been run for the agent.
func (e *Engine) Archived() bool {
	s, err := e.view()
	return err == nil && s.agent.Archived
}

// ended says why there is nothing more to wait for, if so.
func (s *session) ended() string {
	switch {
	case s.agent.Archived:
		return s.active().Error()
	case s.agent.Stopped != "" && s.agent.Stopped == s.Profile.Until:
		return fmt.Sprintf("the stop condition %s is met; `%s` starts again", s.agent.Stopped, s.command("init"))
	}
	return ""
}

func (s *session) meetCondition(summary string) {
	if s.agent.Stopped == s.Profile.Until {
		return
	}
	s.agent.Stopped = s.Profile.Until
	s.raise(event.Event{
		ID: s.self.EventID("stopped", s.Agent.ID, fmt.Sprint(s.agent.Seq)), Type: event.Stopped, Time: s.now(), Repo: s.Repo().String(),
		Audience: event.Agent, Summary: "the stop condition is met: " + summary, Reason: s.Profile.Until,
	}, mark{Due: true})
}

// checkDone looks among the events after seq. A done from before init, which the
// look-back may bring, was said to some earlier agent.
func (p *busPoll) checkDone(seq int64) {
	who, ok := strings.CutPrefix(p.Profile.Until, settings.UntilDone)
	if !ok {
		return
	}
	started := p.forgeNow.Add(-p.now().Sub(p.agent.Started)).Add(-p.Profile.Overlap)
	for _, en := range p.entries(func(en entry) bool { return en.Mark.Seq > seq && en.Event.Type == event.Done }) {
		if (who == en.Event.From || who == agentmsg.Any) && (p.agent.Started.IsZero() || !en.Event.Time.Before(started)) {
			p.meetCondition(en.Event.From + " is done")
		}
	}
}

func (p *busPoll) checkAllClosed(ctx context.Context) error {
	allClosed := func() bool { return !slices.ContainsFunc(slices.Collect(maps.Values(p.items.rows)), itemRow.watched) }
	if p.Profile.Until != settings.UntilClosed || p.agent.Stopped == p.Profile.Until || !p.agent.SawItem || !allClosed() {
		return nil
	}
	// The first cycle may not have listed them all.
	open, err := p.forge.Bus.OpenItems(ctx, p.Repo(), maxOpenItems)
	for _, item := range open {
		p.observe(item)
	}
	if err == nil && allClosed() {
		p.meetCondition("every watched item is closed")
	}
	return err
}
