package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// comment is the truth about a person's comment on a pull request.
type comment struct {
	body string
	id   string // of its event, once anyone has heard it
	// except is the agent that wrote it, or that gets it as a request.
	except *agent
	// hasReceipt is set if that agent wrote it with another tool.
	hasReceipt bool
}

// watched is the truth about a kept watch for new comments.
type watched struct {
	id     string
	number int
	// unheard holds the URLs of the comments that it must still bring to the agent.
	unheard map[string]bool

	ended bool
	// events holds the URLs of the events that it had added when it was ended.
	events map[string]bool
}

// liveWatches returns the agent's watches that have not been ended.
func (a *agent) liveWatches() []*watched {
	return slices.DeleteFunc(slices.Clone(a.watches), func(known *watched) bool { return known.ended })
}

// watchesInLog returns the ids of the log's watches, without the timers.
func (a *agent) watchesInLog() (ids []string) {
	status, err := a.Status()
	a.Must(err)
	for _, listed := range status.Watches {
		if listed.Kind != watch.Timer {
			ids = append(ids, listed.ID)
		}
	}
	return ids
}

// eventsInLog returns the URLs of the events that a watch has added.
func (a *agent) eventsInLog(watchID string) map[string]bool {
	entries, err := a.Log(func(e event.Event) bool { return e.Watch == watchID })
	a.Must(err)
	urls := map[string]bool{}
	for _, en := range entries {
		urls[en.URL] = true
	}
	return urls
}

// watch starts a watch on a pull request that the agent is not watching.
func (w *world) watch(a *agent) {
	number := pick(w, w.pulls)
	if slices.ContainsFunc(a.liveWatches(), func(known *watched) bool { return known.number == number }) {
		return
	}
	request := cycle.WatchRequest{
		Subject: ref.Ref{Repo: w.Repo(), Number: number},
		On:      []string{string(event.NewComment)},
		Keep:    true,
	}
	p := w.unluckyProcess(a)
	w.run(p, func() { _, _ = a.Watch(p.ctx, request) })

	// The command may have failed to read, or have died after its write.
	for _, id := range a.watchesInLog() {
		if !slices.ContainsFunc(a.watches, func(known *watched) bool { return known.id == id }) {
			a.watches = append(a.watches, &watched{id: id, number: number, unheard: map[string]bool{}})
			w.tally["watches"]++
		}
	}
}

// unwatch ends one of the agent's watches.
func (w *world) unwatch(a *agent) {
	live := a.liveWatches()
	if len(live) == 0 {
		return
	}
	ending := pick(w, live)

	p := w.unluckyProcess(a)
	survived := w.run(p, func() {
		_, err := a.Unwatch(p.ctx, ending.id, ref.Ref{})
		w.must(p, err)
	})
	if !survived && slices.Contains(a.watchesInLog(), ending.id) {
		return // it died before its write
	}

	ending.ended = true
	ending.events = a.eventsInLog(ending.id)
	// What it had recorded is still delivered. The rest need not be.
	unheardBefore := len(ending.unheard)
	maps.DeleteFunc(ending.unheard, func(url string, _ bool) bool { return !ending.events[url] })

	justFetched := p.paused != nil && slices.Contains(p.paused.fetchedPulls, ending.number)
	if justFetched && len(ending.unheard) < unheardBefore {
		w.tally[unwatchBeforeApply]++
	}
}

// setTimer sets a timer, which needs no forge and so must wait for none.
func (w *world) setTimer(a *agent) {
	p := w.luckyProcess(a)
	w.run(p, func() {
		timer, err := a.Watch(p.ctx, cycle.WatchRequest{Due: a.Clock.Now().Add(time.Minute)})
		w.must(p, err)
		a.timers[timer.ID] = true
	})
}

// review is an ordinary comment on a pull request.
func (w *world) review() {
	number := pick(w, w.pulls)
	body := fmt.Sprintf("Comment %d.", len(w.comments))
	w.enterComment(number, w.Comment(supervisor, number, body).URL, body, nil)
	w.tally[ordinaryComments]++
}

// enterComment records a comment with no header, which all who watch its item must hear, except perhaps one agent.
func (w *world) enterComment(number int, url, body string, except *agent) {
	w.comments[url] = &comment{body: body, except: except}
	w.tracef("comment %q at %s", body, url)
	for _, a := range w.agents {
		for _, live := range a.liveWatches() {
			if live.number == number && a != except {
				live.unheard[url] = true
			}
		}
	}
}

// checkComment checks a comment that is being handed over. Since it has one id,
// the check on ids shows that it is delivered once.
func (w *world) checkComment(a *agent, e event.Event) {
	c := w.comments[e.URL]
	switch {
	case c == nil || c.body != e.Body:
		w.broke(attributed, "%s heard a comment that no person wrote: %+v", a.id, e)
	case c.except == a:
		w.broke(recordedOnce, "%s had its own post, or a request to it, as a new comment: %+v", a.id, e)
	case c.id != "" && c.id != e.ID:
		w.broke(recordedOnce, "%s has the ids %s and %s", e.URL, c.id, e.ID)
	}
	c.id = e.ID
	w.tally[commentsHandedOver]++
}

// checkWatches checks that the log has the watches that were not ended, and
// that the others have added no event since.
func (w *world) checkWatches(a *agent) {
	inLog := a.watchesInLog()
	for _, known := range a.watches {
		present := slices.Contains(inLog, known.id)
		switch {
		case !known.ended && !present:
			w.broke(nothingLost, "%s's watch on #%d is gone", a.id, known.number)
		case known.ended && present:
			w.broke(nothingUndone, "%s's watch on #%d is back", a.id, known.number)
		}
	}

	entries, err := a.Log(func(e event.Event) bool { return e.Watch != "" })
	a.Must(err)
	for _, en := range entries {
		for _, known := range a.watches {
			if known.id == en.Watch && known.ended && !known.events[en.URL] {
				w.broke(nothingUndone, "%s's watch on #%d added an event after it was ended: %+v", a.id, known.number, en.Event)
			}
		}
	}
}

// checkWatchesWereHeard checks, at the end of a history, that no comment or timer is still to come.
func (w *world) checkWatchesWereHeard(a *agent) {
	for _, known := range a.watches {
		if len(known.unheard) > 0 {
			w.broke(nothingLost, "%s never heard the comments %q", a.id, slices.Sorted(maps.Keys(known.unheard)))
		}
	}
	if len(a.timers) > 0 {
		w.broke(nothingLost, "%d of %s's timers never fired", len(a.timers), a.id)
	}
}
