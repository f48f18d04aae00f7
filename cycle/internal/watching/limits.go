package watching

import (
	"fmt"

	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

const (
	// maxWakeTimers is how many timers that wake an agent may be outstanding on a machine.
	maxWakeTimers = 250
	howToFreeOne  = "end one with `gh monitor unwatch`"
)

// heldWatch is a watch and the agent that holds it.
type heldWatch struct {
	watch.Watch
	holder settings.Agent
}

type heldWatches []heldWatch

// machineWatches lists the watches of every agent whose log can be read.
func machineWatches(a *agent.Agent) (all heldWatches) {
	everyone := func(settings.Agent, settings.Profile) bool { return true }
	for _, holder := range append(a.Peers(everyone), a) {
		for w := range holder.View().Watches.Values() {
			all = append(all, heldWatch{Watch: w, holder: holder.Identity})
		}
	}
	return all
}

// count returns the number of watches that match. It leaves out automatic feedback, which counts against no
// limit in the settings.
func (all heldWatches) count(matches func(heldWatch) bool) (n int) {
	for _, h := range all {
		if h.Kind != watch.Feedback && matches(h) {
			n++
		}
	}
	return n
}

// checkLimits returns an error if a new watch would exceed the limit of its holder, of the agent that asks
// for it, of the machine or of the forge.
func checkLimits(holder, requester *agent.Agent, w watch.Watch) error {
	all := machineWatches(holder)
	for _, a := range []*agent.Agent{requester, holder} {
		if err := all.checkAgentLimit(a, w); err != nil {
			return err
		}
	}

	switch limit := holder.Profile.MaxMachineWatches; {
	case all.count(func(heldWatch) bool { return true }) >= limit:
		return fmt.Errorf("this machine is at its limit of %d watches; %s, or raise max_machine_watches",
			limit, howToFreeOne)
	case w.Wake && all.count(func(h heldWatch) bool { return h.Wake }) >= maxWakeTimers:
		return fmt.Errorf("this machine is at its limit of %d timers that wake; %s", maxWakeTimers, howToFreeOne)
	case w.Kind == watch.Timer:
		return nil
	}
	return all.checkForgeLimit(holder, w)
}

// checkAgentLimit returns an error if an agent may have no more watches of w's kind. It counts those that the
// agent holds, and those that it made for its parent.
func (all heldWatches) checkAgentLimit(a *agent.Agent, w watch.Watch) error {
	subscribing := w.Kind == watch.Subscription
	limit, setting, what := a.Profile.MaxWatches, "max_watches", "watches"
	if subscribing {
		limit, setting, what = a.Profile.MaxSubscriptions, "max_subscriptions", "subscriptions"
	}
	n := all.count(func(h heldWatch) bool {
		sameRepo := h.holder.Repository.Dir == a.Identity.Repository.Dir
		return sameRepo && (h.holder.ID == a.ID || h.For == a.ID) && (h.Kind == watch.Subscription) == subscribing
	})
	if n >= limit {
		return fmt.Errorf("%s is at its limit of %d %s; %s, or raise %s", a.ID, limit, what, howToFreeOne, setting)
	}
	return nil
}

// checkForgeLimit returns an error if the forge's quota allows no more pull requests or runs to be watched
// from this machine. It counts sources, since an agent's watches on one pull request share their reads.
func (all heldWatches) checkForgeLimit(a *agent.Agent, w watch.Watch) error {
	client, err := a.Client(w.Repo.Host)
	if err != nil {
		return err
	}

	isRun := w.Subject().IsRun()
	limit, what := client.Can.MaxPulls, "pull requests"
	if isRun {
		limit, what = client.Can.MaxRuns, "runs"
	}

	sources := map[string]bool{a.Identity.Dir() + " " + schedule.KeyOf(w): true}
	for _, h := range all {
		if h.Kind != watch.Timer && h.Repo.Host == w.Repo.Host && h.Subject().IsRun() == isRun {
			sources[h.holder.Dir()+" "+schedule.KeyOf(h.Watch)] = true
		}
	}

	if limit > 0 && len(sources) > limit {
		return fmt.Errorf("the hourly budget of %s allows watching %d %s on one machine; %s",
			w.Repo.Host, limit, what, howToFreeOne)
	}
	return nil
}
