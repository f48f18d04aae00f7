package cycle

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// Status is an agent's status update, from its log alone.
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
	Owed        []Debt        `json:"owed"`
	Awaited     []Debt        `json:"awaited"`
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

// Debt is something unanswered between the agent and a peer.
type Debt struct {
	ID     string    `json:"id,omitempty"`
	Number int       `json:"number"`
	URL    string    `json:"url"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Type   string    `json:"type"`
	State  string    `json:"state"`
	Since  time.Time `json:"since"`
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
}

// LinkStatus is one link.
type LinkStatus struct {
	Subject string     `json:"subject"`
	Role    watch.Role `json:"role"`
}

// Batch is the recent events of one pull request, and what the agent made of them.
type Batch struct {
	Repo       string  `json:"repo"`
	Number     int     `json:"number"`
	Events     []Entry `json:"events"`
	Subscribed bool    `json:"subscribed"`
}

// Status makes no request.
func (e *Engine) Status() (Status, error) {
	s, err := e.view()
	if err != nil {
		return Status{}, err
	}
	sched := s.loadSchedule()
	home := sched.Slots[homeSource]
	st := Status{
		Agent: e.Agent.ID, Repo: e.Repo().String(), State: s.condition(), Received: s.agent.Received, Handled: s.agent.Handled, Sent: s.agent.Sent,
		Undelivered: len(s.entries(func(en entry) bool { return en.Mark.Due })), Watches: s.watchStatus(sched), Batches: s.batches(),
		Quota: s.quotas(sched), LastCycle: home.Last.Truncate(time.Second), Error: home.Error,
	}
	st.NextDue, _ = s.nextDue(sched)
	st.NextDue = st.NextDue.Truncate(time.Second)
	for _, row := range s.items.rows {
		if row.watched() {
			st.Items++
		}
	}
	for _, en := range s.entries(func(en entry) bool { return en.Event.Type == event.ItemOpened }) {
		st.Opened = append(st.Opened, en.Event.Number)
	}
	for _, d := range s.debts() {
		if d.From == e.Agent.ID {
			st.Awaited = append(st.Awaited, d)
		} else {
			st.Owed = append(st.Owed, d)
		}
	}
	for _, en := range e.listed(s.entries(func(en entry) bool { return en.Mark.User })) {
		if en.Outcome == string(bus.Declined) {
			st.Declines = append(st.Declines, en)
		} else {
			st.Escalations = append(st.Escalations, en)
		}
	}
	for _, l := range s.links.all() {
		st.Links = append(st.Links, LinkStatus{l.Subject().String(), l.Role})
	}
	return st, nil
}

func (s *session) condition() string {
	switch {
	case s.agent.Archived:
		return "archived"
	case s.ended() != "":
		return "stopped"
	case s.agent.Degraded != "":
		return "degraded"
	}
	return "active"
}

func debtOf(en entry, state string) Debt {
	e, kind := en.Event, string(en.Event.Type[len("message."):])
	if e.Has(event.FlagQuestion) {
		kind = "question"
	}
	return Debt{ID: e.ID, Number: e.Number, URL: e.URL, From: e.From, To: e.To, Type: kind, State: state, Since: e.Time}
}

func debtOn(m bus.Message) Debt {
	return Debt{Number: m.Number, URL: m.URL, From: m.From, To: m.To, Type: string(m.Type), State: string(bus.Open), Since: m.Posted}
}

// debts lists what the agent owes, then what it is owed.
func (s *session) debts() (debts []Debt) {
	for _, en := range s.entries(entry.pending) {
		debts = append(debts, debtOf(en, cmp.Or(en.Mark.Outcome, string(bus.Open))))
	}
	for _, number := range slices.Sorted(maps.Keys(s.index())) {
		t := s.thread(number)
		for _, m := range t.Awaited(s.Agent.ID) {
			d := debtOn(m)
			if len(t.Questions(m)) > 0 {
				d.State = string(bus.Parked)
			} else if m.Overdue {
				d.State = "overdue"
			}
			debts = append(debts, d)
		}
	}
	return debts
}

func (s *session) watchStatus(sched schedule) (all []WatchStatus) {
	watches := slices.SortedFunc(maps.Values(s.watches.rows), func(a, b watch.Watch) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	for _, w := range watches {
		ws := WatchStatus{ID: w.ID, Kind: w.Kind, On: w.On, Keep: w.Keep, For: w.For, State: "waiting", Due: w.Due.Truncate(time.Second), Wake: w.Wake, Note: w.Note}
		if w.Kind != watch.Timer {
			sl := sched.Slots[s.sourceKey(w)]
			ws.Subject, ws.URL, ws.Expires = w.Subject().String(), s.urlOf(w), w.Expires.Truncate(time.Second)
			ws.LastChecked, ws.Errors, ws.Settling = sl.Last.Truncate(time.Second), sl.Failures, sl.Pace == watch.Settling
			ws.State = cmp.Or(string(s.trackers.at(s.sourceKey(w)).State), ws.State)
		}
		if w.Runs.Active {
			ws.State = "running"
		}
		all = append(all, ws)
	}
	return all
}

func (s *session) batches() (batches []Batch) {
	watches := s.pullWatches()
	for _, en := range s.listed(s.entries(func(en entry) bool { return en.Event.Watch != "" && en.Event.Number > 0 })) {
		i := slices.IndexFunc(batches, func(b Batch) bool { return b.Repo == en.Repo && b.Number == en.Number })
		if i < 0 {
			subscribed := slices.ContainsFunc(watches[eventPullKey(en.Event)], func(w watch.Watch) bool { return w.Kind == watch.Subscription })
			i, batches = len(batches), append(batches, Batch{Repo: en.Repo, Number: en.Number, Subscribed: subscribed})
		}
		batches[i].Events = append(batches[i].Events, en)
	}
	return batches
}

func (s *session) quotas(sched schedule) (quotas []forge.Quota) {
	for _, src := range s.sources(sched) {
		if client, err := s.client(src.repo); err == nil {
			quota, ok := client.Account.Quota(src.kind)
			if ok && !slices.ContainsFunc(quotas, func(q forge.Quota) bool { return q.Name == quota.Name }) {
				quotas = append(quotas, quota)
			}
		}
	}
	return quotas
}
