package cycle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// Status is an agent's counts, watches and open requests, as its log has them.
type Status struct {
	Agent string `json:"agent"`
	Repo  string `json:"repo"`
	// State is active, degraded, stopped or archived.
	State       string        `json:"state"`
	Items       int           `json:"items"`
	Opened      []int         `json:"opened"` // recently
	Received    int           `json:"received"`
	Handled     int           `json:"handled"`
	Sent        int           `json:"sent"`
	Undelivered int           `json:"undelivered"`
	Owed        []OpenRequest `json:"owed"`
	Awaited     []OpenRequest `json:"awaited"`
	Declines    []Entry       `json:"declines"`
	Escalations []Entry       `json:"escalations"`
	Watches     []WatchStatus `json:"watches"`
	Links       []LinkStatus  `json:"links"`
	Batches     []Batch       `json:"batches"`
	Quota       []forge.Quota `json:"quota"`
	LastCycle   time.Time     `json:"last_cycle,omitzero"`
	NextDue     time.Time     `json:"next_due,omitzero"`
	Error       string        `json:"error,omitempty"` // of the last read
}

// OpenRequest is an unanswered request, handoff or question, to or from the agent.
type OpenRequest struct {
	ID     string    `json:"id,omitempty"`
	Number int       `json:"number"`
	URL    string    `json:"url"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Type   string    `json:"type"`
	State  string    `json:"state"`
	Since  time.Time `json:"since"`
	// Holder is the agent that has claimed it or is working on it, and Until is when that agent expects to
	// answer.
	Holder string    `json:"holder,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Summary describes an entry of StopReport.LooseEnds that is not a request.
	Summary string `json:"summary,omitempty"`
}

// WatchStatus is one watch.
type WatchStatus struct {
	ID          string       `json:"id"`
	Kind        watch.Kind   `json:"kind"`
	Subject     string       `json:"subject,omitempty"`
	URL         string       `json:"url,omitempty"`
	On          []event.Type `json:"on,omitempty"`
	Keep        bool         `json:"keep,omitempty"`
	For         string       `json:"for,omitempty"`
	State       string       `json:"state"`
	Settling    bool         `json:"settling,omitempty"` // a result waits to be confirmed
	LastChecked time.Time    `json:"last_checked,omitzero"`
	Errors      int          `json:"errors"`
	Expires     time.Time    `json:"expires,omitzero"`
	Due         time.Time    `json:"due,omitzero"`
	Wake        bool         `json:"wake,omitempty"`
	Note        string       `json:"note,omitempty"`
	// OpenThreads counts a pull request's unresolved threads, and Threads lists the first of them.
	OpenThreads int            `json:"open_threads,omitempty"`
	Threads     []event.Thread `json:"threads,omitempty"`
	// Created is when the watch was made.
	Created time.Time `json:"-"`
}

// LinkStatus is one link.
type LinkStatus struct {
	Subject string     `json:"subject"`
	Role    watch.Role `json:"role"`
}

// Batch is the recent events of one pull request, with their outcomes.
type Batch struct {
	Repo       string  `json:"repo"`
	Number     int     `json:"number"`
	Events     []Entry `json:"events"`
	Subscribed bool    `json:"subscribed"`
}

// Status returns the agent's counts, watches and open requests. It reads only local files.
func (e *Engine) Status() (Status, error) {
	a, err := e.open()
	if err != nil {
		return Status{}, err
	}

	v, sched := a.View(), schedule.Load(a)
	latest := sched.Latest()
	status := Status{
		Agent:       a.ID,
		Repo:        a.Repo().String(),
		State:       stateOf(a),
		Received:    v.Agent.Received,
		Handled:     v.Agent.Handled,
		Sent:        v.Agent.Sent,
		Undelivered: len(inbox.List(v, inbox.Entry.Undelivered)),
		Watches:     watchStatuses(v, sched),
		Batches:     e.batches(v),
		Quota:       quotas(a, sched),
		LastCycle:   latest.Last.Truncate(time.Second),
		Error:       latest.Error,
		NextDue:     times.Earlier(sched.NextRead(), watching.NextTimer(v)).Truncate(time.Second),
	}

	for item := range v.Items.Values() {
		if item.Watched() {
			status.Items++
		}
	}

	for _, en := range inbox.List(v, func(en inbox.Entry) bool { return en.Event.Type == event.ItemOpened }) {
		status.Opened = append(status.Opened, en.Event.Number)
	}

	for _, request := range openRequests(a) {
		if request.From == a.ID {
			status.Awaited = append(status.Awaited, request)
		} else {
			status.Owed = append(status.Owed, request)
		}
	}

	for _, en := range e.toEntriesForAgent(waitingForUser(a)) {
		if en.Outcome == string(bus.Declined) {
			status.Declines = append(status.Declines, en)
		} else {
			status.Escalations = append(status.Escalations, en)
		}
	}

	for _, link := range v.Links.All() {
		status.Links = append(status.Links, LinkStatus{Subject: link.Subject().String(), Role: link.Role})
	}
	return status, nil
}

func stateOf(a *agent.Agent) string {
	switch row := a.View().Agent; {
	case row.Archived:
		return "archived"
	case a.EndReason() != "":
		return "stopped"
	case row.Degraded != "":
		return "degraded"
	}
	return "active"
}

// openRequestFromEntry describes a request or question in the agent's inbox.
func openRequestFromEntry(en inbox.Entry) OpenRequest {
	e := en.Event
	kind := strings.TrimPrefix(string(e.Type), "message.")
	if e.Has(event.FlagQuestion) {
		kind = "question"
	}

	state := cmp.Or(en.Outcome, string(bus.Open))
	return OpenRequest{
		ID:     e.ID,
		Number: e.Number,
		URL:    e.URL,
		From:   e.From,
		To:     e.To,
		Type:   kind,
		State:  state,
		Since:  e.Time,
	}
}

// openRequestFromMessage describes a request that has no event in the agent's inbox.
func openRequestFromMessage(m bus.Message) OpenRequest {
	return OpenRequest{
		Number: m.Number,
		URL:    m.URL,
		From:   m.From,
		To:     m.To,
		Type:   string(m.Type),
		State:  string(bus.Open),
		Since:  m.Posted,
	}
}

// openRequests returns the unanswered requests to the agent, followed by its own.
func openRequests(a *agent.Agent) (requests []OpenRequest) {
	v := a.View()
	for _, en := range inbox.List(v, inbox.Entry.Unanswered) {
		requests = append(requests, openRequestFromEntry(en))
	}

	for _, number := range v.ThreadNumbers() {
		thread := v.Thread(number)
		for _, m := range thread.Awaited(a.ID) {
			request := openRequestFromMessage(m)
			pickup := thread.Pickup(m)
			request.Holder, request.Until = pickup.Holder(), pickup.Until
			switch {
			case len(thread.Questions(m)) > 0:
				request.State = string(bus.Parked)
			case thread.Standing(m, m.To) == bus.Abandoned:
				request.State = string(bus.Abandoned)
			case len(thread.Unreported(m)) == 0:
				request.State = "overdue"
			}
			requests = append(requests, request)
		}
	}
	return requests
}

// watchStatuses describes the agent's watches, oldest first.
func watchStatuses(v *store.View, sched *schedule.Schedule) (all []WatchStatus) {
	watches := slices.SortedFunc(v.Watches.Values(), func(a, b watch.Watch) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	for _, w := range watches {
		status := WatchStatus{
			ID:      w.ID,
			Created: w.Created,
			Kind:    w.Kind,
			On:      w.On,
			Keep:    w.Keep,
			For:     w.For,
			State:   "waiting",
			Due:     w.Due.Truncate(time.Second),
			Wake:    w.Wake,
			Note:    w.Note,
		}
		if w.Kind != watch.Timer {
			source := sched.Statuses[schedule.KeyOf(w)]
			status.Subject = w.Subject().String()
			status.URL = watching.URL(v, w)
			status.Expires = w.Expires.Truncate(time.Second)
			status.LastChecked = source.Last.Truncate(time.Second)
			status.Errors = source.Failures
			status.Settling = source.Pace == watch.Settling
			tracker := v.Trackers.At(schedule.KeyOf(w))
			status.State = cmp.Or(string(tracker.State), status.State)
			status.OpenThreads, status.Threads = tracker.OpenThreadCount, tracker.OpenThreads
		}
		if w.Runs.Active {
			status.State = "running"
		}
		all = append(all, status)
	}
	return all
}

// batches groups the live notices by pull request.
func (e *Engine) batches(v *store.View) (batches []Batch) {
	watches := v.PullWatches()
	notices := inbox.List(v, func(en inbox.Entry) bool { return en.Event.Watch != "" && en.Event.Number > 0 })
	for _, en := range e.toEntries(notices) {
		// After a rename, an event still has the repository's old name, while a watch has the new one.
		repo, _ := ref.ParseRepo(en.Repo)
		pull := ref.Ref{Repo: e.Agent.Repository.CurrentName(repo), Number: en.Number}

		i := slices.IndexFunc(batches, func(b Batch) bool {
			return b.Repo == pull.Repo.String() && b.Number == en.Number
		})
		if i < 0 {
			subscribed := slices.ContainsFunc(watches[store.SubjectKey(pull)], func(w watch.Watch) bool {
				return w.Kind == watch.Subscription
			})
			i = len(batches)
			batches = append(batches, Batch{Repo: pull.Repo.String(), Number: en.Number, Subscribed: subscribed})
		}
		batches[i].Events = append(batches[i].Events, en)
	}
	return batches
}

// quotas returns the last known state of the API quotas that the agent's sources use.
func quotas(a *agent.Agent, sched *schedule.Schedule) (quotas []forge.Quota) {
	for _, src := range sched.Sources() {
		client, err := a.Client(src.Repo.Host)
		if err != nil {
			continue
		}
		quota, known := client.Account.Quota(src.Kind)
		if known && !slices.ContainsFunc(quotas, func(q forge.Quota) bool { return q.Name == quota.Name }) {
			quotas = append(quotas, quota)
		}
	}
	return quotas
}
