package cycle

import (
	"fmt"

	"gh-monitor/cycle/watch"
)

// maxWakeTimers is how many timers that wake an agent may be outstanding on a machine.
const maxWakeTimers = 250

// held is a watch and the agent that holds it.
type held struct {
	watch.Watch
	by *Engine
}

// machineWatches lists the watches of every agent whose log can be read.
func (s *session) machineWatches() (all []held) {
	for _, w := range s.watches.rows {
		all = append(all, held{w, s.Engine})
	}
	for _, peer := range s.peers() {
		if view, err := peer.view(); err == nil {
			for _, w := range view.watches.rows {
				all = append(all, held{w, peer})
			}
		}
	}
	return all
}

// against reports whether a watch counts against an agent: its holder, and the
// child that made it.
func (h held) against(agent *Engine) bool {
	return h.by.Agent.Repository.Dir == agent.Agent.Repository.Dir && (h.by.Agent.ID == agent.Agent.ID || h.For == agent.Agent.ID)
}

// checkLimits refuses a watch that asker wants this agent to hold, if it is one too many.
func (s *session) checkLimits(w watch.Watch, asker *Engine) error {
	all := s.machineWatches()
	count := func(counts func(held) bool) (n int) {
		for _, h := range all {
			if counts(h) {
				n++
			}
		}
		return n
	}
	free := "end one with `gh monitor unwatch`"
	for _, agent := range []*Engine{asker, s.Engine} {
		most, name, what := agent.Profile.MaxWatches, "max_watches", "watches"
		if w.Kind == watch.Subscription {
			most, name, what = agent.Profile.MaxSubscriptions, "max_subscriptions", "subscriptions"
		}
		alike := func(h held) bool {
			return h.against(agent) && h.Kind != watch.Feedback && (h.Kind == watch.Subscription) == (w.Kind == watch.Subscription)
		}
		if w.Kind != watch.Feedback && count(alike) >= most {
			return fmt.Errorf("%s is at its limit of %d %s; %s, or raise %s", agent.Agent.ID, most, what, free, name)
		}
	}
	switch most := s.Profile.MaxMachineWatches; {
	case w.Kind != watch.Feedback && count(func(h held) bool { return h.Kind != watch.Feedback }) >= most:
		return fmt.Errorf("this machine is at its limit of %d watches; %s, or raise max_machine_watches", most, free)
	case w.Wake && count(func(h held) bool { return h.Wake }) >= maxWakeTimers:
		return fmt.Errorf("this machine is at its limit of %d timers that wake; %s", maxWakeTimers, free)
	case w.Kind == watch.Timer:
		return nil
	}
	return s.checkForgeLimit(w, all)
}

// checkForgeLimit counts reads: an agent's watches on one pull request share theirs.
func (s *session) checkForgeLimit(w watch.Watch, all []held) error {
	client, err := s.client(w.Repo)
	if err != nil {
		return err
	}
	most, what := client.Can.MaxPulls, "pull requests"
	if w.Subject().IsRun() {
		most, what = client.Can.MaxRuns, "runs"
	}
	reads := map[string]bool{}
	for _, h := range append(all, held{w, s.Engine}) {
		if h.Kind != watch.Timer && h.Repo.Host == w.Repo.Host && h.Subject().IsRun() == w.Subject().IsRun() {
			reads[h.by.Agent.Dir()+" "+s.sourceKey(h.Watch)] = true
		}
	}
	if most > 0 && len(reads) > most {
		return fmt.Errorf("the hourly budget of %s allows watching %d %s on one machine; end one with `gh monitor unwatch`", w.Repo.Host, most, what)
	}
	return nil
}
